import datetime

import numpy as np
import pytest

from mctree.errors import Invalid
from mctree.tables import Binder
from tests.tables.samples import (
    LIMITS,
    column,
    contents,
    decoded,
    kinds,
    labelled_rows,
    of_file,
    problem,
    read,
    schema_of,
    seconds,
    table_of,
    warned,
    with_labels,
)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.5", "-2", "+3", "1e3", ".5", " 7 "], [1.5, -2, 3, 1000, 0.5, 7]),
        (["1,5", "2", "-0,25", "1,2E-3"], [1.5, 2, -0.25, 0.0012]),
        (["1,234.5", "12,000", "1,23,456"], [1234.5, 12000, 123456]),
        (["1.234,5", "12.000", "7"], [1234.5, 12000, 7]),
        (["1.234.567", "1.000"], [1234567, 1000]),
        (["1 234,5", "1\xa0000", "2\u202f000,25"], [1234.5, 1000, 2000.25]),
        (["1'234.50", "1’000"], [1234.5, 1000]),
        (["$1,200", "-$5.50", "$-3", "($7.25)", "$ (8)"], [1200, -5.5, -3, -7.25, -8]),
        (["1.200,50 €", "3 €", "EUR 4"], [1200.5, 3, 4]),
        (["5%", "7 %", "12.5%"], [0.05, 0.07, 0.125]),
        (["−4", "5-", "(6)", "１２"], [-4, -5, -6, 12]),
        (["70 kg", "81.5 kg"], [70, 81.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["16777216", "16777217", "0.1"], [16777216, 16777217, 0.1]),
    ],
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_numbers_are_read_as_people_write_them(cells, numbers, delimiter):
    assert column(cells, delimiter) == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["1-2", "3-4"],
        ["3G", "4G"],
        ["1.2.3", "1.2.10"],
        ["10²", "10³"],
        ["<5", ">=7"],
        ["007", "7"],
        ["1_000", "2_000"],
        ["0x1F", "0x20"],
        ["12:30", "13:45"],
        ["12345678901234567891", "12345678901234567892"],
    ],
)
def test_what_only_resembles_a_number_stays_text(cells):
    assert column(cells) == cells


@pytest.mark.parametrize(("cell", "delimiter"), [("1.234", ";"), ("1,234", ";"), ("1,234", "\t")])
def test_an_ambiguous_mark_is_asked_about(cell, delimiter):
    with pytest.raises(Invalid, match=f"'x' has '{cell}'.*Set decimal"):
        column([cell, "950"], delimiter)
    assert column([cell, "950"], delimiter, decimal=cell[1]) == [1.234, 950]
    assert column([cell, "950"], delimiter, decimal=",."[cell[1] == ","]) == [1234, 950]


def test_points_that_may_be_thousands_are_decimals_only_between_commas():
    cells = ["1.418", "4.005"]
    assert column(cells) == [1.418, 4.005]
    for more, delimiter in ((["916"], ","), ([], "\t"), ([], "|")):
        with pytest.raises(Invalid, match="Set decimal"):
            column(cells + more, delimiter)


def test_a_doubtful_value_among_words_is_not_asked_about():
    assert column(["east", "west", "01/02/2024"])[2] == "01/02/2024"


def test_another_column_settles_the_mark():
    assert contents(read("x;z;y\n1.234;1,5;a\n950;2;b\n"))["x"] == [1234, 950]
    assert contents(read("x;z;y\n1.234;1.5;a\n950;2;b\n"))["x"] == [1.234, 950]


def test_a_comma_among_commas_is_thousands_if_the_column_looks_like_amounts():
    assert column(["52,000", "1,234"]) == [52000, 1234]
    assert column(["1,234", "900"]) == [1234, 900]
    with pytest.raises(Invalid, match="Set decimal"):
        column(["1,234", "2,418"])


def test_one_mistyped_comma_does_not_multiply_a_column():
    assert column(["1.234"] * 60 + ["1,5"]) == [1.234] * 60 + [None]


def test_the_one_telling_cell_is_found_in_a_long_column():
    assert column(["7"] * 3000 + ["1,5"] + ["8"] * 3000, ";")[3000] == 1.5


@pytest.mark.parametrize(("cells", "numbers"), [(["$5", "€6"], [5, 6]), (["5%", "7"], [0.05, 7])])
def test_mixed_currencies_and_percentages_are_asked_about(cells, numbers):
    with pytest.raises(Invalid, match=r"mixes.*kinds"):
        column(cells)
    assert column(cells, kinds={"x": "numeric"}) == numbers


def test_one_other_currency_is_found_in_a_long_column():
    with pytest.raises(Invalid, match="'€6'"):
        column(["$1", "€6", *(f"${n}.5" for n in range(900))])


def test_a_feature_knows_that_it_was_written_in_percent():
    assert schema_of(["45%", "0", "7%"]).features[0].reading["percent"]
    assert "percent" not in schema_of(["0.45", "0.07"]).features[0].reading


@pytest.mark.parametrize("gap", ["", " ", "?", "NA", "n/a", "NaN", "NULL", "None", "-", "#DIV/0!"])
def test_gaps_among_numbers(gap):
    table = read(with_labels([1, gap, gap, 2]))
    assert contents(table)["x"] == [1, None, None, 2]
    assert not table.warnings


def test_na_and_none_are_values_among_text():
    assert column(["NA", "none", "EU", "?", ""]) == ["NA", "none", "EU", None, None]
    assert column(["NA", "EU"], missing_values=["na"]) == [None, "EU"]


def test_a_users_gap_may_be_a_number_or_a_common_word():
    assert column(["-999", "-999.0", "5"], missing_values=[-999]) == [None, None, 5]
    assert column(["refused"] * 3 + [5], missing_values="refused") == [None] * 3 + [5]


def test_stray_words_become_gaps_and_are_reported_with_their_lines():
    table = read(with_labels([1, 2] * 19 + ["about 5", "lost"]))
    assert contents(table)["x"][-3:] == [2, None, None]
    assert "'about 5' (line 40), 'lost' (line 41)" in warned(table.warnings)["stray_values", "x"]


def test_more_than_a_twentieth_of_words_makes_categories_but_not_silently():
    text = with_labels([1, 2] * 9 + ["low"])
    assert kinds(read(text))["x"] == "categorical"
    assert "'low' (line 20)" in warned(read(text).warnings)["mixed_column", "x"]
    assert contents(read(text, kinds={"x": "numeric"}))["x"][-2:] == [2, None]


def test_kinds_override_and_are_checked():
    assert column(["007", "7"], kinds={"x": "numeric"}) == [7, 7]
    assert column([1, 2], kinds='{"x": "categorical"}') == ["1", "2"]
    with pytest.raises(Invalid, match="'x' holds no dates"):
        column(["east", "west"], kinds={"x": "date"})
    with pytest.raises(Invalid, match="Did you mean 'age'"):
        read(with_labels([1, 2], name="age"), kinds={"agee": "numeric"})


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-31", "2024/3/31", "31/03/2024", "3/31/2024", "31.03.2024", "3/31/24"),
        *("31 March 2024", "31-Mar-24", "Mar 31, 2024", "Sunday, March 31st, 2024", "31MAR2024"),
        *("31. März 2024", "2024-03-31T00:00:00Z", "2024-03-31 05:30:00+05:30"),
        *("3/31/2024 12:00 AM", "2024-03-30T19:00:00.000-0500", "2024年3月31日"),
    ],
)
def test_dates_are_read_as_people_write_them(cell):
    assert column([cell, ""]) == [seconds(2024, 3, 31), None]


def test_an_ambiguous_day_and_month_is_asked_about():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(Invalid, match=r"'x' has '01/02/2024'.*date_order to dmy or mdy"):
        column(cells)
    assert column(cells, date_order="dmy")[0] == seconds(2024, 2, 1)
    assert column(cells, date_order="mdy")[0] == seconds(2024, 1, 2)
    assert column([*cells * 5, "13/04/2024", *cells])[0] == seconds(2024, 2, 1)


def test_both_orders_in_one_column_are_asked_about():
    with pytest.raises(Invalid, match="date_order"):
        column(["13/02/2024"] * 50 + ["02/13/2024"])


def test_an_impossible_date_is_a_stray():
    table = read(with_labels(["2024-02-28"] * 30 + ["2024-02-30"]))
    assert "2024-02-30" in warned(table.warnings)["stray_values", "x"]
    assert table.describe()[0]["examples"] == ["2024-02-28"]


def test_spellings_merge_under_the_commonest():
    cells = ["yes", "Yes", "YES ", "Yes", "Cafe\u0301", "Café"]
    table = read(with_labels(cells))
    assert contents(table)["x"] == ["Yes"] * 4 + ["Café"] * 2
    assert ("merged_spellings", "x") in warned(table.warnings)
    assert column(cells[:4], merge_spellings=False) == cells[:4]


@pytest.mark.parametrize(
    "pair", [("bad", "bad."), ("St John's", "St John’s"), ("bad", "ｂａｄ"), ("a b", "a-b")]
)
def test_near_twins_stay_apart_with_a_warning(pair):
    table = read(with_labels(pair))
    assert contents(table)["x"] == list(pair)
    assert ("similar_spellings", "x") in warned(table.warnings)


def test_codes_that_differ_in_a_last_zero_do_not_merge_in_silence():
    cells = ["714.3", "714.30", "250"]
    assert contents(read(with_labels(cells, name="icd9")))["icd9"] == cells
    assert "'714.30'" in warned(read(with_labels(cells)).warnings)["merged_spellings", "x"]


@pytest.mark.parametrize(
    ("written", "labels"), [(["-1", "+1"], "[-1, 1]"), (["0", "0.5"], "[0, 0.5]")]
)
def test_numbered_labels_have_one_type(written, labels):
    assert repr(contents(read(table_of(x=[1, 2], y=written)))["y"]) == labels


def test_bounds_and_infinities_keep_their_order():
    cells = ["-Inf", "<0.5", "0.5", "12", "≥ 80", "90", ">90", "Inf"]
    values = [-1000, 0.49, 0.5, 12, 80, 90, 90.1, 1000]
    table = read(with_labels(cells))
    assert contents(table)["x"] == values
    assert "'<0.5' as 0.49" in warned(table.warnings)["bounded_values", "x"]
    schema = problem(table)[0].schema
    assert (
        Binder(schema).records([{"x": c} for c in cells], LIMITS).rows.values[0].tolist() == values
    )
    assert of_file(schema, with_labels(cells)).rows.values[0].tolist() == values
    assert column(["Inf"] * 5 + ["1", "2"])[-3:] == [100, 1, 2]
    assert column(["<0,5"] * 9 + ["1,5", "2,25"], ";")[-3:] == [0.49, 1.5, 2.25]
    assert column(cells, missing_values=["<0.5", "inf"])[1::6] == [None, None]


@pytest.mark.parametrize(
    ("value", "gap"),
    [("5", ".a"), ("5", ".Z"), ("2024-01-02", "0000-00-00"), ("2024-01-02", "0000-00-00 00:00:00")],
)
def test_placeholders_are_gaps(value, gap):
    table = read(with_labels([value, gap, gap]))
    assert (contents(table)["x"][1:], table.warnings) == ([None, None], [])
    assert kinds(table)["x"] != "categorical"


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *((cell, (1997, 3, 1)) for cell in ("Mar-97", "03/1997", "1997/03", "MAR1997", "1997m3")),
        ("05JAN1996:07:00:00", (1996, 1, 5, 7)),
        ("05JAN96:07:00", (1996, 1, 5, 7)),
        ("05-JAN-96 07.30.15.000000000 PM", (1996, 1, 5, 19, 30, 15)),
        ("05-JAN-96 07.30.15.000000 AM +01:00", (1996, 1, 5, 6, 30, 15)),
        ("2024/03/31 7:30:15 PM GMT+1", (2024, 3, 31, 18, 30, 15)),
        ("2024/03/31 7:30:15 am GMT+5:30", (2024, 3, 31, 2, 0, 15)),
        ("2024/03/31 7:30:15 AM EST", (2024, 3, 31, 12, 30, 15)),
    ],
)
def test_months_and_the_timestamps_of_exports_are_dates(cell, moment):
    assert column([cell, ""]) == [seconds(*moment), None]


def test_two_digit_years():
    cells = ["5 Mar 49", "5 Mar 05"]
    with pytest.raises(Invalid, match=r"'5 Mar 49', whose century.*latest_year"):
        column(cells)
    assert column(["5 Mar 30", "5 Mar 05"])[0] == seconds(2030, 3, 5)
    assert column(cells, latest_year=2010) == [seconds(1949, 3, 5), seconds(2005, 3, 5)]
    schema = schema_of(cells, latest_year=2010)
    assert Binder(schema).records([{"x": "5 Mar 20"}], LIMITS).rows.values[0] == seconds(1920, 3, 5)
    next_year = f"5 Mar {(datetime.date.today().year + 1) % 100:02}"
    born = contents(read(with_labels([next_year, "5 Mar 80"], name="birth_date")))["birth_date"]
    assert max(born) < datetime.datetime.now(datetime.UTC).timestamp()
    assert np.ptp(column(["5 Mar 49", "5 Mar 50", "5 Mar 50"])) == 365 * 86400


@pytest.mark.parametrize(
    ("cells", "is_warned"),
    [
        ([20, 45, 80, 999], True),
        ([-99, 0, 500, 9000], True),
        ([1, 2, 98, 99], True),
        ([10, 700, 999], False),
        ([60, 80, 99], False),
    ],
)
def test_a_code_far_from_the_other_values_is_pointed_out(cells, is_warned):
    assert (("possible_gaps", "x") in warned(read(with_labels(cells)).warnings)) == is_warned


@pytest.mark.parametrize(
    "given", [{"glucose": [0], "*": ["lost"]}, ['{"glucose": 0, "*": "lost"}']]
)
def test_a_gap_can_be_named_for_one_column(given):
    text = table_of(glucose=[0, 90, "lost"], births=[0, 2, "lost"], y="aba")
    table = read(text, missing_values=given)
    expected = {"glucose": [None, 90, None], "births": [0, 2, None]}
    schema = problem(table)[0].schema
    assert decoded(schema, of_file(schema, text).rows) == expected
    plain = problem(read(text, missing_values="lost"))[0].schema
    assert decoded(plain, labelled_rows(plain, table)[0]) == expected
    assert decoded(plain, of_file(plain, text, missing_values=given).rows) == expected
    with pytest.raises(Invalid, match="Did you mean 'glucose'"):
        read(text, missing_values={"glucos": [0]})
