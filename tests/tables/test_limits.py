import gzip
import io
import json
import struct
import zipfile

import openpyxl
import pytest

from mctree.errors import Malformed, OverLimit
from mctree.limits import Limits
from mctree.tables import Binder, ReadOptions, parse_json
from tests.tables.samples import LIMITS, as_file, parquet, problem, read, with_labels, workbook

COLUMNS = {"x": [1, 2] * 5, "z": ["é" * 40] * 10, "y": ["a", "b"] * 5}
ROWS = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS[1:]]
CSV = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
FORMS = {
    "csv": CSV,
    "gzip": gzip.compress(CSV.encode()),
    "json": json.dumps(RECORDS),
    "records": RECORDS,
    "xlsx": workbook(Data=ROWS),
    "parquet": parquet(**COLUMNS),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("limit", "needed"),
    [("max_rows", 10), ("max_columns", 3), ("max_cells", 30), ("max_cell_length", 40)],
)
def test_a_limit_admits_its_value_and_refuses_one_more(form, limit, needed):
    assert read(FORMS[form], Limits(**{limit: needed})).n_rows == 10
    with pytest.raises(OverLimit, match=f"{limit} is {needed - 1}.*MCTREE_{limit.upper()}"):
        read(FORMS[form], Limits(**{limit: needed - 1}))


@pytest.mark.parametrize("form", ["gzip", "xlsx", "parquet"])
def test_bytes_are_limited_before_and_after_unpacking(form):
    for limit in ("max_upload_bytes", "max_decompressed_bytes"):
        with pytest.raises(OverLimit, match=limit):
            read(FORMS[form], Limits(**{limit: 30}))


def test_a_gzip_file_cannot_hide_its_size_in_several_members():
    with pytest.raises(OverLimit, match="max_decompressed_bytes"):
        read(FORMS["gzip"] * 20, Limits(max_decompressed_bytes=5000))


def test_a_workbook_that_understates_its_size_is_refused():
    book = bytearray(FORMS["xlsx"])
    entry = book.rindex(b"PK\x01\x02", 0, book.rindex(b"xl/worksheets/sheet1.xml"))
    struct.pack_into("<I", book, entry + 24, 100)
    assert zipfile.ZipFile(io.BytesIO(book)).getinfo("xl/worksheets/sheet1.xml").file_size == 100
    with pytest.raises(Malformed, match="damaged"):
        read(bytes(book))


@pytest.mark.parametrize(("corner", "limit"), [("XFD9", "max_columns"), ("ZZ999999", "max_cells")])
def test_one_far_cell_does_not_make_a_vast_grid(corner, limit):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active[corner] = "x", 1
    book.save(saved)
    with pytest.raises(OverLimit, match=limit):
        read(saved.getvalue())


@pytest.mark.parametrize(("filler", "limit"), [("a", "max_cell_length"), ("a,", "max_columns")])
def test_an_endless_line_is_refused(filler, limit):
    with pytest.raises(OverLimit, match=limit):
        read("x,y\n1,a\n" + filler * 5_000_000)


def test_empty_lines_and_lines_within_cells_are_not_rows():
    text = "x,y\n" + '"two\nlines",a\n\n' * 3000
    assert read(text, Limits(max_rows=3000)).n_rows == 3000


def test_classes_are_limited():
    table = read("x,y\n" + "".join(f"1,c{n % 101}\n" for n in range(404)))
    with pytest.raises(OverLimit, match=r"'y' has 101 classes.*max_classes"):
        problem(table)


def test_records_to_predict_are_limited():
    binder, limits = Binder(problem(read(CSV))[0].schema), Limits(max_records=9)
    with pytest.raises(OverLimit, match="max_records"):
        binder.records(RECORDS, limits)
    with pytest.raises(OverLimit, match="max_records"):
        binder.file(as_file(with_labels(range(10))), ReadOptions(), limits)
    with pytest.raises(OverLimit, match="max_records"):
        parse_json(json.dumps([{}] * 9000).encode(), LIMITS, max_records=9)


def test_json_depth_counts_brackets_outside_strings_only():
    assert parse_json(b"[" * 16 + b"]" * 16, LIMITS)
    tricky = ["\\", '"[{' * 40, "\\\\", "[" * 40]
    assert parse_json(json.dumps(tricky).encode(), LIMITS) == tricky
    for depth in (17, 100_000):
        with pytest.raises(OverLimit, match="max_json_depth"):
            parse_json(b"[" * depth + b"]" * depth, LIMITS)
    with pytest.raises(OverLimit, match="max_json_depth"):
        read('[{"x":' + "[" * 100_000)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[NaN]",
        b"[1e999]",
        b'{"a":1,"a":2}',
        b'{"a" : 1, "a" : 2}',
        b'"\xff"',
        b'"\\udc00"',
        b"1" * 5000,
        b"1 2",
    ],
    ids=lambda body: repr(body[:16]),
)
def test_json_bodies_are_strict(body):
    with pytest.raises(Malformed, match="not valid JSON"):
        parse_json(body, LIMITS)


@pytest.mark.parametrize("padding", [0, 9 << 20])
def test_long_integers_stay_exact_in_bodies_of_any_size(padding):
    assert parse_json(b"[18446744073709551617]" + b" " * padding, LIMITS) == [2**64 + 1]


def test_a_tree_has_room_to_nest():
    tree = {}
    for _ in range(64):
        tree = {"test": {"values": ["a"]}, "yes": {}, "no": tree}
    assert parse_json(json.dumps({"start_tree": tree}).encode(), LIMITS) == {"start_tree": tree}


def test_a_large_table_just_over_a_limit_is_refused_unparsed(monkeypatch):
    monkeypatch.setattr("mctree.tables.sheet.sheet._QUICK_CELLS", 20)
    assert read("Title\n\n" + CSV, Limits(max_cells=30)).n_rows == 10
    monkeypatch.setattr("mctree.tables.formats.delimited.Delimited.body", None)
    with pytest.raises(OverLimit, match="max_cells"):
        read(gzip.compress(CSV.encode()), Limits(max_cells=29))


@pytest.mark.parametrize("item", [b"1.5", b'"a,b"'])
def test_a_long_run_of_values_is_refused_unparsed(item):
    body = b'{"ignore":[' + b",".join([item] * 600_000) + b"]"
    with pytest.raises(OverLimit, match="too many values"):
        parse_json(body, LIMITS, max_records=100_000)
    assert len(parse_json(body + b"}", LIMITS)["ignore"]) == 600_000
