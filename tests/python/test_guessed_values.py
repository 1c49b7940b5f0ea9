"""Guessing a type never changes a cell, and the graph's use of a column decides what it is."""

import json

import pytest
from small_jobs import Jobs, Refused, column, select, total

READ = {"read": "in.csv"}
X = select("x")
# More rows than the sample holds.
FILLER = 60_000


@pytest.fixture
def jobs(program, tmp_path):
    return Jobs(program, tmp_path)


@pytest.fixture
def on_device(program, tmp_path, device):
    return Jobs(program, tmp_path, device)


@pytest.mark.parametrize(
    "cells",
    [
        ["7E2", "55E013", "1200"],
        ["12e3", "845", "9e1"],
        ["2.5", "1E5"],
        ["4,7", "12,30"],
        ["201,202", "305,110,480"],
        ["0.12345678901234567890123", "1.5"],
        ["12345678901234567.89", "1.5"],
        ["2023-11-05 09:00-10:00", "2023-11-05 22:00-06:00"],
        ["2023-11-05T13:00-14:30"],
        ["2023-11-05 09:00:00", "2023-11-05 09:00:00+01:00"],
        ["2023-11-05T09:00:00.123456789Z"],
        ["$4.50", "(3.25)", "12%", "8.10-"],
        ["3:45", "12:10"],
        ["21-04-17", "21-05-02"],
    ],
    ids=lambda cells: cells[0],
)
def test_a_carried_column_keeps_its_cells(jobs, cells):
    jobs.put({"in.csv": column(*cells)})
    jobs.check("|".join(column(*cells).splitlines()[1:]), READ)


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["2.50", "1e3", "1E-2", "1.5E3"], "2.5|1000.0|0.01|1500.0"),
        (["1,204", "17"], "1204|17"),
        (["4,05", "12,3"], "4.05|12.3"),
        (["0.10000000000000000555", "2.5"], "0.1|2.5"),
        (["2023-11-05 09:00:00-10:00"], "2023-11-05T19:00:00Z"),
        (["09:05:00", "23:59:59.25"], "09:05:00|23:59:59.25"),
    ],
    ids=str,
)
def test_plain_values_are_still_typed(jobs, cells, wanted):
    jobs.put({"in.csv": column(*cells)})
    jobs.check(wanted, READ, X)


@pytest.mark.parametrize("late", ["3E4", "1234567890123456.78", "0.1234567890123456789012"])
def test_a_late_cell_keeps_its_spelling(on_device, late):
    on_device.put({"in.csv": column(*["1.5"] * FILLER, late)})
    on_device.check(late, READ, {"filter": f"n > {FILLER}"}, X)


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("coalesce(code, number)", "00731|8.50|"),
        ("coalesce(number, 'none')", "1.50|8.50|none"),
        ("case when n = 1 then code else number end", "00731|8.50|"),
        ("case when n = 1 then 'first' else n end", "first|2|3"),
        ("coalesce(code, n)", "00731|2|3"),
        ("coalesce(code, n) + 1", "732|3|4"),
        ("coalesce(number, 'none') || ' ' || (number * 2)", "1.50 3.0|8.50 17.0|"),
    ],
)
def test_a_column_that_meets_text_keeps_its_cells(jobs, expression, wanted):
    jobs.put({"in.csv": "n,code,number\n1,00731,1.50\n2,,8.50\n3,,\n"})
    jobs.check("|".join(f"{n},{cell}" for n, cell in enumerate(wanted.split("|"), 1)), READ, select("n", expression))


def test_a_late_code_keeps_its_zeros_beside_numbers(jobs):
    jobs.put({"in.csv": "n,a,b\n" + "1,5,6\n" * FILLER + "2,0042,7\n"})
    jobs.check("0042", READ, {"filter": "n = 2"}, select("coalesce(a, b)"))


def test_concat_keeps_cells_until_numbers_are_needed(jobs):
    jobs.put({"in.csv": column("0071", "12"), "more.csv": column("3.50", "4")})
    both = [READ, {"concat": ["more"]}]
    jobs.check("0071|12|3.50|4", *both, X, more=[{"read": "more.csv"}])
    jobs.check("90.5", *both, total("sum(x)"), more=[{"read": "more.csv"}])


def test_a_key_that_meets_text_is_matched_as_it_is_spelt(jobs):
    jobs.put({"in.csv": column("1.10", "1.1"), "names.csv": "x,name\n1.10,ten\n1.1,one\n"})
    names = [{"read": {"path": "names.csv", "types": {"x": "text"}}}]
    jobs.check("ten|one", READ, {"join": {"with": "names", "key": "x"}}, select("name"), names=names)


ORDERS = {
    "prices": (["$9.50", "$1,200.00", "($25.00)", "$80"], "3|1|4|2"),
    "prices after": (["9,50 €", "120,00 €", "25,05 €"], "1|3|2"),
    "named prices": (["CHF 9.50", "CHF 1'200.00", "CHF 25.00"], "1|3|2"),
    "percentages": (["9%", "100%", "12.5%"], "1|3|2"),
    "minus last": (["7.75-", "10.00", "9.00"], "1|3|2"),
    "times": (["9:50", "12:00", "8:30"], "3|1|2"),
    "half days with points": (["1:05 p.m.", "9 a. m.", "12:30 A.M."], "3|2|1"),
    "half days": (["1:05 PM", "9 am", "12:30 AM"], "3|2|1"),
    "short years": (["25/01/24", "13/02/24", "30/12/23"], "3|1|2"),
    "codes": (["010", "9", "007"], "3|2|1"),
    "signs": (["+10", "-3", "+9"], "2|3|1"),
    "codes of one width": (["0420", "A100", "0077", "0100"], "3|4|1|2"),
    "nanoseconds": (["2024-01-01T00:00:00.000000002Z", "2024-01-01T00:00:00.000000001Z"], "2|1"),
    "nanoseconds of a day": (["9:05:00.000000002", "9:05:00.000000001"], "2|1"),
    "timetables": (["23:50:00", "24:10:00", "08:00:00"], "3|1|2"),
    "rupees": (["Rs. 100", "Rs. 9"], "2|1"),
    "long ids": (["9" * 24, "1" + "0" * 23], "2|1"),
}


@pytest.mark.parametrize("kind", ORDERS)
def test_ordering_is_a_use(jobs, kind):
    cells, order = ORDERS[kind]
    jobs.put({"in.csv": column(*cells)})
    jobs.check(order, READ, {"sort": ["x"]}, select("n"))
    jobs.check(order, READ, {"window": {"order": ["x"], "values": {"r": "rank()"}}}, {"sort": ["r"]}, select("n"))
    jobs.check(order, READ, {"aggregate": {"by": ["n"], "values": {"m": "first(x)"}}}, {"sort": ["m"]}, select("n"))
    jobs.check(order.split("|")[-1], READ, {"filter": "x = max(x) over ()"}, select("n"))


def test_ordering_keeps_codes_as_they_are(on_device):
    on_device.put({"in.csv": column("010", "9", "007"), "zips.csv": column("60601", "02134")})
    on_device.check("007|9|010", READ, {"sort": ["x"]}, X)
    on_device.check("02134", {"read": "zips.csv"}, total("min(x)"))


@pytest.mark.parametrize("place", [0, FILLER])
@pytest.mark.parametrize("step", [{"sort": ["x desc"]}, {"filter": "x > n or n > 0"}, total("max(x) + 0")], ids=str)
def test_a_cell_that_has_no_place_in_the_order_is_a_bad_row(jobs, place, step):
    cells = ["9"] * (FILLER + 1) + ["100"]
    cells[place] = "?"
    jobs.put({"in.csv": column(*cells)})
    jobs.check(Refused(f"in.csv:{place + 2}", '"?"'), READ, step)


def test_a_code_is_compared_as_text_with_a_code(jobs):
    jobs.put({"in.csv": column("0101", "01", "02", "0201"), "times.csv": column("09:50:00")})
    jobs.check("02|0201", READ, {"filter": "x >= '02'"}, X)
    jobs.check("1", {"read": "times.csv"}, {"filter": "x < '24:00:00'"}, select("n"))


def test_strings_of_json_are_ordered_as_the_numbers_that_they_spell(jobs):
    for cells, wanted in {("1,204.50", "10,250.00", "9,500.25"): "10250.0", ("1,5", "10,25", "9,5"): "10.25"}.items():
        jobs.put({"in.jsonl": "".join(json.dumps({"x": cell}) + "\n" for cell in cells)})
        jobs.check(wanted, {"read": "in.jsonl"}, total("max(x)"))


def test_a_saved_schema_leaves_prices_to_their_use(jobs):
    jobs.put({"in.csv": column("$9", "$100")})
    assert jobs.command("inspect", "in.csv", "--save-schema", "schema.yaml").returncode == 0
    jobs.check("100", {"read": {"path": "in.csv", "schema": "schema.yaml"}}, total("max(x)"))


@pytest.mark.parametrize(
    ("more", "wanted"), [("€5", "different units"), ("5%", "different units"), ("-", "more.csv:2")]
)
def test_flows_that_meet_have_one_unit_and_one_type(jobs, more, wanted):
    jobs.put({"in.csv": column("$9", "$100"), "more.csv": column(more)})
    jobs.check(Refused(wanted), READ, {"concat": ["more"]}, total("max(x)"), more=[{"read": "more.csv"}])


@pytest.mark.parametrize("dirt", [[], ["unknown"], ["007"]])
@pytest.mark.parametrize("other_dirt", [[], ["-"]])
def test_a_dirty_key_hides_no_match_of_another(jobs, dirt, other_dirt):
    jobs.put({"in.csv": column("1", "2", *dirt), "more.csv": column("1.0", "2.0", *other_dirt)})
    read, more = ({"read": {"path": name, "rejects": "bad.csv"}} for name in ("in.csv", "more.csv"))
    jobs.check("1|2", read, {"join": {"with": "more", "key": "x", "how": "semi"}}, select("n"), more=[more])


def test_letters_that_could_be_bools_are_matched_as_text(jobs):
    jobs.put({"in.csv": column("N", "N", "S", "NA")})
    jobs.check("1|2|3|4", READ, {"join": {"with": "same", "key": "x", "how": "semi"}}, select("n"), same=[READ])
    jobs.check("4,", READ, {"aggregate": {"values": {"all": "count(x)", "whole": "max(try_cast(x as int))"}}})


def test_a_fill_passes_over_null_words_in_a_dirty_column(jobs):
    jobs.put({"in.csv": column("1", "NA", "3", "oops")})
    jobs.check("1|1|3|oops", READ, select("ffill(x) over (order by n)"))


def test_placeholders_do_not_outvote_numbers(jobs):
    jobs.put({"in.csv": column("9", "#DIV/0!", "-", "n.a.", "100")})
    jobs.check("100", {"read": {"path": "in.csv", "rejects": "bad.csv"}}, total("max(x)"))
    assert (jobs.folder / "bad.csv").read_text().count("\n") == 4


@pytest.mark.parametrize(
    ("steps", "wanted"),
    [
        ([{"filter": "x <> '-'"}, {"sort": ["x"]}, X], "9|25|100"),
        ([{"filter": "x <> '-'"}, total("sum(x)")], "134"),
        ([total("max(nullif(x, '-'))")], "100"),
        ([total("max(case when x = '-' then '0' else x end)")], "100"),
        ([{"filter": "x <> '-'"}, total("max(trim(x))")], "100"),
        ([{"sort": ["x::text"]}, X], "-|100|25|9"),
        ([{"derive": {"y": "case when x <> '-' then x end"}}, {"sort": ["y desc"]}, select("n")], "2|4|1|3"),
    ],
    ids=str,
)
def test_dirt_that_the_graph_removes_is_no_bad_row(jobs, steps, wanted):
    jobs.put({"in.csv": column("9", "100", "-", "25")})
    jobs.check(wanted, READ, *steps)


def test_a_column_can_be_ordered_and_cut_up_as_text(jobs):
    jobs.put({"in.csv": column("10:15", "9:50"), "full.csv": column("10:15:00", "09:50:00")})
    jobs.check("9|10", READ, {"sort": ["x"]}, select("split_part(x, ':', 1)"))
    jobs.check("09|10", {"read": "full.csv"}, {"sort": ["x"]}, select("left(x, 2)"))


def test_a_literal_is_read_like_the_cells_beside_it(jobs):
    jobs.put({"in.csv": column("$9.50", "$120.00"), "days.csv": column("25/01/2024", "03/02/2024")})
    jobs.check("2", READ, {"filter": "x > '$10'"}, select("n"))
    jobs.check("2", {"read": "days.csv"}, {"filter": "x > '01/02/2024'"}, select("n"))


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["$1,200.50", "($0.50)", "-$100", "$ (50.00)", "0"], "1050.0"),
        (["12%", "50 %", "-2%"], "0.6"),
        (["7.75-", "(2.25)", "20"], "10.0"),
        (["US$5", "US$7"], "12"),
        (["$5", "€7", "$1"], Refused("€7", "another unit")),
        (["15", "20", "12%"], Refused("12%")),
        (["12%", "7%", "0", "15"], Refused("in.csv:5", "another unit")),
        (["$5", "#DIV/0!"], Refused("in.csv:3", "#DIV/0!")),
    ],
    ids=str,
)
def test_prices_and_percentages_are_numbers_when_used_so(on_device, cells, wanted):
    on_device.put({"in.csv": column(*cells)})
    on_device.check(wanted, READ, total("round(sum(x), 6)" if "%" in cells[0] else "sum(x)"))


def test_the_first_price_may_come_late(on_device):
    on_device.put({"in.csv": column(*["1"] * FILLER, "$2.50")})
    on_device.check(f"{FILLER + 2.5}", READ, total("sum(x)"))


@pytest.mark.parametrize(
    ("cells", "expression", "wanted"),
    [
        (["1,5", "2,25", "oops"], "try_cast(x as double)", "1.5|2.25|"),
        (["$3", "$4.5"], "x::double", "3.0|4.5"),
        (["2.4", "3.6", "oops"], "try_cast(x as int)", "2|4|"),
        (["25.3.2024", "1.4.2024", "soon"], "try_cast(x as date)", "2024-03-25|2024-04-01|"),
        (["1", "NA", "3", "oops"], "x is null", "false|true|false|false"),
        (["1", "NA", "3", "oops"], "x = 'NA'", "false|true|false|false"),
        (["1", "NA", "3", "oops"], "coalesce(x, 'none')", "1|none|3|oops"),
    ],
    ids=str,
)
def test_one_dirty_cell_changes_no_other_cells_meaning(jobs, cells, expression, wanted):
    jobs.put({"in.csv": column(*cells, delimiter=";")})
    rows, messages = jobs.outcome(READ, select("n", expression))
    assert rows is not None, messages
    assert "|".join(row.partition(",")[2] for row in rows.split("|")) == wanted


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"a": "n;x\n1;1,5\n", "b": "n,x\n2,1.250\n", "c": "n;x\n3;1.250\n"}, "1.5|1.25|1250.0"),
        ({"a": "n;x\n1;1,5\n", "b": "n;x\n2;1.250\n3;2.5\n"}, "1.5|1.25|2.5"),
        ({"a": "n,x\n1,1.5\n", "b": "n;x\n2;1.250\n"}, Refused("b.csv", "decimal")),
        ({"a": "n;x\n1;1,5\n", "b": "n;x\n2;2.5\n", "c": "n;x\n3;1.250\n"}, Refused("c.csv", "decimal")),
        ({"a": "n,x\n" + "0,0.0\n" * FILLER, "b": "n;x\n" + "0;0\n" * 20 + "1;1.250\n2;3,5\n"}, "1250.0|3.5"),
        ({"a": "n,x\n" + "0,0.0\n" * FILLER, "b": "n;x\n" + "0;0\n" * 20 + "1;1.250\n"}, Refused("b.csv")),
        ({"a": 'n,x\n1,1.250\n2,2.125\n3,"3,5"\n'}, Refused("decimal")),
        ({"a": "n;x\n1;1.250\n2;2.125\n"}, Refused("decimal")),
    ],
    ids=range(8),
)
def test_each_file_has_its_own_decimal_mark(on_device, files, wanted):
    on_device.put({f"in/{name}.csv": text for name, text in files.items()})
    on_device.check(wanted, {"read": "in"}, {"filter": "n > 0"}, select("x * 1.0"))


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"a": column("25/03/2024", "04/02/2024"), "b": column("03/25/2024", "04/02/2024")}, "3|2|3|4"),
        ({"a": column("25/03/2024"), "b": column("04/02/2024")}, "3|2"),
        ({"a": column("25/03/2024"), "b": column("04/02/2024", delimiter=";")}, Refused("b.csv", "date_order")),
        ({"a": column("25.03.2024"), "b": column("04/02/2024")}, Refused("b.csv", "date_order")),
        ({"a": "n,x,y\n1,04/02/2024,04/28/2024\n"}, "4"),
        ({"a": column("21-04-17", "21-05-02")}, Refused("year_first")),
        ({"a": column("21/04/17", "21/05/02")}, Refused("year_first")),
        ({"a": column("99-04-17", "01-05-02")}, "4|5"),
        ({"a": column("17/04/21", "02/05/21")}, "4|5"),
    ],
    ids=range(9),
)
def test_each_file_has_its_own_order_of_dates(on_device, files, wanted):
    on_device.put({f"in/{name}.csv": text for name, text in files.items()})
    on_device.check(wanted, {"read": "in"}, select("month(x)"))


def test_each_json_file_has_its_own_order_of_dates(jobs):
    for name, days in {"a": ["25/03/2024", "04/02/2024"], "b": ["03/25/2024", "04/02/2024"]}.items():
        jobs.put({f"in/{name}.jsonl": "".join(json.dumps({"x": day}) + "\n" for day in days)})
    jobs.check("3|2|3|4", {"read": "in"}, select("month(x)"))


@pytest.mark.parametrize(
    ("new", "wanted"),
    [
        ("x;day\n1.250;04/02/2024\n", "1250.0,2024-02-04"),
        ("x;day\n1.25;04/22/2024\n", "1.25,2024-04-22"),
        ("x,day\n1.250,2024-02-04\n", "1.25,2024-02-04"),
        ("x,day\n1.250,04/02/2024\n", None),
    ],
)
def test_a_file_follows_a_fit_only_if_it_cannot_tell_and_has_its_dialect(jobs, new, wanted):
    jobs.put({"in.csv": "x;day\n1,5;25/03/2024\n", "new.csv": new})
    fit = jobs.command("fit", jobs.save(READ, {"impute": ["x"]}, {"write": "-"}), "--output", "fitted")
    assert fit.returncode == 0, fit.stderr
    done = jobs.command("run", "fitted", "--set", "input=new.csv")
    assert (done.stdout.splitlines()[-1] if done.returncode == 0 else None) == wanted, done.stderr


def test_the_spelling_in_a_folder_of_the_first_release_does_not_overrule_a_file(jobs):
    read = {"read": {"path": "in.csv", "fixed": {"x": "f64"}, "decimal": {"x": ","}}}
    for text, wanted in {column("1.250"): "1.25", column("1.250", delimiter=";"): "1250.0"}.items():
        jobs.put({"in.csv": text})
        jobs.check(wanted, read)


@pytest.mark.parametrize(
    "keys", [["1.1", "1.10"], ["7", "NA"], ["1e3", "2.5"], ["TRUE", "false"], ["1,200", "3"]], ids=str
)
def test_a_folder_name_is_typed_only_if_it_is_written_back_the_same(jobs, keys):
    jobs.put({f"in/p={key}/a.csv": f"n,m\n{n},0\n" for n, key in enumerate(keys)})
    jobs.check(
        "|".join(f'"{key}"' if "," in key else key for key in keys), {"read": "in"}, {"sort": ["n"]}, select("p")
    )


BIG = 2**53 + 1


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        ("i = f", "2"),
        ("i > f", "1|4"),
        ("f >= i", "2|3"),
        ("i is distinct from f", "1|3|4"),
        ("i between f and f", "2"),
        (f"i in (0.5, {BIG}.0)", "1"),
        (f"f = {BIG}", ""),
        (f"f < {BIG}", "1|2|4"),
        ("nullif(i, f) is null", "2"),
        ("i::u64 = f", "2"),
        ("n + 16777213 = f::f32", ""),
        (f"f = {BIG}.0", "1|2"),
        ("f::f32 = 16777217.0", "4"),
    ],
)
def test_integers_and_floats_compare_exactly(on_device, condition, wanted):
    rows = f"1,{BIG},{BIG - 1}.0\n2,{BIG - 1},{BIG - 1}.0\n3,{2**63 - 1},{2**63}.0\n4,16777217,16777216.0\n"
    on_device.put({"in.csv": "n,i,f\n" + rows})
    on_device.check(wanted, READ, {"filter": condition}, select("n"))


def test_integer_and_float_keys_meet_exactly(on_device):
    on_device.put({"in.csv": column(str(BIG), str(BIG - 1), "2"), "f.csv": column(f"{BIG - 1}.0", "2.5", name="y")})
    floats = [{"read": "f.csv"}, select("y as x")]
    on_device.check("2", READ, {"join": {"with": "f", "key": "x"}}, select("n"), f=floats)
    on_device.check("2.5", *floats, {"join": {"with": "i", "key": "x", "how": "anti"}}, i=[READ])
    on_device.check(Refused(str(BIG), "rounded"), READ, X, {"concat": ["f"]}, f=floats)
