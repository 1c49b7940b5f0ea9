"""A flow's rows, a batch at a time."""

from collections.abc import Iterator

from graphynx import _native
from graphynx.notes import Warner
from graphynx.options import RunOptions, native_options, whole_number
from graphynx.recipe import Recipe
from graphynx.report import Report
from graphynx.table import Table


class Batches:
    """Made by `Flow.batches`. Each pass over it runs the flow again as a new epoch, with a shuffle of its own."""

    def __init__(
        self,
        recipe: Recipe,
        rows: int,
        shuffle: int,
        seed: int,
        shard: tuple[int, int],
        drop_last: bool,
        options: RunOptions,
    ) -> None:
        self._recipe, self._options = recipe, native_options(options, recipe.reserved_files)
        self._rows, self._shuffle = whole_number("rows", rows), whole_number("shuffle", shuffle)
        self._seed, self._drop_last = whole_number("seed", seed), bool(drop_last)
        self._rank, self._ranks = (whole_number("shard", number) for number in shard)
        self._graph: _native.Graph | None = None
        self.epoch = 0
        """The epoch of the next pass. Set it to resume, or to repeat an order."""
        self.report: Report | None = None
        """The report of the last pass that came to its end."""

    def _reader(self, resident: bool) -> _native.Reader:
        # Deciding the types may read all the input, so that is done once.
        self._graph = self._graph or self._recipe.steps().settled(self._options)
        seed = (self._seed + self.epoch * 0x9E3779B97F4A7C15) % 2**64
        self.epoch += 1
        cuts = _native.BatchOptions(self._rows, self._drop_last, self._shuffle, seed, self._rank, self._ranks, resident)
        return _native.Reader(self._graph, cuts, self._options)

    def __iter__(self) -> Iterator[Table]:
        reader = self._reader(self._options.get("device", "auto") != "auto")
        warner = Warner()
        try:
            warner.warn(reader.notes)
            while (batch := reader.next()) is not None:
                yield Table(batch)
            self.report = Report(reader.report(), warner)
        finally:
            reader.close()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader, warner = self._reader(False), Warner()
        warner.warn(reader.notes)
        return reader.into_stream(warner.warn_of_run)

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_graph": None}
