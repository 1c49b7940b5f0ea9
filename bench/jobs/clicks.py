"""A click log of 13 integer and 26 hexadecimal columns with gaps: fill, log, hash, and group by a million keys."""

from pathlib import Path

import numpy as np

from jobs.workload import INPUT, RESULT, SEED, Workload, block_rows, copies_for, mapping, require, write_pipeline

COUNTS = [f"i{i}" for i in range(1, 14)]
KEY, *CATEGORIES = [f"c{i}" for i in range(1, 27)]
COLUMNS = ["label", *COUNTS, KEY, *CATEGORIES]
KEYS, BUCKETS, FILL = 1_000_000, 1024, "missing"
GAPS = 0.15

# These are SQL that DuckDB takes as well.
FEATURES = {
    "weight": " + ".join(f"ln(1 + greatest(coalesce({name}, 0), 0))" for name in COUNTS),
    "bucket": "("
    + " + ".join(f"hash(coalesce({name}, '{FILL}')) % {BUCKETS}" for name in CATEGORIES)
    + f") % {BUCKETS}",
}
TOTALS = {"n": "count(*)", "clicks": "sum(label)", "weights": "sum(weight)", "buckets": "sum(bucket)"}
TYPES = dict.fromkeys(["label", *COUNTS], "i32") | dict.fromkeys([KEY, *CATEGORIES], "text")


def hexadecimal(ids: np.ndarray) -> np.ndarray:
    """Eight digits for each id. An odd multiplier scatters the ids and keeps them distinct."""
    scattered = (ids.astype("u4") * np.uint32(0x9E3779B1)).astype(">u4")
    return np.frombuffer(scattered.tobytes().hex().encode(), "S8").reshape(ids.shape)


def make_block(rng: np.random.Generator, rows: int) -> tuple[bytes, np.ndarray, np.ndarray]:
    """The text, with `########` for each key, and each row's label and weight."""
    labels = (rng.random(rows) < 0.25).astype(int)
    counts = rng.lognormal(np.linspace(0.5, 6, len(COUNTS)), 1.5, (rows, len(COUNTS))).astype(int) - 1
    given = rng.random(counts.shape) >= GAPS
    ids = rng.integers(0, np.geomspace(4, KEYS, len(CATEGORIES)).astype(int), (rows, len(CATEGORIES)))
    categories = np.where(rng.random(ids.shape) >= GAPS, hexadecimal(ids + KEYS * np.arange(len(CATEGORIES)) + 1), b"")
    cells = [labels.astype("S"), np.where(given, counts.astype("S"), b""), np.full(rows, b"#" * 8), categories]
    text = b"".join(b",".join(row) + b"\n" for row in np.column_stack(cells).tolist())
    return text, labels, np.log1p(np.maximum(counts * given, 0)).sum(axis=1)


def write_log(path: Path, block: bytes, keys: np.ndarray) -> None:
    """Writes the block once for each row of keys."""
    text = np.frombuffer(block, "u1").copy()
    places = np.flatnonzero(text == ord("#"))
    with path.open("wb") as file:
        file.write(",".join(COLUMNS).encode() + b"\n")
        for ids in keys:
            text[places] = hexadecimal(ids).view("u1")
            file.write(text.data)


def check_buckets(sums: np.ndarray, rows: np.ndarray) -> None:
    """Each tool has its own hash, so all that is known is that a group's sum is one of uniform draws."""
    require(np.all((sums >= 0) & (sums <= rows * (BUCKETS - 1))), "a bucket is out of range")
    z = (sums - rows * (BUCKETS - 1) / 2) / np.sqrt(rows * BUCKETS**2 / 12)
    require(abs(z.mean()) < 0.2 and abs(z.std() - 1) < 0.1, f"uneven buckets: z is {z.mean():.2f} ± {z.std():.2f}")


def make(folder: Path, megabytes: float) -> Workload:
    rng = np.random.default_rng(SEED)
    block, labels, weights = make_block(rng, block_rows(megabytes, row_bytes=240, most=20_000))
    copies = copies_for(megabytes, block)
    rows = copies * len(labels)
    # Every key occurs. A log that is too short for them all still repeats some.
    distinct = min(KEYS, rows - rows // 10)
    keys = rng.permutation(np.concatenate([np.arange(distinct), rng.integers(0, distinct, rows - distinct)]))
    write_log(folder / INPUT, block, keys.reshape(copies, -1))
    steps = [f"derive: {mapping(FEATURES)}", f"aggregate: {{by: [{KEY}], values: {mapping(TOTALS)}}}"]
    write_pipeline(folder, TYPES, steps)

    names = hexadecimal(np.arange(distinct))
    order = np.argsort(names.view(">u8"))
    want = {
        "n": np.bincount(keys)[order],
        "clicks": np.bincount(keys, np.tile(labels, copies))[order],
        "weights": np.bincount(keys, np.tile(weights, copies))[order],
    }

    def check(out: Path) -> None:
        fields = [(KEY, "S8"), *((name, "f8") for name in TOTALS)]
        got = np.loadtxt(out / RESULT, fields, delimiter=",", skiprows=1, ndmin=1)
        got = got[np.argsort(got[KEY].copy().view(">u8"))]
        require(np.array_equal(got[KEY], names[order]), f"{len(got)} keys, want {distinct}, or other keys")
        for name, values in want.items():
            require(np.allclose(got[name], values, rtol=1e-9, atol=0), f"wrong {name}")
        check_buckets(got["buckets"], got["n"])

    return Workload(folder, check)
