"""A cell keeps its meaning, whatever its neighbours are."""

import csv
import datetime
import io

import numpy as np
import pytest

from mctree.errors import Invalid
from mctree.model.schema import Feature, Schema
from mctree.tables import Binder, ReadOptions, file_pieces
from mctree.tables.formats import text as text_module
from tests.tables.samples import (
    LIMITS,
    as_file,
    column,
    contents,
    decoded,
    kinds,
    parquet,
    problem,
    read,
    seconds,
    warned,
    with_labels,
)

INCOMES = [f"{n},300" for n in range(20, 80, 2)]
MONTH_FIRST = [f"0{n % 9 + 1}/{n + 1:02}/2024" for n in range(28)]


def table_of(delimiter=",", **columns):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def schema_of(cells, delimiter=",", **overrides):
    return problem(read(with_labels(cells, delimiter), **overrides))[0].schema


def of_file(schema, content, **overrides):
    return Binder(schema).file(as_file(content), ReadOptions.parse(overrides), LIMITS)


def codes(warnings):
    return [warning["code"] for warning in warnings]


def test_one_typo_in_a_file_to_predict_changes_no_other_row():
    bound = of_file(schema_of(INCOMES), with_labels(["75,200", "68,10"]))
    assert bound.rows.values[0].tolist() == [75200, 68.1]
    assert codes(bound.warnings[1]) == ["other_style"]


def test_one_cell_of_another_column_changes_no_row():
    training = table_of(x=INCOMES, z=range(0, 60, 2), y="ab" * 15)
    bound = of_file(problem(read(training))[0].schema, table_of(x=["75,200", "5"], z=["4", "1,2"]))
    assert bound.rows.values.tolist() == [[75200, 5], [4, 1.2]]


def test_one_date_in_another_order_changes_no_other_row():
    bound = of_file(schema_of(MONTH_FIRST), with_labels(["02/03/2024", "13/03/2024"]))
    assert bound.rows.values[0].tolist() == [seconds(2024, 2, 3), seconds(2024, 3, 13)]
    assert codes(bound.warnings[0]) == codes(bound.warnings[1]) == ["other_style"]


def test_a_file_in_another_style_says_so_even_when_told_or_tested_on():
    schema, european = schema_of(INCOMES), with_labels(["1,5", "2,25", "3,125"], ";")
    assert of_file(schema, european).rows.values[0].tolist() == [1.5, 2.25, 3.125]
    assert codes(of_file(schema, european).warnings[2]) == ["other_style"]
    assert codes(of_file(schema, european, decimal=",").notices) == ["other_style"]
    assert codes(Binder(schema).labelled(read(european))[1]) == ["other_style"]
    assert not of_file(schema, with_labels(INCOMES)).warnings


NUMBERS = [
    "75,200",
    "1.250",
    "68,10",
    "1,2",
    "3.5",
    "4.75",
    "0,125",
    "1.234,5",
    "1,234.5",
    "900",
    "",
]
DATES = ["02/03/2024", "04/05/2024", "13/03/2024", "14/03/2024", "03/15/2024", "2024-01-02", ""]
TRAINED = {
    "numeric": [INCOMES, ["1,5", "2,25"], ["1.5", "2.25"], ["1", "2"], ["1.5"] * 30 + ["68,10"]],
    "date": [MONTH_FIRST, ["13/01/2024", "14/01/2024"], ["2024-01-02", "2024-01-03"]],
}


@pytest.mark.parametrize("seed", range(12))
def test_a_row_never_depends_on_the_other_rows_without_a_warning(seed):
    rng, n_compared = np.random.default_rng(seed), 0
    kind = ["numeric", "numeric", "date"][seed % 3]
    pool, trained = NUMBERS if kind == "numeric" else DATES, TRAINED[kind]
    cells = trained[rng.integers(len(trained))]
    training = table_of(rng.choice([",", ";"]), x=cells, z=cells, y=("ab" * 20)[: len(cells)])
    schema = problem(read(training, decimal="." if cells is INCOMES else None))[0].schema

    def read_as(delimiter, rows):
        try:
            return of_file(
                schema, table_of(delimiter, x=rows[:, 0], z=rows[:, 1], y="a" * len(rows))
            )
        except Invalid:
            return None

    for delimiter in rng.choice([",", ";", "\t"], 6):
        rows = rng.choice(pool, (rng.integers(2, 7), 2))
        whole = read_as(delimiter, rows)
        for row in range(len(rows) if whole else 0):
            alone = read_as(delimiter, rows[row : row + 1])
            n_compared += 1
            if "other_style" not in codes(whole.warnings.get(row, [])):
                np.testing.assert_array_equal(alone.rows.values[:, 0], whole.rows.values[:, row])
    assert n_compared


def test_in_training_one_cell_does_not_turn_thousands_into_decimals():
    assert column([*INCOMES, "68,10"]) == [*(n * 1000 + 300 for n in range(20, 80, 2)), None]
    for sign in ("$", ""):
        table = read(
            table_of(
                picks=["1,2", *"123" * 9, "1", "2"], x=[sign + c for c in INCOMES], y="ab" * 15
            )
        )
        assert contents(table)["x"][0] == 20300
        assert ("assumed_decimal", "x") in warned(table.warnings)


def test_an_order_that_one_date_settles_is_warned_of():
    table = read(with_labels(["01/02/2024"] * 30 + ["13/02/2024"]))
    assert "the day first" in warned(table.warnings)["assumed_date_order", "x"]


@pytest.mark.parametrize(
    ("cells", "other"),
    [
        (["1", "1,3", "2", "2,4"], "5"),
        (["3,1", "1", "2", "1"], "5.5"),
        (["1,2", "1", "2"] * 9 + ["1,2,3"], "5"),
    ],
)
def test_lists_are_not_decimals(cells, other):
    table = read(table_of(x=cells, z=[other] * len(cells), y="ab" * (len(cells) // 2)))
    assert contents(table)["x"] == cells
    assert ("read_as_codes", "x") in warned(table.warnings)
    assert column(["1", "1,3", "2,4"], ";") == [1, 1.3, 2.4]
    assert ("assumed_decimal", "x") in warned(read(with_labels(["1", "1,3"], "\t")).warnings)


def test_codes_that_differ_in_a_last_zero_do_not_merge_in_silence():
    cells = ["714.3", "714.30", "250"]
    assert contents(read(with_labels(cells, name="icd9")))["icd9"] == cells
    assert "'714.30'" in warned(read(with_labels(cells)).warnings)["merged_spellings", "x"]


@pytest.mark.parametrize(
    ("written", "labels"), [(["-1", "+1"], "[-1, 1]"), (["0", "0.5"], "[0, 0.5]")]
)
def test_numbered_labels_have_one_type(written, labels):
    assert repr(contents(read(table_of(x=[1, 2], y=written)))["y"]) == labels


def test_a_record_binds_in_another_case_as_a_file_does():
    schema = problem(read(with_labels([600, 700], name="credit_score")))[0].schema
    records = [{"Credit_Score": 650}, {"credit_score": 1, "Credit_Score": 2}]
    bound = Binder(schema).records(records, LIMITS)
    assert bound.rows.values[0].tolist() == [650, 1]
    assert {row: codes(found) for row, found in bound.warnings.items()} == {1: ["unknown_field"]}


def test_a_typed_decimal_comma_is_read_and_shown():
    binder = Binder(schema_of(["1.5", "30.25"]))
    bound = binder.records([{"x": "29,7"}, {"x": "29.7%"}, {"x": "1,234"}], LIMITS)
    assert bound.rows.values[0].tolist() == [29.7, 0.297, 1234]
    assert bound.warnings[0][0]["message"] == "'x' is '29,7', which was read as 29.7."
    with pytest.raises(Invalid, match="must be a number"):
        binder.records([{"x": "29,7"}], LIMITS, strict=True)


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
    cells = ["5 Mar 45", "5 Mar 05"]
    assert column(cells)[0] == seconds(2045, 3, 5)
    assert column(cells, latest_year=2010) == [seconds(1945, 3, 5), seconds(2005, 3, 5)]
    schema = schema_of(cells, latest_year=2010)
    assert Binder(schema).records([{"x": "5 Mar 20"}], LIMITS).rows.values[0] == seconds(1920, 3, 5)
    next_year = f"5 Mar {(datetime.date.today().year + 1) % 100:02}"
    born = contents(read(with_labels([next_year, "5 Mar 80"], name="birth_date")))["birth_date"]
    assert max(born) < datetime.datetime.now(datetime.UTC).timestamp()
    assert np.ptp(column(["5 Mar 49", "5 Mar 50"])) == 365 * 86400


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
    assert decoded(plain, Binder(plain).labelled(table)[0]) == expected
    assert decoded(plain, of_file(plain, text, missing_values=given).rows) == expected
    with pytest.raises(Invalid, match="Did you mean 'glucose'"):
        read(text, missing_values={"glucos": [0]})


SHUFFLED = np.random.default_rng(0).permutation(90)[:40]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", SHUFFLED),
        ("Unnamed: 0", SHUFFLED % 30),
        ("contact", SHUFFLED * 10**7 + 2_000_000_017),
        ("mobile_no", SHUFFLED + 555_000),
    ],
)
def test_row_indexes_and_telephone_numbers_are_left_out(name, cells):
    assert read(table_of(**{name: cells}, z=SHUFFLED % 3, y="ab" * 20)).describe()[0]["left_out"]
    assert not read(with_labels(SHUFFLED * 1000 + 1_700_000_000)).describe()[0]["left_out"]


BODY = "".join(
    f"{20 + n * 7 % 50},{['east', 'west'][n % 3 > 0]},{'ab'[n % 2]}\n" for n in range(30)
)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        (
            "How old are you?,Which ward?,y\n"
            '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}","{""ImportId"":""y""}"\n',
            "",
        ),
        ("Open-Ended Response,Response,Response\n", ""),
        ("# source: the ward book\n#updated in spring\n# a, b, c, d\n", "# 30 rows\n" + "#\n"),
        ("Your age,Home ward,Outcome\n#20,east,a\n", ""),
        ("", "† Adjusted for age\n[1] Provisional figures only\n"),
        ("", "Figures for the last week are provisional, and may change\n"),
        ("", "\nExtracted by the ward office\n2024-03-31\n"),
        ("", "".join(f"Note {n}: see the protocol\n" for n in range(20))),
    ],
    ids=lambda _: "",
)
def test_survey_headers_comments_and_footnotes_are_no_rows(above, below):
    table = read("age,ward,y\n" + above + BODY + below)
    assert contents(table) == contents(read("age,ward,y\n" + BODY))
    assert table.n_rows == 30
    assert ("skipped_rows", None) in warned(table.warnings)


@pytest.mark.parametrize(
    ("second", "rows"),
    [
        ("Smoking status,Home ward,Outcome", "yes,east,a\nno,west,b\n"),
        ("Open-Ended Response,Cough,Response", "31,Cough,a\n45,,b\n"),
    ],
)
def test_a_second_header_row_over_words_is_no_row(second, rows):
    assert read(f"Q1,Q2,y\n{second}\n{rows * 20}").n_rows == 40
    assert read(f"Q1,Q2,y\n{rows * 20}Source: ward office, May, 2024\n").n_rows == 40


def test_the_rows_under_the_names_can_be_counted_out():
    assert read("age,ward,y\n1,2,3\n" + BODY, skip_rows=1).n_rows == 30
    assert read("age,ward,y\nyears,,\n" + BODY, skip_rows=0).n_rows == 31
    assert read("age,ward,y\n#N/A,,\n" + BODY).n_rows == 31


@pytest.mark.parametrize("delimiter", " \t,")
def test_the_row_names_of_r_are_no_feature(delimiter):
    text = '"age"|"ward"|"y"\n"1"|20|"east wing"|"a"\n"2"|NA|"west"|"b"\n"7"|31|"west"|"a"\n'
    found = contents(read(text.replace("|", delimiter)))
    assert found == {
        "age": [20, None, 31],
        "ward": ["east wing", "west", "west"],
        "y": ["a", "b", "a"],
    }


@pytest.mark.parametrize(
    ("written", "cells"),
    [
        (['"the \\"gold\\" plan"', "\\N", '"C:\\\\temp"'], ['the "gold" plan', None, "C:\\temp"]),
        (["east\\, upper", "west"], ["east, upper", "west"]),
        (["'early'", "'late, very'", "'it\\'s'"], ["early", "late, very", "it's"]),
        (['"C:\\temp\\"', '"D:\\"'], ["C:\\temp\\", "D:\\"]),
        (['"{""a"": ""x\\""y""}"', "b"], ['{"a": "x\\"y"}', "b"]),
        (["'90s", "rock 'n'", "O'Neil"], ["'90s", "rock 'n'", "O'Neil"]),
    ],
)
def test_escapes_and_single_quotes_are_no_part_of_a_value(written, cells):
    rows = "".join(f"{cell},{'ab'[index % 2]}\n" for index, cell in enumerate(written))
    assert contents(read("x,y\n" + rows))["x"] == cells


def test_a_path_may_end_the_last_line():
    assert contents(read('y,x\na,"D:"\nb,"C:\\temp\\"\n'))["x"] == ["D:", "C:\\temp\\"]


def test_an_escape_far_into_the_file_is_seen_and_the_quote_can_be_stated(monkeypatch):
    monkeypatch.setattr(text_module, "CHUNK_BYTES", 512)
    assert contents(read("x,y\n" + "basic,a\n" * 500 + '"a \\"b\\" c",b\n'))["x"][-1] == 'a "b" c'
    assert contents(read("x,y\n'p',a\n'q',b\n", quote="double"))["x"] == ["'p'", "'q'"]


def test_repeated_names_can_be_numbered():
    table = read("dose,dose,dose_2,y\n1,2,3,a\n4,5,6,b\n", repeated_names="number")
    assert table.names == ["dose", "dose_2_", "dose_2", "y"]


def test_the_pieces_of_a_long_file_are_read_as_the_whole_is(monkeypatch):
    monkeypatch.setattr(text_module, "CHUNK_BYTES", 256)
    days = ["02/03/2024"] * 50 + [f"{day}/03/2024" for day in range(13, 31)] * 2 + ["04/05/2024"]
    rows = table_of(";", x=days, note=['Köln\n"Süd"'] * len(days), y="a" * len(days))
    content = f"Applicants\n\n{rows}\nSource: our own records\n".encode()
    schema = schema_of(MONTH_FIRST)
    pieces = list(file_pieces(as_file(content), ReadOptions(), {"x": "date"}, 10))
    parts, whole = (
        [of_file(schema, p.content, **p.options) for p in pieces],
        of_file(schema, content),
    )
    assert max(len(part.rows) for part in parts) <= 10
    assert np.hstack([part.rows.values for part in parts]).tolist() == whole.rows.values.tolist()
    assert [row for part in parts for row in part.echo()[1]] == list(whole.echo()[1])
    assert codes(warning for piece in pieces for warning in piece.warnings) == ["skipped_rows"] * 2
    [only] = file_pieces(as_file(content), ReadOptions(), {"x": "date"}, 100)
    assert only.content == content


def test_a_typed_file_is_cut_into_pieces_that_keep_its_numbers():
    schema = schema_of(["1.234,5", "7,25"] * 10)
    values = [1.234, None, 3.0, 1e300] * 5
    content = parquet(x=values, flag=[True, None] * 10, note=["Köln", ""] * 10)
    pieces = list(file_pieces(as_file(content), ReadOptions(), {"x": "numeric"}, 8))
    parts = [of_file(schema, piece.content, **piece.options) for piece in pieces]
    assert [piece.n_before for piece in pieces] == [0, 8, 16]
    assert [x for part in parts for x in decoded(schema, part.rows)["x"]] == values
    assert [row for part in parts for row in part.echo()[1]] == list(
        of_file(schema, content).echo()[1]
    )


def test_the_readings_that_the_first_release_stored_still_hold():
    stored = {"style": ".", "unit": "", "gap_words": ["<0.5", "inf"], "merge_spellings": True}
    features = (
        Feature("crp", "numeric", reading=stored),
        Feature("day", "date", reading={**stored, "style": "dmy"}),
        Feature("stage", "categorical", ("'early'", "'late'"), reading={**stored, "style": None}),
    )
    schema = Schema("y", ("a", "b"), features)
    bound = of_file(schema, "crp,day,stage\n<0.5,5/3/45,'late'\nInf,,'early'\n0.49,,'late'\n")
    assert decoded(schema, bound.rows) == {
        "crp": [None, None, 0.49],
        "day": [seconds(2045, 3, 5), None, None],
        "stage": ["'late'", "'early'", "'late'"],
    }
