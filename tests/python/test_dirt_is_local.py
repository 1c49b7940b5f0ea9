"""One dirty row, or one more file in another dialect, changes no other row's result, or else stops the run."""

import csv
import datetime as dt
import io
import os
import random
from dataclasses import dataclass

import pytest
from small_jobs import Jobs

FIRST_SEED, END_SEED = map(int, os.environ.get("GRAPHYNX_SEEDS", "0:12").split(":"))
JOBS_FOR_A_SEED = 10
NAMES = ["id", "count", "amount", "day", "code", "clock"]
DIRT = ["?", "-", "n.a.", "#DIV/0!", "12 pcs", "1,5", "2.5", "1.250", "1,250", "$3", "5%", "007", "1E5", "unknown"]
DIRT += ["2024-02-30", "2024-01-05 10:00", "2024-01-05T10:00Z", "24:30", "9" * 25, "true"]

# Each is about one row alone.
EXPRESSIONS = [
    "count * 2",
    "amount + 0.0",
    "amount > count",
    "amount is null",
    "coalesce(amount, count) + 0.0",
    "greatest(amount, count) + 0.0",
    "try_cast(amount as double)",
    "try_cast(count as int)",
    "try_cast(day as date)",
    "month(day) * 100 + day(day)",
    "day >= '2024-06-15'",
    "coalesce(code, 'none')",
    "hour(clock)",
    "clock < '12:00'",
]


@dataclass
class Dialect:
    delimiter: str
    decimal: str
    digits: int
    dates: str
    null: str

    @staticmethod
    def random(chance):
        delimiter = chance.choice(",;\t")
        decimal = chance.choice(".,") if delimiter != "," else "."
        dates = chance.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"])
        return Dialect(delimiter, decimal, chance.choice([1, 2, 3]), dates, chance.choice(["", "NA"]))

    def row(self, chance, number):
        amount = f"{chance.randrange(-4000, 40_000) / 8:.{self.digits}f}".replace(".", self.decimal)
        day = dt.date(2024, 1, 1) + dt.timedelta(chance.randrange(366))
        clock = f"{chance.randrange(24)}:{chance.randrange(60):02}"
        cells = [str(chance.randrange(3000)), amount, day.strftime(self.dates), f"{chance.randrange(20_000):05}", clock]
        cells[1] = self.null if chance.random() < 0.15 else cells[1]
        return [str(number), *cells]

    def text(self, rows):
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator="\n").writerows([NAMES, *rows])
        return text.getvalue()


def as_value(cell):
    """A fraction in another row makes `2` into `2.0`, which is the same number. `00002` is not."""
    try:
        return cell if cell.startswith("0") and cell[1:2].isdigit() else float(cell)
    except ValueError:
        return cell


def results(jobs, steps, ids):
    """Those of some rows, in the order of the output, or None if the run stops."""
    rows, _ = jobs.outcome(*steps)
    if rows is None:
        return None
    return [list(map(as_value, row)) for row in csv.reader(rows.split("|")) if row and int(row[0]) in ids]


@pytest.mark.parametrize("seed", range(FIRST_SEED, END_SEED))
def test_other_rows_keep_their_results(program, tmp_path, seed):
    chance = random.Random(seed)
    compared = 0
    for job in range(JOBS_FOR_A_SEED):
        jobs = Jobs(program, tmp_path / str(job))
        dialect = Dialect.random(chance)
        rows = [dialect.row(chance, number) for number in range(chance.choice([4, 12, 60]))]
        ids = range(len(rows))
        read = {"path": "in", **({"rejects": "bad.csv"} if chance.random() < 0.7 else {})}
        order = [{"sort": [chance.choice(NAMES[1:]), "id"]}] if chance.random() < 0.4 else []
        items = [f"{expression} as c{i}" for i, expression in enumerate(chance.sample(EXPRESSIONS, 3))]
        steps = [{"read": read}, *order, {"select": ["id", *items]}]
        jobs.put({"in/m.csv": dialect.text(rows)})
        before = results(jobs, steps, ids)

        if chance.random() < 0.5:
            dirty = dialect.row(chance, 1000)
            dirty[chance.randrange(1, len(NAMES))] = chance.choice(DIRT)
            rows.insert(chance.randrange(len(rows) + 1), dirty)
            jobs.put({"in/m.csv": dialect.text(rows)})
        else:
            other = Dialect.random(chance)
            more = [other.row(chance, 1000 + number) for number in range(chance.choice([1, 5, 80]))]
            jobs.put({f"in/{chance.choice('az')}.csv": other.text(more)})
        after = results(jobs, steps, ids)
        if before is not None and after is not None:
            assert after == before, (jobs.folder, steps)
            compared += 1
    assert compared > 0
