import datetime
import decimal
import io
import json
import struct
import uuid
import zipfile
from functools import partial
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

from mctree.errors import Invalid, Malformed, MctreeError, OverLimit, UnsupportedFormat
from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.limits import Limits
from mctree.model.export import export
from mctree.tables import Binder, ReadOptions, read_file, read_json_upload
from mctree.tables.formats import workbook as workbook_module
from mctree.tables.formats.isolation import Allowance, read_apart
from mctree.tables.formats.statistical import read_statistical
from mctree.tables.sheet.sheet import SizeGuard
from tests.support.damage import BINARY, damaged_files
from tests.support.parsers import failing_parser
from tests.tables.samples import (
    LIMITS,
    as_file,
    contents,
    job,
    kinds,
    ods,
    parquet,
    problem,
    read,
    statistical,
    warned,
    xls,
)
from tests.tables.savers import SAVERS, visits

FORMATS = {form: save(visits()) for form, save in SAVERS.items()}
OTHER_PROGRAMS = ["xls", "ods", "arff", "sav", "zsav", "dta", "old dta", "sas7bdat", "xpt"]


def tree_of(table):
    built, collector = problem(table)[0], Collector()
    learn(built, job(method="c45"), collector)
    return export(collector.tree(collector.frontier()[-1]), built.schema, "text").content


@pytest.mark.parametrize("form", FORMATS)
def test_one_table_in_every_format_gives_the_same_rows_and_tree(form):
    table, as_csv = read(FORMATS[form]), read(FORMATS["csv"])
    assert not table.warnings
    assert contents(table) == contents(as_csv)
    assert tree_of(table) == tree_of(as_csv)
    assert "ward" in tree_of(table)
    built, _ = problem(as_csv)
    bound = Binder(built.schema).file(as_file(FORMATS[form]), ReadOptions(), LIMITS)
    np.testing.assert_array_equal(bound.rows.values, built.train.values)
    assert not bound.warnings


@pytest.mark.parametrize("form", OTHER_PROGRAMS)
@pytest.mark.parametrize(
    ("limit", "needed"), [("max_rows", 60), ("max_columns", 5), ("max_cells", 300)]
)
def test_other_programs_files_obey_the_limits(form, limit, needed):
    assert read(FORMATS[form], Limits(**{limit: needed})).n_rows == 60
    with pytest.raises(OverLimit, match=limit):
        read(FORMATS[form], Limits(**{limit: needed - 1}))


def in_this_process(reader, content, limits=LIMITS):
    return reader(as_file(content), ReadOptions(), Allowance(limits), ())


@pytest.mark.parametrize("form", ["sav", "dta", "sas7bdat", "xport"])
def test_a_statistical_file_is_refused_by_its_metadata(form):
    content = statistical(form, {"x": np.arange(3000.0), "y": np.ones(3000)})
    real = getattr(pyreadstat, f"read_{form}")
    for limit in ("max_rows", "max_decompressed_bytes"):
        with (
            mock.patch.object(pyreadstat, f"read_{form}", wraps=real) as spy,
            pytest.raises(OverLimit, match=limit),
        ):
            in_this_process(partial(read_statistical, form), content, Limits(**{limit: 500}))
        assert [call.kwargs.get("metadataonly") for call in spy.call_args_list] == [True]


def with_content(book, old, new):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as given, zipfile.ZipFile(changed, "w") as archive:
        for name in given.namelist():
            archive.writestr(name, given.read(name).replace(old, new))
    return changed.getvalue()


def giant_workbooks():
    small = ods(pd.DataFrame({"x": [1], "y": ["a"]}))
    row, cell = b"<table:table-row", b"<table:table-cell "
    yield with_content(small, row, row + b' table:number-rows-repeated="9000000"'), "max_rows"
    yield with_content(small, cell, cell + b'table:number-columns-repeated="9000" '), "max_columns"
    spaces = b'<text:p><text:s text:c="9000000000"/>'
    yield with_content(small, b"<text:p>", spaces), "max_decompressed_bytes"
    book = bytearray(xls([["x", "y"], [1.0001234, "a"]]))
    struct.pack_into("<2H", book, book.index(b"\x03\x02\x0e\x00") + 4, 65000, 65000)
    yield bytes(book), "max_columns"


@pytest.mark.parametrize(("book", "limit"), list(giant_workbooks()), ids=lambda _: "")
def test_a_small_file_of_a_vast_workbook_is_refused_unloaded(book, limit):
    with (
        mock.patch.object(workbook_module, "CalamineWorkbook") as parser,
        pytest.raises(OverLimit, match=limit),
    ):
        in_this_process(workbook_module.read_workbook, book)
    parser.from_filelike.assert_not_called()


def test_a_damaged_file_gives_a_table_or_a_clear_error():
    outcomes = set()
    for damaged in damaged_files(2 * len(BINARY)):
        try:
            table = read(damaged.content)
        except MctreeError as error:
            outcomes.add("refused")
            assert error.detail.endswith("."), damaged.name
        else:
            outcomes.add("read")
            assert damaged.may_have(table.n_rows), damaged.name
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    "parser",
    [
        "import ctypes; ctypes.string_at(0)",
        "bytearray(2**30)",
        pytest.param("while True: pass", marks=pytest.mark.slow),
    ],
    ids=["crash", "memory", "loop"],
)
def test_a_parser_that_fails_takes_nothing_with_it(parser):
    reader = partial(failing_parser, parser)
    with pytest.raises(Malformed, match="The test file is damaged"):
        read_apart("test file", reader, as_file("x"), ReadOptions(), SizeGuard(LIMITS), ())
    assert read(FORMATS["sav"]).n_rows == 60


def test_a_large_file_on_disk_is_shared_with_its_parser(tmp_path):
    content = parquet(x=np.random.default_rng(0).random(300_000), y=np.arange(300_000) % 2)
    with (tmp_path / "upload").open("w+b") as file:
        file.write(content)
        assert read_file(file, ReadOptions(), LIMITS).n_rows == 300_000
        file.seek(0)
        assert file.read() == content


SURVEY = {
    "pain": [3.0, 1, 99, 3],
    "sex": [1.0, 2, 2, 1],
    "age": [30.0, 0, 98, 41],
    "y": [0.0, 1, 1, 0],
}
VALUE_LABELS = {
    "pain": {1: "mild", 2: "moderate", 3: "severe", 99: "refused"},
    "sex": {1: "female", 2: "male"},
    "age": {0: "under a year"},
    "y": {0: "well", 1: "ill"},
}


def test_spss_brings_value_labels_declared_gaps_and_ordered_scales():
    table = read(
        statistical(
            "sav",
            SURVEY,
            variable_value_labels=VALUE_LABELS,
            missing_ranges={"pain": [99], "age": [{"lo": 97, "hi": 99}]},
            variable_measure={"pain": "ordinal", "sex": "nominal", "age": "scale"},
        )
    )
    assert contents(table) == {
        "pain": ["severe", "mild", None, "severe"],
        "sex": ["female", "male", "male", "female"],
        "age": [30, 0, None, 41],
        "y": ["well", "ill", "ill", "well"],
    }
    assert [list(column.levels) for column in table.columns[:2]] == [
        ["mild", "moderate", "severe"],
        [],
    ]


def test_stata_brings_value_labels_lettered_gaps_and_single_precision():
    columns = {**SURVEY, "age": [30, "a", 5, 41]}
    content = statistical(
        "dta",
        columns,
        variable_value_labels={"y": VALUE_LABELS["y"]},
        missing_user_values={"age": ["a"]},
    )
    assert contents(read(content))["age"] == [30, None, 5, 41]
    assert contents(read(content))["y"] == ["well", "ill", "ill", "well"]
    saved = io.BytesIO()
    pd.DataFrame({"x": np.float32([0.1, 0.2]), "y": [0, 1]}).to_stata(saved, write_index=False)
    assert contents(read(saved.getvalue())) == {"x": [0.1, 0.2], "y": [0, 1]}


def test_arff_keeps_numbered_categories_and_refuses_sparse_rows():
    head = "@relation r\n@attribute grade {1,2}\n@attribute y {a,b}\n@data\n"
    assert kinds(read(head + "1,a\n2,b\n"))["grade"] == "categorical"
    with pytest.raises(UnsupportedFormat, match="ARFF file is sparse"):
        read(head + "{0 1, 1 a}\n")
    with pytest.raises(Invalid, match="3 cells at line 6"):
        read(head + "1,a\n2,b,c\n")


def merged_workbooks():
    rows = [
        ["site", "n", "y"],
        ["north", 1, "a"],
        [None, 2, "a"],
        ["south", 3, "b"],
        [None, 4, "b"],
    ]
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [["Report"], *rows]:
        book.active.append([None, *row])
    for cells in ("B1:D1", "B3:B4", "B5:B6"):
        book.active.merge_cells(cells)
    book.save(saved)
    yield saved.getvalue()
    yield xls(rows, [(1, 2, 0, 0), (3, 4, 0, 0)])
    frame = pd.DataFrame(rows[1:], columns=rows[0]).ffill()
    yield ods(frame.set_index(["site", "n"]), index=True)


@pytest.mark.parametrize("book", list(merged_workbooks()), ids=["xlsx", "xls", "ods"])
def test_a_merged_cell_stands_in_every_row_that_it_covers(book):
    assert contents(read(book))["site"] == ["north", "north", "south", "south"]


def test_cells_merged_across_the_data_or_down_the_header_are_filled():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    rows = [["y", "Sight"], [None, "left", "right"], ["a", 1.5], *[["b", 1, 2]] * 5]
    for row in rows:
        book.active.append(row)
    for cells in ("A1:A2", "B1:C1", "B3:C3"):
        book.active.merge_cells(cells)
    book.save(saved)
    assert contents(read(saved.getvalue()))["right"] == [1.5, *[2] * 5]


def test_a_huge_duration_is_refused_with_its_row():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["stay", "y"], [1, "a"], [1e15, "b"]):
        book.active.append(row)
    book.active["A3"].number_format = "[h]:mm:ss"
    book.save(saved)
    with pytest.raises(Invalid, match="row 3 is formatted as a duration"):
        read(saved.getvalue())


def test_parquet_keeps_far_dates_long_codes_and_binary_columns():
    codes, keys = [10**17 + 1, 10**17 + 2], [uuid.UUID(int=2**127 + n) for n in range(2)]
    columns = {
        "until": pa.array([datetime.datetime(9999, 12, 31)] * 2, pa.timestamp("us")),
        "code": pa.array(map(decimal.Decimal, codes), pa.decimal128(18, 0)),
        "key": pa.array([key.bytes for key in keys], pa.uuid()),
        "digest": [b"\xff\x00", b"\xfe"],
        "y": pa.array([decimal.Decimal(0), decimal.Decimal(1)], pa.decimal128(38, 10)),
    }
    saved = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), saved, use_deprecated_int96_timestamps=True)
    table = read(saved.getvalue())
    found = contents(table)
    assert table.describe()[0]["examples"] == ["9999-12-31"]
    assert (found["code"], found["key"], found["digest"]) == (
        codes,
        list(map(str, keys)),
        ["ff00", "fe"],
    )
    assert repr(found["y"]) == "[0, 1]"


@pytest.mark.parametrize("first", [True, False])
def test_the_options_of_a_json_upload_may_stand_anywhere(first):
    members = {"missing_values": [-9], "kinds": {"z": "categorical"}}
    records = {"records": [{"x": -9, "z": 1, "y": "a"}, {"x": 2, "z": 2, "y": "b"}]}
    content = json.dumps(members | records if first else records | members)
    table = read_json_upload(as_file(content), LIMITS, ReadOptions.parse)
    assert (contents(table)["x"], kinds(table)["z"]) == ([None, 2], "categorical")


@pytest.mark.parametrize(
    ("saved", "declared"),
    [("cp1250", "windows-1250"), ("utf-16-be", "UTF-16BE"), ("utf-8", "nonsense")],
)
def test_a_declared_charset_is_believed(saved, declared):
    content = as_file("x,y\nŁ,a\nń,b\n".encode(saved))
    table = read_file(content, ReadOptions(), LIMITS, media_type=f"text/csv; charset={declared}")
    assert (contents(table)["x"], table.warnings) == (["Ł", "ń"], [])


def test_a_picture_is_refused_and_a_letter_is_warned_of():
    noise = np.random.default_rng(0).bytes(500)
    for start in (b"BM", b"II*\0", b"RIFF\0\0\0\0WEBP"):
        with pytest.raises((UnsupportedFormat, Malformed), match="not a table"):
            read(start + noise)
    letter = "Dear Dr Lee\n\nThank you for the tables.\nWe will read them in May.\n\nAnn\n"
    assert ("one_column", None) in warned(read(letter).warnings)
