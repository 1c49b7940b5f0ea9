"""What graphynx raises. The messages are those of the command line, and the hints are put in Python's terms."""

import re

# Maps a phrase in one of the engine's hints to its equivalent in Python.
_IN_PYTHON = {
    r"^run `graphynx fit .*": "call `.fit()` on the flow with its training data, and use the flow that it returns",
    r"^aggregates go in .* step": "add `.over()` to have it beside each row, or `.over(keys)` for its group's; "
    "otherwise aggregates go in `agg`, in `aggregate` or in `window`",
    r"add `over \(partition by \.\.\. order by \.\.\.\)`": "add `.over(keys, order_by=...)`",
    r"show one with `--flow NAME`": "call `.collect()` on one",
    r"^pass --set (.*)=VALUE": r'pass `params={"\1": ...}`',
    r"run with --device cpu": 'run with `device="cpu"`',
    r"another --device": "another `device`",
    r"without --strict": "without `strict`",
    r"`graphynx devices`": "`graphynx.devices()`",
}


class Error(Exception):
    """`message` says what went wrong and where. `hint`, which may be empty, says what to do."""

    def __init__(self, message: str, hint: str = "") -> None:
        for pattern, replacement in _IN_PYTHON.items():
            hint = re.sub(pattern, replacement, hint)
        super().__init__(message, hint)
        self.message, self.hint = message, hint

    def __str__(self) -> str:
        return f"{self.message}\n  hint: {self.hint}" if self.hint else self.message


class PipelineError(Error, ValueError):
    """The steps or the options are wrong."""


class DataError(Error, ValueError):
    """A bad row stopped the run, or an input is damaged."""


class IoError(Error):
    """The operating system refused a read or a write."""


class DeviceError(Error):
    """A device is absent, or its driver failed."""


class Cancelled(Error):
    """The run was stopped."""


class InternalError(Error):
    """A bug in graphynx."""
