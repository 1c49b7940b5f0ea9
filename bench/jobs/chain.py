"""A chain of steps over ten rows, where starting and planning are all that takes time."""

from pathlib import Path

from jobs.workload import INPUT, RESULT, Workload, read_rows, require, write_pipeline

ROWS = range(10)
MODULUS = 1_000_003


def make(folder: Path, steps: int) -> Workload:
    """Each step needs the one before, and none can be folded away."""
    (folder / INPUT).write_text("x\n" + "".join(f"{x}\n" for x in ROWS))
    write_pipeline(folder, {"x": "i64"}, [f"derive: {{x: (x * 3 + {i}) % {MODULUS}}}" for i in range(steps)])
    want = list(ROWS)
    for i in range(steps):
        want = [(x * 3 + i) % MODULUS for x in want]

    def check(out: Path) -> None:
        got = [int(row["x"]) for row in read_rows(out / RESULT)]
        require(got == want, f"want {want}, got {got}")

    return Workload(folder, check)
