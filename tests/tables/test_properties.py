import csv
import datetime
import gzip
import io
import json
import math
from contextlib import suppress
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mctree.errors import MctreeError
from mctree.tables import Binder, ReadOptions, parse_json
from mctree.tables.formats import text as text_module
from mctree.tables.formats.files import read_sheet
from mctree.tables.sheet.sheet import SizeGuard
from mctree.tables.values.dates import parse_date, parse_dates
from mctree.tables.values.numbers import parse_number, parse_numbers
from tests.tables.samples import (
    LIMITS,
    as_file,
    contents,
    decoded,
    parquet,
    problem,
    read,
    warned,
    workbook,
)

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

WORDS = ["east", "Köln", "a,b", "x;z", 'say "no"', "two\nlines", "NA", "it's", "p|q", "<b>"]
DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]


def generated(rng):
    n = int(rng.integers(8, 60))
    start = datetime.date(2020, 1, 1)
    makers = {
        "count": lambda: int(rng.integers(-50, 5000)),
        "amount": lambda: round(float(rng.normal(0, 5000)), 2),
        "tiny": lambda: float(rng.random() * 1e-7),
        "word": lambda: str(rng.choice(WORDS)),
        "code": lambda: f"0{rng.integers(5)}",
        "day": lambda: start + datetime.timedelta(int(rng.integers(2000))),
    }
    names = rng.permutation(list(makers))[: rng.integers(1, 7)].tolist()
    table = {
        k: [None if i > 3 and rng.random() < 0.15 else makers[k]() for i in range(n)] for k in names
    }
    return table | {"y": [["no", "yes", 3][i % 3] for i in rng.permutation(n)]}


def as_people_save_it(table, rng):
    delimiter, date_form = rng.choice(list(",;\t|")), rng.choice(DATE_FORMS)
    style = str(rng.choice([".,", ",.", ", ", ".'"]))
    marks = str.maketrans(".,", style)
    grouped, gap = rng.choice(["", ","]), rng.choice(["", "?"])

    def written(value):
        if isinstance(value, int | float):
            return format(value, grouped).translate(marks)
        return value.strftime(date_form) if isinstance(value, datetime.date) else value or gap

    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=delimiter,
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    writer.writerows([["Quarterly report"], []][: rng.integers(3)])
    writer.writerow(table)
    for row in zip(*table.values(), strict=True):
        writer.writerows([map(written, row), *[[""] * len(row)] * (rng.random() < 0.05)])
    writer.writerows([[], ["Source: our own records"]] * int(rng.integers(2)))
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    answers = {"decimal": style[0], "date_order": "mdy" if date_form[1] == "m" else "dmy"}
    return gzip.compress(content) if rng.random() < 0.2 else content, answers


def every_form(table, rng):
    """Each file, with what its owner would answer if asked about it."""
    rows = list(zip(*table.values(), strict=True))
    records = [dict(zip(table, row, strict=True)) for row in rows]
    yield workbook(Data=[list(table), *rows]), {}
    yield json.dumps(records, default=str, sort_keys=True), {}
    yield "\n".join(json.dumps(record, default=str) for record in records), {}
    for _ in range(4):
        yield as_people_save_it(table, rng)


def expected_of(table):
    def value(cell):
        if isinstance(cell, datetime.date):
            return (cell - datetime.date(1970, 1, 1)).total_seconds()
        return pytest.approx(cell, rel=1e-15, abs=0) if isinstance(cell, float) else cell

    return {name: [value(cell) for cell in cells] for name, cells in table.items()}


@pytest.mark.parametrize("seed", range(16))
def test_a_table_survives_every_format_or_the_reader_asks(seed):
    rng = np.random.default_rng(seed)
    table, schemas = generated(rng), []
    for content, answers in every_form(table, rng):
        found, told = None, {}
        while found is None:
            try:
                found = read(content, **told)
            except MctreeError as question:
                asked = question.errors[0].field
                told[asked] = answers.pop(asked)
        assert contents(found) == expected_of(table)
        built, _ = problem(found)
        schemas.append([(f.name, f.kind, f.categories, f.whole) for f in built.schema.features])
        assert (schemas[-1], built.schema.outcome.labels) == (schemas[0], (3, "no", "yes"))
        bound = Binder(built.schema).file(as_file(content), ReadOptions(**told), LIMITS)
        np.testing.assert_array_equal(bound.rows.values, built.train.values)
        names, rows = bound.echo()
        records = [dict(zip(names, row, strict=True)) for row in rows]
        again = Binder(built.schema).records(records, LIMITS).rows
        assert decoded(built.schema, again) == decoded(built.schema, built.train)


def read_and_use(content):
    """Whether the content could be trained on. If so, it means the same when it is predicted."""
    try:
        table = read(content)
        json.dumps(table.describe(), allow_nan=False, ensure_ascii=False).encode()
        built, _ = problem(table, target=table.names[-1], test_fraction=0.3)
    except MctreeError:
        return False
    assert not np.isinf(built.train.values).any()
    try:
        bound = Binder(built.schema).file(as_file(content), ReadOptions(), LIMITS)
    except MctreeError:  # a file to predict keeps, and so may refuse, a row that looks like a note
        assert ("skipped_rows", None) in warned(table.warnings)
        return True
    for trained, predicted in zip(built.train.values, bound.rows.values, strict=True):
        assert np.isin(trained[~np.isnan(trained)], predicted).all()
    return True


PIECES = [*',,,;\t\n\n\n\r"" 0123.-%e:/{}[]\0é', "2024-01-02", "1/2/2024", "Total", "NA", "1e999"]


def test_arbitrary_bytes_give_a_table_or_a_clear_error():
    used = []

    @seeded
    @given(st.binary() | st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
    def check(content):
        content = as_file(content).read()
        read_and_use(content)
        used.append(read_and_use(b"x,y\n1,a\n2,b\n" + content))
        with suppress(MctreeError):
            parse_json(content, LIMITS)

    check()
    assert 0.3 < np.mean(used) < 1


def test_arbitrary_records_give_a_table_or_a_clear_error():
    used = []
    values = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(PIECES)

    @seeded
    @given(st.lists(st.dictionaries(st.sampled_from(["x", " x", "", "z", "y"]), values)))
    def check(records):
        start = [{"x": 1, "z": 1, "": 1, "y": "a"}, {"x": 2, "y": "b"}]
        read_and_use(json.dumps(records))
        used.append(read_and_use(json.dumps(start + records)))

    check()
    assert 0.1 < np.mean(used) < 1


@pytest.mark.parametrize("seed", range(5))
def test_damaged_files_give_a_table_or_a_clear_error(seed):
    rng, used = np.random.default_rng(seed), []
    table = generated(rng)
    files = [content for content, _ in every_form(table, rng)]
    for content in (*files, parquet(**table | {"y": list(map(str, table["y"]))})):
        for _ in range(4):
            damaged = bytearray(as_file(content).read())
            for at in rng.integers(len(damaged), size=rng.integers(1, 4)):
                damaged[at] = rng.integers(256)
            used.append(read_and_use(bytes(damaged[: len(damaged) - rng.choice([0, 0, 9])])))
    assert 0 < sum(used) < len(used)


CELLS = ["1", "a", "", '"c"', ' "d,e"', '"f, ""g"""', '"h\ni"', '"j\r\n\r\nk"', '"\nl"']
ENDS = ["\n", "\n", "\r\n", "\r", "\n\n", ",\n"]


@seeded
@given(
    st.lists(
        st.tuples(st.lists(st.sampled_from(CELLS), max_size=2), st.sampled_from(ENDS)), max_size=8
    ),
    st.sampled_from([16, 23, 1 << 21]),
)
def test_rows_and_their_lines_are_those_of_the_csv_module(rows, chunk_bytes):
    content = "x,y,z\nm,n,o\n" + "".join(",".join(["p", *cells]) + end for cells, end in rows)
    reader = csv.reader(io.StringIO(content, newline=""), skipinitialspace=True)
    expected, line = [], 1
    for cells in reader:
        if cells and line > 1:
            expected.append((line, *[*cells, "", ""][:3]))
        line = reader.line_num + 1
    options = ReadOptions(delimiter=",", header_row=1, footer_rows=0)
    with mock.patch.object(text_module, "CHUNK_BYTES", chunk_bytes):
        sheet = read_sheet(as_file(content), options, SizeGuard(LIMITS))
    columns = [cells.row_texts().to_pylist() for cells in sheet.columns]
    assert list(zip(sheet.places.numbers, *columns, strict=True)) == expected


@pytest.mark.parametrize("chunk_bytes", [16, 23, 100])
def test_json_is_read_alike_however_it_is_cut(monkeypatch, chunk_bytes):
    records = [
        {"x": word + "\\", "n": -1.5e-3 * i, "y": i % 2 == 0} for i, word in enumerate(WORDS)
    ]
    whole = contents(read(records))
    monkeypatch.setattr(text_module, "CHUNK_BYTES", chunk_bytes)
    assert contents(read(json.dumps({"records": records}, ensure_ascii=False))) == whole
    assert contents(read("\n".join(map(json.dumps, records)))) == whole


@seeded
@given(st.lists(st.text("0123456789.,-+e %", max_size=7), min_size=1), st.sampled_from(".,"))
def test_numbers_parse_alike_in_bulk_and_one_by_one(texts, mark):
    expected = [parse_number(text, mark) for text in texts]
    np.testing.assert_array_equal(parse_numbers(pa.array(texts), mark), expected)


@seeded
@given(st.datetimes(), st.sampled_from("T "))
def test_dates_parse_alike_in_bulk_and_one_by_one(moment, separator):
    text = moment.isoformat(separator)
    assert not math.isnan(parse_date(text, None))
    assert parse_dates(pa.array([text]), None)[0] == parse_date(text, None)
