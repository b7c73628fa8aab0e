"""A small table that says what each column is called, and how it may be used."""

import io
import math
from typing import TYPE_CHECKING, BinaryIO

from mctree.errors import Invalid, MctreeError, suggest
from mctree.messages import listed as in_words
from mctree.messages import quote
from mctree_service.commands.client import Failure, Json
from mctree_service.commands.flags import listed

if TYPE_CHECKING:
    from mctree.tables.sheet.sheet import Sheet

_MOST_BYTES = 2**20
_SYNONYMS = {"name": "column", "feature": "column", "direction": "monotone"}


def read_columns(file: BinaryIO, decimal: str | None) -> dict[str, Json]:
    """The job option `features`. An empty cell says nothing."""
    try:
        return _features(_sheet(file), decimal)
    except MctreeError as error:
        raise Failure(f"The file of --columns cannot be used. {error.detail}") from None


def _sheet(file: BinaryIO) -> "Sheet":
    from mctree.limits import Limits
    from mctree.tables import ReadOptions
    from mctree.tables.formats.files import read_sheet
    from mctree.tables.sheet.sheet import SizeGuard

    content = file.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise Invalid("It is over 1 MiB. It needs only a row for each column of the table.")
    # Most cells may be empty, so no row is taken for a title or a note.
    layout = ReadOptions(header_row=1, skip_rows=0, footer_rows=0)
    return read_sheet(io.BytesIO(content), layout, SizeGuard(Limits()), getattr(file, "name", None))


def _features(sheet: "Sheet", decimal: str | None) -> dict[str, Json]:
    from mctree.options import FeatureOptions

    fields = _fields(sheet.names, ["column", *FeatureOptions.model_fields])
    costs = _numbers(sheet, fields.index("cost"), decimal) if "cost" in fields else []
    features: dict[str, Json] = {}
    texts = (cells.row_texts().to_pylist() for cells in sheet.columns)
    for row, cells in enumerate(zip(*texts, strict=True)):
        about: Json = {
            f: cell.strip() for f, cell in zip(fields, cells, strict=True) if cell.strip()
        }
        place = sheet.places.name(row).capitalize()
        if (column := about.pop("column", None)) is None:
            raise Invalid(f"{place} names no column.")
        if column in features:
            raise Invalid(f"{place} names {quote(column)} again.")
        if "levels" in about:
            about["levels"] = listed(about["levels"])
        if "monotone" in about:
            about["monotone"] = about["monotone"].lower()
        if "cost" in about and not math.isnan(costs[row]):
            about["cost"] = costs[row]
        try:
            features[column] = FeatureOptions.parse(about).model_dump(exclude_unset=True)
        except Invalid as error:
            raise Invalid(f"{place}, of {quote(column)}: {error.detail}") from None
    return {column: about for column, about in features.items() if about}


def _fields(headings: list[str], known: list[str]) -> list[str]:
    spelled = ("_".join(heading.lower().split()) for heading in headings)
    fields = [_SYNONYMS.get(name, name) for name in spelled]
    for heading, field in zip(headings, fields, strict=True):
        if field not in known:
            advice = suggest(field, known) or f" The headings can be {in_words(known, 'and')}."
            raise Invalid(f"The heading {quote(heading)} is unknown.{advice}")
        if fields.count(field) > 1:
            raise Invalid(f"Two headings mean {field}.")
    if "column" not in fields:
        raise Invalid("It needs the heading column, over the names of the table's columns.")
    return fields


def _numbers(sheet: "Sheet", place: int, decimal: str | None) -> list[float]:
    """As a table's numbers are read, so 1,5 is one and a half. What is no number is NaN."""
    from dataclasses import replace

    from mctree.tables import ReadOptions
    from mctree.tables.columns.inference import infer_table

    cells = sheet.columns[place]
    options = ReadOptions.parse({"decimal": decimal, "kinds": {"cost": "numeric"}})
    table = infer_table(replace(sheet, names=["cost"], columns=[cells]), options)
    return list(map(table.columns[0].reading.parse, cells.row_texts().to_pylist()))
