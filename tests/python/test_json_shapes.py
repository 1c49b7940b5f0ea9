"""Records of JSON that the fast path takes, among those that it leaves, against Python's own parser."""

import csv
import json
import random

import pytest

INTEGERS = ["0", "-0", "7", "-12345678", "123456789", "-1234567890123456", "12345678901234567", "9223372036854775807"]
FLOATS = [
    "0",
    "-0.0",
    "0.1",
    "45.363731",
    "-12345678.1234567",
    "99999999.99999999",
    "1e-7",
    "2.5E+300",
    "0.30000000000000004",
]
TEXTS = ["", "plain", 'a "quote" and a \\', "é😀\n", "x" * 100]
DAMAGE = [
    '{"i":01}',
    '{"i":1,"i":2}',
    '{"i":1,"t":"\\ud800"}',
    '{"i":1,"t":"\t"}',
    '{"i":1.5}',
    '{"i":1}}',
    '{"l":[1,]}',
]


def random_line(chance):
    fields = {
        "i": chance.choice([*INTEGERS, str(chance.randrange(10 ** chance.randrange(1, 18)))]),
        "f": chance.choice([*FLOATS, f"{chance.uniform(-1e7, 1e7):.{chance.randrange(1, 10)}f}"]),
        "t": json.dumps(chance.choice(TEXTS), ensure_ascii=chance.random() < 0.5),
        "o": chance.choice(["null", '{"p":true}', '{"p": false}', "{}"]),
        "l": chance.choice(["[]", "[1, 2]", "null"]),
    }
    kept = [f'"{key}":{value}' for key, value in fields.items() if chance.random() < 0.85]
    if chance.random() < 0.05:
        chance.shuffle(kept)
    return "{" + ",".join(kept) + "}"


@pytest.mark.parametrize("options", [["--threads", 1], ["--threads", 4, "--batch-bytes", 9000], ["--batch-bytes", 64]])
@pytest.mark.parametrize("columns", [["i", "f", "t", "o.p", "l"], ["f"]])
def test_rows_and_rejects(rows_of, tmp_path, options, columns):
    chance = random.Random(3)
    lines = [
        chance.choice([*DAMAGE, ""]) if n > 50 and chance.random() < 0.02 else random_line(chance) for n in range(4000)
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(lines), encoding="utf-8")
    read = {"read": {"path": "in.jsonl", "types": {"i": "i64", "f": "f64"}, "rejects": "bad.csv"}}
    found = rows_of(read, {"select": [f'"{name}"' for name in columns]}, options=options)

    def row_of(line):
        record = json.loads(line)
        record["o.p"] = (record.get("o") or {}).get("p")
        return {name: record.get(name) for name in columns}

    assert found == [row_of(line) for line in lines if line not in [*DAMAGE, ""]]
    with (tmp_path / "bad.csv").open(newline="", encoding="utf-8") as rejects:
        assert [int(row["line"]) for row in csv.DictReader(rejects)] == [
            n for n, line in enumerate(lines, 1) if line in DAMAGE
        ]
