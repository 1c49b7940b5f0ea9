"""Offsets are those of Python's own reader of the same database."""

import zoneinfo
from datetime import UTC, datetime

import pytest

# Each has moved from one set of rules to another, or has rules that never end.
ZONES = ["America/Chihuahua", "America/Indiana/Vincennes", "Africa/Casablanca", "Asia/Damascus", "Europe/Dublin"]
DAYS = [(2006, 4, 2), (2007, 3, 11), (2007, 11, 4), (2018, 10, 28), (2022, 10, 27), (2022, 10, 30), (1883, 11, 18)]
FAR = [(year, month, 15) for year in (2100, 2420, 2460, 2499, 2900) for month in (1, 7)]


@pytest.mark.parametrize("zone", ZONES)
def test_each_hour_around_a_change_of_rules(rows_of, tmp_path, zone):
    instants = [
        int(datetime(*day, tzinfo=UTC).timestamp()) + 3600 * hour for day in DAYS + FAR for hour in range(-9, 30)
    ]
    (tmp_path / "in.csv").write_text("at\n" + "".join(f"{at}\n" for at in instants))
    clock = f"strftime(timezone('{zone.lower()}', to_timestamp(at)), '%Y-%m-%d %H:%M:%S') as clock"
    rows = rows_of({"read": "in.csv"}, {"select": [clock]})
    right = [datetime.fromtimestamp(at, zoneinfo.ZoneInfo(zone)).strftime("%Y-%m-%d %H:%M:%S") for at in instants]
    assert [row["clock"] for row in rows] == right


@pytest.mark.parametrize("name", ["Europe", "tzdata.zi", "../zoneinfo/UTC", "Europe/Pari", ""])
def test_only_a_zone_is_a_zone(flow, tmp_path, name):
    (tmp_path / "in.csv").write_text("at\n1\n")
    select = {"select": [f"timezone('{name}', to_timestamp(at))"]}
    assert "there is no time zone" in flow({"read": "in.csv"}, select, {"write": "o.csv"}, status=2).stderr
