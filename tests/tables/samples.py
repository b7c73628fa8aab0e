"""Short ways to read a table and see what became of it."""

import csv
import datetime
import io
import json
import math
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import xlwt

from mctree.limits import Limits
from mctree.options import JobOptions
from mctree.problems import build_problem
from mctree.tables import Binder, ReadOptions, Table, read_file, read_records
from mctree.tables.training.labelled import select_rows

LIMITS = Limits()
HEADER = "age,ward,y\n"
BODY = "31,east,a\n45,west,b\n52,east,a\n60,west,b\n"
CLEAN = {"age": [31, 45, 52, 60], "ward": ["east", "west"] * 2, "y": ["a", "b"] * 2}
INCOMES = [f"{n},300" for n in range(20, 80, 2)]
MONTH_FIRST = [f"0{n % 9 + 1}/{n + 1:02}/2024" for n in range(28)]


def read(content, limits=LIMITS, **overrides):
    """Read text, bytes or records, and pass the table through its stored form."""
    options = ReadOptions.parse(overrides)
    if isinstance(content, list):
        table = read_records(content, options, limits)
    else:
        table = read_file(as_file(content), options, limits)
    packed = [table.pack_column(index) for index in range(len(table.columns))]
    return Table.restore(
        json.loads(json.dumps(table.header(), allow_nan=False)), packed.__getitem__
    )


def as_file(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def job(**options):
    return JobOptions.parse({"target": "y", "test_fraction": 0, **options})


def problem(table, test_table=None, **options):
    return build_problem(table, job(**options), LIMITS, test_table)


def labelled_rows(schema, table):
    return select_rows(schema, table, [schema.target])[:2]


def with_labels(cells, delimiter=",", name="x"):
    """A CSV file of one column of `cells`, and labels."""
    quoted = ('"' + str(cell).replace('"', '""') + '"' for cell in cells)
    rows = (f"{cell}{delimiter}{'ab'[index % 2]}\n" for index, cell in enumerate(quoted))
    return f"{name}{delimiter}y\n" + "".join(rows)


def decoded(schema, rows):
    """Each feature's values: numbers, categories, or None for a gap."""
    columns = {}
    for index, feature in enumerate(schema.features):
        names = feature.categories + rows.unseen.get(index, ())
        columns[feature.name] = [
            None if math.isnan(v) else names[int(v)] if feature.kind == "categorical" else v
            for v in rows.values[index].tolist()
        ]
    return columns


def contents(table, **options):
    built, _ = problem(table, **options)
    labels = [built.schema.outcome.labels[label] for label in built.train.labels]
    return {**decoded(built.schema, built.train), "y": labels}


def column(cells, delimiter=",", **overrides):
    return contents(read(with_labels(cells, delimiter), **overrides))["x"]


def kinds(table):
    return {about["name"]: about["kind"] for about in table.describe()}


def warned(warnings):
    return {(warning["code"], warning.get("column")): warning["message"] for warning in warnings}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def parquet(**columns):
    saved = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), saved)
    return saved.getvalue()


def saved_by(write, *arguments, **options):
    """The bytes that `write(path)` saves."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        write(*arguments, str(path), **options)
        return path.read_bytes()


def statistical(form, columns, **options):
    return saved_by(getattr(pyreadstat, f"write_{form}"), pd.DataFrame(columns), **options)


def xls(rows, merged=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            if value is not None:
                sheet.write(row, column, value, xlwt.easyxf(num_format_str=_format_of(value)))
    sheet.merged_ranges.extend(merged)
    return saved_by(book.save)


def _format_of(value):
    return "yyyy-mm-dd" if isinstance(value, datetime.date) else "General"


def ods(frame, **options):
    saved = io.BytesIO()
    frame.to_excel(saved, engine="odf", **{"index": False, **options})
    return saved.getvalue()


def seconds(*moment):
    return datetime.datetime(*moment, tzinfo=datetime.UTC).timestamp()


def table_of(delimiter=",", **columns):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def schema_of(cells, delimiter=",", **overrides):
    return problem(read(with_labels(cells, delimiter), **overrides))[0].schema


def of_file(schema, content, *, strict=False, **overrides):
    return Binder(schema).file(
        as_file(content), ReadOptions.parse(overrides), LIMITS, strict=strict
    )


def codes(warnings):
    return [warning["code"] for warning in warnings]
