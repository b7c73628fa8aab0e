import datetime
import decimal
import gzip
import io
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from mctree.errors import Invalid, Malformed, UnsupportedFormat
from mctree.tables.formats import text as text_module
from tests.tables.samples import (
    BODY,
    CLEAN,
    HEADER,
    contents,
    kinds,
    parquet,
    read,
    warned,
    workbook,
)

ROWS = [list(CLEAN), *map(list, zip(*CLEAN.values(), strict=True))]
RECORDS = [dict(zip(CLEAN, row, strict=True)) for row in ROWS[1:]]


@pytest.mark.parametrize(
    "content",
    [
        *((HEADER + BODY).replace(",", mark) for mark in (";", "\t", "|", " ", ", ", " , ")),
        *((HEADER + BODY).replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\r\r\n")),
        *((HEADER + BODY).encode(e) for e in ("utf-8-sig", "utf-16")),
        (HEADER + BODY).rstrip(),
        (HEADER + BODY).replace("east", ' "east" '),
        "sep=;\n" + (HEADER + BODY).replace(",", ";"),
        "\n\n" + HEADER + ",,\n   \n" + BODY + ",,\n\x1a",
        "".join(f",{line}" for line in (HEADER + BODY).splitlines(keepends=True)),
        gzip.compress((HEADER + BODY).encode()),
        json.dumps(RECORDS, indent=2),
        json.dumps({"records": RECORDS, "note": [1]}),
        json.dumps({"count": 4, "data": RECORDS}),
        "\n".join(map(json.dumps, RECORDS)) + "\n\n",
        gzip.compress(json.dumps(RECORDS).encode("utf-16")),
        workbook(Data=ROWS),
        workbook(Data=[[], *([None, *row] for row in ROWS)]),
        gzip.compress(workbook(Data=ROWS)),
        parquet(**CLEAN),
        RECORDS,
    ],
    ids=lambda _: "",
)
def test_the_same_table_in_any_form_is_read_alike_and_quietly(content):
    table = read(content)
    assert contents(table) == CLEAN
    assert not table.warnings


def test_quoted_cells_keep_delimiters_quotes_and_line_ends():
    cells = contents(read('x,y\n"a,b",a\n"5"" nail",b\n"two\nlines",a\n6" nail,b\n'))["x"]
    assert cells == ["a,b", '5" nail', "two\nlines", '6" nail']


@pytest.mark.parametrize("closing", ['7,west",b', '7,west,b"', '7,",b'])
def test_two_stray_quotes_swallow_no_rows(closing):
    text = f'{HEADER}{BODY}6,"east,a\n{BODY * 12}{closing}\n{BODY}'
    with pytest.raises(Malformed, match=r"lines 6 to 55.*quote to double"):
        read(text)
    assert read(text, quote="double").n_rows == 9


def test_an_address_over_two_lines_is_one_cell():
    address = "12 High St, Flat 2\nLeeds, England"
    assert contents(read(f'x,y\n"{address}",a\nnone,b\n'))["x"] == [address, "none"]


def test_a_short_row_is_padded_with_a_warning():
    table = read("y,age,ward\na,1,east\nb,2\na,3,west\n")
    assert contents(table)["ward"] == ["east", None, "west"]
    assert "line 3" in warned(table.warnings)["short_rows", None]


@pytest.mark.parametrize("chunk_bytes", [64, 1 << 21])
@pytest.mark.parametrize(
    ("fault", "error", "cause"),
    [
        ("1,2,3,4\n", Invalid, "4 cells at line 44"),
        ('1,"east,a\n', Malformed, "quote that opens at line 44"),
        ('1,east,"a\n', Malformed, "quote that opens at line 44"),
        ('1,"east,a\n2,"west",b\n', Malformed, "quote that opens at line 44"),
    ],
)
def test_a_broken_row_is_refused_with_its_line(monkeypatch, chunk_bytes, fault, error, cause):
    monkeypatch.setattr(text_module, "CHUNK_BYTES", chunk_bytes)
    for after in ("", BODY * 5):
        with pytest.raises(error, match=cause):
            read(HEADER + '9,"two\nlines",a\n' + BODY * 10 + fault + after)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Köln", "Zürich"]),
        ("cp1252", ["café", "5 €"]),
        ("cp1252", ["crème", "lait"]),
        ("cp1252", ["Logroño", "España"]),
        ("cp1252", ["under £5", "£5 to £10"]),
        ("cp1250", ["MICHAŁ", "PAWEŁ", "Łucja", "Ł. Wałęsa"]),
        ("cp1251", ["ТУЛЬСКАЯ ОБЛАСТЬ", "ПЕРМСКИЙ КРАЙ"]),
        ("cp874", ["กรุงเทพมหานคร", "เชียงใหม่"]),
        ("cp1250", ["Łódź", "Białystok", "Gdańsk", "Częstochowa"]),
        ("cp1251", ["Москва", "Новосибирск", "Екатеринбург"]),
        ("shift_jis", ["東京都の病院", "大阪のクリニック"]),
        ("gb18030", ["北京市人民医院", "上海市中心医院"]),
    ],
)
def test_legacy_encodings_are_recognised_and_reported(encoding, words):
    rows = "".join(f"{word};{'ab'[i % 2]}\n" for i, word in enumerate(words))
    table = read(f"x;y\n{rows}".encode(encoding))
    assert contents(table)["x"] == words
    assert ("guessed_encoding", None) in warned(table.warnings)
    assert rows.encode(encoding).decode(table.conventions.encoding) == rows


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-32"])
def test_unicode_that_browsers_do_not_recognise_is_asked_about(encoding):
    content = (HEADER + BODY).encode(encoding)
    with pytest.raises(UnsupportedFormat, match="set encoding"):
        read(content)
    assert contents(read(content, encoding=encoding)) == CLEAN


@pytest.mark.parametrize("name", ["BMI", "MZ", "ID3", "OTTO"])
def test_a_first_name_is_not_taken_for_a_signature(name):
    assert read(f"{name},y\n1,Köln\n2,Zürich\n".encode("cp1252")).names == [name, "y"]


def test_a_legacy_byte_far_into_the_file_is_noticed(monkeypatch):
    monkeypatch.setattr(text_module, "CHUNK_BYTES", 256)
    assert (
        contents(read((HEADER + BODY * 50 + "1,Köln,a\n").encode("cp1252")))["ward"][-1] == "Köln"
    )


@pytest.mark.parametrize(
    ("content", "overrides", "error", "cause"),
    [
        (b"", {}, Invalid, "empty"),
        (HEADER, {}, Invalid, "no data"),
        ("dose,dose ,y\n1,2,a\n", {}, Invalid, "named 'dose'"),
        ("x,y\nKöln,a\n".encode("cp1252"), {"encoding": "utf-8"}, Malformed, "line 2"),
        (gzip.compress((HEADER + BODY).encode())[:-9], {}, Malformed, "gzip"),
        (workbook(Data=ROWS)[:-50], {}, Malformed, "workbook is damaged"),
        (parquet(**CLEAN)[:-20], {}, Malformed, "Parquet"),
        (parquet(x=[[1]], y=[1]), {}, Invalid, "'x' holds lists"),
        (b"%PDF-1.7 ...", {}, UnsupportedFormat, "PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", {}, Malformed, "workbook is damaged"),
        (bytes(range(256)), {}, UnsupportedFormat, "not a table"),
        ('[{"x": 1},\n{"x": 2},]', {}, Malformed, "line 2"),
        ('[{"x": 1} {"x": 2}]', {}, Malformed, "comma"),
        ('// visits\n{"x": 1}\n', {}, Malformed, "JSON at line 1"),
        ('[{"x": 1}', {}, Malformed, "JSON"),
        ('[{"x": 1}] 5', {}, Malformed, "Extra data"),
        ('[{"x": NaN}]', {}, Malformed, "null"),
        ('[{"x": 1, "x": 2}]', {}, Malformed, "'x' twice"),
        ('[{"x": "\\ud800"}]', {}, Malformed, "surrogate"),
        ('[{"x": 1}, {"x": [2]}]', {}, Invalid, "'x' of record 2"),
        ('[{"x": 1}, 2]', {}, Invalid, "Record 2"),
        (HEADER + BODY, {"delimiter": "ab"}, Invalid, "delimiter"),
        (HEADER + BODY, {"encoding": "zlib"}, Invalid, "encoding"),
        (workbook(Data=ROWS), {"sheet": "Date"}, Invalid, "Did you mean 'Data'"),
    ],
    ids=lambda _: "",
)
def test_refusals_name_the_cause(content, overrides, error, cause):
    with pytest.raises(error, match=cause):
        read(content, **overrides)


def test_a_zip_of_something_else_is_not_taken_for_a_workbook():
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("table.csv", HEADER + BODY)
    with pytest.raises(UnsupportedFormat, match="zip"):
        read(saved.getvalue())


def test_the_largest_sheet_is_read_unless_one_is_named():
    book = workbook(Notes=[["x", "y"], [1, 2]], Data=ROWS)
    assert "'Data'" in warned(read(book).warnings)["chosen_sheet", None]
    assert contents(read(book)) == CLEAN
    assert read(book, sheet="Notes").n_rows == read(book, sheet="1").n_rows == 1


def test_workbook_rows_are_numbered_as_excel_shows_them():
    rows = [[], [], ["x", "y"], *([n % 7, "a"] for n in range(30)), ["oops", "b"]]
    assert "(row 34)" in warned(read(workbook(Data=rows)).warnings)["stray_values", "x"]
    assert read(workbook(Data=rows), header_row=3).names == ["x", "y"]


def test_typed_numbers_are_not_touched_by_the_decimal_mark():
    book = workbook(Data=[["x", "y"], [1.234, 0], ["2,5", 1]])
    assert contents(read(book)) == {"x": [1.234, 2.5], "y": [0, 1]}


def test_parquet_types():
    day = datetime.datetime(2024, 3, 31, tzinfo=datetime.UTC)
    table = read(
        parquet(
            day=[day.date(), None],
            moment=pa.array([day, None], pa.timestamp("ns", "Asia/Tokyo")),
            single=pa.array([0.1, None], pa.float32()),
            money=[decimal.Decimal("1.25"), None],
            count=[3, None],
            flag=[True, None],
            ward=pa.array(["east", None]).dictionary_encode(),
            nothing=[None, None],
            y=[1, 2],
        )
    )
    assert {name: values[0] for name, values in contents(table).items()} == {
        "day": day.timestamp(),
        "moment": day.timestamp(),
        "single": 0.1,
        "money": 1.25,
        "count": 3,
        "flag": True,
        "ward": "east",
        "y": 1,
    }
    assert kinds(table)["moment"] == "date"
    assert [about["n_missing"] for about in table.describe()] == [1] * 7 + [2, 0]


@pytest.mark.parametrize("odd", ["", "NA", "none", "lost"])
def test_a_large_file_of_long_decimals_is_read_exactly(monkeypatch, odd):
    monkeypatch.setattr(text_module, "CHUNK_BYTES", 1 << 16)
    numbers = np.random.default_rng(0).normal(size=25_000).tolist()
    cells = [*numbers[:20_000], odd, *numbers[20_000:]]
    rows = "".join(f"{cell};1.234;{index % 2}\n" for index, cell in enumerate(cells))
    table = read(f"x;z;y\n{rows}Source: ours\n")
    assert contents(table)["x"] == [*numbers[:20_000], None, *numbers[20_000:]]
    assert contents(table)["z"][0] == 1.234
    strays = warned(table.warnings).get(("stray_values", "x"), "")
    assert ("line 20002" in strays) == (odd == "lost")


def test_a_field_that_first_appears_late_is_a_gap_before():
    records = [{"x": 1, "y": "a"}] * 5000 + [{"x": "2", "late": "here", "y": "b"}]
    found = contents(read(records))
    assert (found["late"][0], found["late"][-1], found["x"][-2:]) == (None, "here", [1, 2])


def test_a_wide_file_is_read_like_a_narrow_one():
    names = [f"x{index}" for index in range(80)]
    rows = [
        [*names, "y"],
        *([*[cell] * 80, "ab"[i % 2]] for i, cell in enumerate(["NA", "", "EU"])),
    ]
    text = "".join(",".join(row) + "\n" for row in rows) + '"two\nlines",' * 80 + "b\n"
    assert contents(read(text))["x79"] == ["NA", None, "EU", "two\nlines"]


def test_text_with_a_terminals_control_characters_is_still_text():
    assert contents(read("x,y\n" + "\x1b[1mA\x07,a\nB\x08,b\n" * 5))["y"] == ["a", "b"] * 5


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
