"""Cells that say more than a number or a date: labels, bounds, zones and "no end"."""

import math

import pytest

from mctree.errors import Invalid
from mctree.tables import Binder
from mctree.tables.values.reading import Reading
from tests.tables.samples import (
    LIMITS,
    codes,
    column,
    kinds,
    of_file,
    read,
    schema_of,
    seconds,
    table_of,
    warned,
    with_labels,
)


def as_record(schema, cell):
    return Binder(schema).records([{"x": cell}], LIMITS).rows.values[0, 0]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1 - not at all", *"23456789" * 9, "10 - completely"], (1, 10)),
        (["1 = never", "1 = never", "2", "3 (often)", "4", "5. Always", "5. Always"], (1, 5)),
        (["0", *"123" * 20, "90+"], (0, 90)),
        (["0,5", "1,5", "2,5 +"], (0.5, 2.5)),
    ],
)
def test_labelled_and_open_ends_are_their_numbers(cells, numbers):
    values, schema = column(cells, ";"), schema_of(cells, decimal="," if "0,5" in cells else None)
    assert (values[0], values[-1]) == numbers
    assert (as_record(schema, cells[0]), as_record(schema, cells[-1])) == numbers
    assert of_file(schema, with_labels(cells[-1:])).rows.values[0, 0] == numbers[1]


def test_a_column_of_labels_alone_stays_categories():
    assert column(cells := ["1 - poor", "2 - fair", "3 - good"]) == cells


@pytest.mark.parametrize("odd", ["99 - refused", "6 or more"])
def test_a_recurring_cell_with_a_number_in_it_is_no_gap_unless_named(odd):
    cells = [*"12345" * 20, *[odd] * 3]
    with pytest.raises(Invalid, match=f"'{odd}' .line 102.*kinds"):
        column(cells)
    assert column(cells, missing_values=odd)[-4:] == [5, None, None, None]
    assert column(cells, kinds={"x": "numeric"})[-1] is None


def test_many_words_do_not_turn_measurements_into_categories():
    numbers = [n * 1.5 for n in range(30)]
    assert column([*numbers, *["not done"] * 9]) == [*numbers, *[None] * 9]
    with pytest.raises(Invalid, match=r"'low'.*'high'.*kinds"):
        column([*numbers, *["low", "high"] * 4])


@pytest.mark.parametrize("end", ["9999-12-31 23:59:59.997", "9999-12-31T23:59:59-05:00"])
def test_the_last_instant_is_a_date(end):
    assert column(["2024-03-31", end, end])[1] == seconds(9999, 12, 31, 23, 59, 59)


@pytest.mark.parametrize(("zone", "hour"), [("+09:00", 1), (" JST", 1), ("Z", 10), ("", 10)])
def test_a_time_without_a_zone_is_in_trainings(zone, hour):
    schema = schema_of([f"2024-03-01T10:00:00{zone}", f"2024-03-02T10:00:00{zone}"])
    expected = seconds(2024, 3, 1, hour)
    for cell in ("2024-03-01 10:00:00", "1 Mar 2024 10:00", f"2024-03-01T{hour:02}:00Z"):
        assert as_record(schema, cell) == expected
        assert of_file(schema, with_labels([cell])).rows.values[0, 0] == expected


@pytest.mark.parametrize("bare", ["2024-03-01 10:00", "2024-03-01 10:00 WAT"])
def test_a_time_that_is_given_trainings_zone_says_so(bare):
    cells = ["2024-03-01T10:00+09:00", "2024-03-02T10:00+09:00"]
    schema, text = schema_of(cells), with_labels([*cells, bare])
    records = Binder(schema).records([{"x": cell} for cell in (*cells, bare)], LIMITS)
    for bound in (records, of_file(schema, text)):
        assert (1 in bound.warnings, codes(bound.warnings[2])) == (False, ["assumed_zone"])
    told = of_file(schema, text, utc_offset=1)
    assert (told.rows.values[0, 2], told.warnings) == (seconds(2024, 3, 1, 9), {})


def test_a_percentage_without_its_sign_is_not_read_a_hundred_times_too_large():
    schema = schema_of(["45%", "7%", "90%"])
    cells = ("45%", 0.45, 45, "45", "450%")
    bound = Binder(schema).records([{"x": cell} for cell in cells], LIMITS)
    assert (bound.rows.values[0].tolist(), list(bound.warnings)) == ([0.45] * 4 + [4.5], [2, 3])
    bound = of_file(schema, with_labels(["450%", "45", "0.7"]))
    assert bound.rows.values[0].tolist() == [4.5, 0.45, 0.007]
    assert codes(bound.warnings[2]) == ["other_style"]
    with pytest.raises(Invalid, match=r"45% or 0\.45"):
        as_record(schema, 2.5)
    with pytest.raises(Invalid, match=r"'2\.5' \(line 3\).*45% or 0\.45"):
        of_file(schema, with_labels(["450%", "2.5"]))


def test_after_several_zones_a_time_needs_its_own():
    cells = ["2024-01-01T10:00+01:00", "2024-07-01T10:00+02:00"]
    assert column(cells) == [seconds(2024, 1, 1, 9), seconds(2024, 7, 1, 8)]
    with pytest.raises(Invalid, match="its offset"):
        as_record(schema_of(cells), "2024-03-01 10:00")
    with pytest.raises(Invalid, match="utc_offset"):
        column([*cells, "2024-03-01 10:00"])


@pytest.mark.parametrize(("name", "hours"), [("CST", 8), ("CST", -6), ("IST", 2), ("WAT", 1)])
def test_a_name_that_may_mean_several_zones_is_asked_about(name, hours):
    cells = [f"2024-03-01 10:00 {name}", f"2024-03-02 10:00 {name}"]
    with pytest.raises(Invalid, match=f"{name}.*utc_offset"):
        column(cells)
    assert as_record(schema_of(cells, utc_offset=hours), cells[0]) == seconds(
        2024, 3, 1, 10 - hours
    )
    with pytest.raises(Invalid):
        as_record(schema_of(["2024-03-01 10:00", "2024-03-02 10:00"]), cells[0])


def test_cst_is_chicago_beside_cdt_and_in_a_reading_stored_without_zones():
    assert column(["2024-01-01 10:00 CST", "2024-07-01 10:00 CDT"])[0] == seconds(2024, 1, 1, 16)
    stored = Reading.from_json({"kind": "date"})
    assert stored.parse("2024-01-01 10:00 CST") == seconds(2024, 1, 1, 16)
    assert math.isnan(stored.parse("2024-01-01 10:00 IST"))


@pytest.mark.parametrize("gap", ["-99.9", "-99,9", -99.9])
def test_a_declared_gap_is_a_number_with_either_mark(gap):
    text = with_labels(["1,5", "-99,9", "2,25", "-99,90"], ";")
    table = read(text, missing_values=[gap])
    assert (table.describe()[0]["n_missing"], table.warnings) == (2, [])
    bound = of_file(schema_of(["1,5", "2,25"], decimal=","), text, missing_values=[gap])
    assert math.isnan(bound.rows.values[0, 1])


def test_a_declared_gap_that_matches_no_cell_is_named():
    text = table_of(x=[1, -99, 2], z=["east", "lost", "west"], y="aba")
    table = read(text, missing_values={"*": ["Lost", "-99.0", "unknwon"], "x": [999]})
    assert kinds(table)["x"] == "numeric"
    assert warned(table.warnings) == {
        ("unmatched_gap", None): "No cell is 'unknwon', which missing_values names.",
        ("unmatched_gap", "x"): "No cell of column 'x' is '999', which missing_values names.",
    }
