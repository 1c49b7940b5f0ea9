"""Where the parts of a filter move to, and that no result changes."""

import json
import random

import pytest


@pytest.fixture(autouse=True)
def tables(tmp_path):
    rng = random.Random(1)

    def cell(value):
        return "" if rng.random() < 0.1 else value

    sales = [f"{n},{cell(rng.randrange(30))},{cell(rng.randrange(-5, 50))},{cell(f'w{n % 13}')}" for n in range(3000)]
    (tmp_path / "sales.csv").write_text("\n".join(["id,shop,price,word", *sales, ""]))
    shops = [f"{n % 25},{cell(rng.choice(['north', 'south']))},{cell(n)}" for n in range(40)]
    (tmp_path / "shops.csv").write_text("\n".join(["shop,region,size", *shops, ""]))


@pytest.fixture
def moves(rows_of, graphynx, tmp_path):
    """Checks that the optimiser changes no row, and returns each moved filter's remark with its condition."""

    def run(*steps, shops=({"read": "shops.csv"},)):
        steps = [{"read": {"path": "sales.csv", "rejects": "bad.csv"}}, *steps]
        plain = rows_of(*steps, shops=shops, options=["--no-optimize"])
        assert plain
        assert rows_of(*steps, shops=shops) == plain
        lines = [line.strip() for line in graphynx("explain", "job.yaml", cwd=tmp_path).stdout.splitlines()]
        return {(line.split("[")[1][:-1], lines[at + 1]) for at, line in enumerate(lines) if "[moved" in line}

    return run


def join(**options):
    return {"join": {"with": "shops", "key": "shop", **options}}


def test_each_conjunct_goes_to_its_own_side(moves, tmp_path):
    found = moves(join(), {"filter": "region = 'north' and size > price and price > 10 and word like '%1%'"})
    assert found == {
        ("moved to the right side of main.2", "region = 'north'"),
        ("moved before main.2", "(price > 10) and like(word, '%1%')"),
    }
    steps = {step["name"]: step for step in json.loads((tmp_path / "report.json").read_text())["steps"]}
    assert (steps["main.3"]["rows_in"], steps["main.3"]["rows_out"]) == (3000, steps["main.4"]["rows_in"])


@pytest.mark.parametrize("how", ["left", "right", "full"])
def test_an_outer_join_keeps_its_right_rows(moves, how):
    assert moves(join(how=how), {"filter": "region is null"}) == set()


def test_validate_still_sees_the_repeats_that_a_filter_drops(flow):
    steps = [{"read": "sales.csv"}, join(validate="many_to_one"), {"filter": "size < 20"}, {"write": "rows.csv"}]
    assert "many_to_one" in flow(*steps, shops=[{"read": "shops.csv"}], status=1).stderr


def test_a_flow_that_joins_itself_is_filtered_on_one_side(moves):
    again = {"join": {"with": "shops", "key": "shop", "suffix": "_2"}}
    assert moves(join(), again, {"filter": "size_2 > 20"}) == {("moved to the right side of main.3", "size > 20")}


def test_a_filter_passes_another(moves):
    found = moves(join(), {"filter": "size > price"}, {"filter": "id < 900"})
    assert found == {("moved before main.2", "id < 900")}


def test_a_filter_on_keys_goes_below_an_aggregate(moves):
    groups = {"aggregate": {"by": ["shop as s", "word"], "values": {"n": "count(*)", "m": "max(price)"}}}
    found = moves(groups, {"filter": "(s < 9 or s is null) and n > 6"})
    assert found == {("moved before main.2", "(shop < 9) or (shop is null)")}
    assert moves({"distinct": ["shop"]}, {"filter": "shop > 3 and price > 9"}) == {("moved before main.2", "shop > 3")}


def test_a_constant_stays_above_an_aggregate(moves):
    assert moves({"aggregate": {"values": {"n": "count(*)"}}}, {"filter": "1 = 1 and n > 0"}) == set()


def test_nothing_moves_where_a_fault_could_be_lost(moves):
    assert moves({"derive": {"y": "ln(price)"}}, {"filter": "price > 5 and y > 0"}) == set()
    assert moves(join(), {"filter": "ln(price) > 1 and size > 3"}) == set()
    assert moves({"aggregate": {"by": "shop", "values": {"total": "sum(price)"}}}, {"filter": "shop = 3"}) == set()


def test_conjuncts_of_every_cost_keep_the_rows_that_all_hold_for(rows_of, device):
    condition = "contains(word, '1') and word <> 'w11' and price > 3 and word like 'w_%' and shop < 20"
    flagged = rows_of({"read": "sales.csv"}, {"derive": {"holds": condition}})
    kept = rows_of({"read": "sales.csv"}, {"filter": condition}, options=["--device", device])
    assert [row["id"] for row in kept] == [row["id"] for row in flagged if row["holds"]] != []
