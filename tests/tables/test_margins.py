"""Finding a table's names and rows among titles, units, totals and footnotes."""

import pytest

from mctree.errors import Invalid
from tests.tables.samples import (
    BODY,
    CLEAN,
    HEADER,
    contents,
    decoded,
    of_file,
    problem,
    read,
    warned,
    workbook,
)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Ward report\n", ""),
        ("Ward report, second quarter\n\n", ""),
        ("Ward report,,\n,,\n", ""),
        ("# Exported: 2024-01-01\n# Rows: 4\n", ""),
        ("Exported:,2024-01-01\nBy:,Ward office\n", ""),
        ("Patient,,Outcome\n", ""),
        ("Patient,Patient,Outcome\n", ""),
        ("", "Total,,\n"),
        ("", "\nSource: ward office, 2024\n(4 rows)\n"),
        ("", HEADER),
        ("", "\nSource: wards, clinics, surgeries, and homes\n"),
        ("", "188,Total,\n"),
        ("```csv\n", "```\n"),
    ],
)
def test_titles_and_footers_are_skipped_with_a_warning(above, below):
    text = above + HEADER + BODY + below
    for content in (text, workbook(Data=[line.split(",", 2) for line in text.splitlines()])):
        table = read(content)
        assert contents(table) == CLEAN
        assert ("skipped_rows", None) in warned(table.warnings)


@pytest.mark.parametrize("above", ["Wards: first, second, third\n", "Exported by,Office\n"])
def test_a_title_may_be_as_wide_as_the_rows_are_full(above):
    assert read(above + HEADER + BODY * 3).names == list(CLEAN)
    assert read(above + "a,b,c,d,y\n" + "1,,,,a\n2,,,,b\n" * 5).n_rows == 10


def test_a_ruled_line_is_skipped_but_a_row_that_spells_the_names_is_not():
    assert contents(read(HEADER + "---,----,---\n" + BODY)) == CLEAN
    assert read("x,y\nx,y\nx,n\no,y\no,n\n", header_row=1).n_rows == 4


def test_rows_of_units_and_totals_are_skipped():
    table = read("ward,age,y\n,years,\neast,1,a\nwest,2,b\neast,3,a\nTotal,6,\n")
    assert contents(table)["age"] == [1, 2, 3]
    assert table.n_rows == 3


@pytest.mark.parametrize("last", ["70,,", "north,,b", ",west,", "NA,,"])
def test_a_sparse_last_row_is_not_a_footer(last):
    assert read(f"{HEADER}{BODY}{last}\n").n_rows == 5


def test_a_category_called_total_is_not_a_footer():
    assert read("surgery,age,y\npartial,50,a\nnone,60,b\ntotal,70,a\n").n_rows == 3


def test_double_spacing_and_hash_signs_make_no_footer():
    assert read("order,x,y\n\n" + "".join(f"#{n},,a\n\n" for n in range(30))).n_rows == 30


def test_header_and_footer_can_be_stated():
    assert (
        contents(read("a,b,c\n" + HEADER + BODY + "1,x,z\n", header_row=2, footer_rows=1)) == CLEAN
    )
    assert read(HEADER + BODY + "Total,,\n", footer_rows=0).n_rows == 5
    with pytest.raises(Invalid, match="no column names at line 9"):
        read(HEADER + BODY, header_row=9)


def test_a_file_without_names_is_asked_about():
    with pytest.raises(Invalid, match=r"look like data.*header_row"):
        read(BODY)
    assert read(BODY, header_row=0).names == ["column_1", "column_2", "column_3"]
    assert read(BODY, header_row=0).n_rows == 4
    assert read("2023,2024,y\n5,6,a\n7,8,b\n").names == ["2023", "2024", "y"]


@pytest.mark.parametrize("first", ["east,a", "5,3", "31,north"])
def test_a_first_row_that_may_be_data_is_asked_about(first):
    rows = {"east,a": "west,b\neast,a\n", "5,3": "4,1\n7,2\n", "31,north": "45,west\n52,east\n"}
    with pytest.raises(Invalid, match=r"look like data.*header_row"):
        read(f"{first}\n{rows[first]}")
    assert read(f"0,1\n{rows[first]}").names == ["0", "1"]


QUESTIONS = "Duration (in seconds),How old are you?,Which ward?,Did you return?\n"
CODES = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(4)) + "\n"


@pytest.mark.parametrize("n_respondents", [1, 2, 3])
@pytest.mark.parametrize("more", [QUESTIONS + CODES, QUESTIONS], ids=["codes", "questions"])
def test_a_survey_of_few_respondents_has_only_those_rows(more, n_respondents):
    names, rows = "seconds,Q1,Q2,y\n", ["556,20,east,a\n", "417,27,west,b\n", "90,34,east,a\n"]
    text = names + more + "".join(rows[:n_respondents])
    table = read(text)
    assert (table.names, table.n_rows) == (["seconds", "Q1", "Q2", "y"], n_respondents)
    schema = problem(read(names + "".join(rows)))[0].schema
    assert decoded(schema, of_file(schema, text).rows)["Q1"] == [20, 27, 34][:n_respondents]


def test_an_unnamed_index_column_does_not_hide_the_header():
    table = read(",ward,y\nr1,north,c\nr2,east,a\nr3,east,a\n")
    assert (table.names, table.n_rows) == (["column_1", "ward", "y"], 3)


LONG_BODY = "".join(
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
        ("", "Figures,,\nare,provisional,\n,ask the,ward\n,,office\n"),
        ("", "Checked by,the ward office,\n,14,beds\n"),
        ("", "† Adjusted for age\n[1] Provisional figures only\n"),
        ("", "Figures for the last week are provisional, and may change\n"),
        ("", "\nExtracted by the ward office\n2024-03-31\n"),
        ("", "".join(f"Note {n}: see the protocol\n" for n in range(20))),
    ],
    ids=lambda _: "",
)
def test_survey_headers_comments_and_footnotes_are_no_rows(above, below):
    table = read("age,ward,y\n" + above + LONG_BODY + below)
    assert contents(table) == contents(read("age,ward,y\n" + LONG_BODY))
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
    assert read("age,ward,y\n1,2,3\n" + LONG_BODY, skip_rows=1).n_rows == 30
    assert read("age,ward,y\nyears,,\n" + LONG_BODY, skip_rows=0).n_rows == 31
    assert read("age,ward,y\n#N/A,,\n" + LONG_BODY).n_rows == 31


@pytest.mark.parametrize("last", ["70,,", "70,north,c", ",north,b", "lost,north,c"])
def test_a_last_row_with_new_values_is_still_a_row(last):
    assert read(f"age,ward,y\n{LONG_BODY}{last}\n").n_rows == 31
