"""A typed Arrow column, of a Parquet file, a frame or a statistical package, as cells."""

import json
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mctree.errors import Invalid
from mctree.messages import LARGEST_EXACT_INTEGER, quote
from mctree.tables.sheet.cells import BOOLEAN, INTEGER, Cells

_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]


def cells_of_arrow(field: pa.Field, column: pa.ChunkedArray) -> Cells:
    """A dictionary becomes cells whose entries keep its order."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        whole = column.unify_dictionaries().combine_chunks()
        values = pa.chunked_array([whole.dictionary, pa.nulls(1, kind.value_type)])
        entries = cells_of_arrow(field, values).distinct()
        indices = whole.indices.cast(pa.int32()).fill_null(len(values) - 1).to_numpy()
        cells = Cells(entries.entries, entries.tags, entries.entry_of(indices)).only_used()
        if kind.ordered:
            texts = entries.texts_of(entries.entry_of(np.arange(len(values) - 1)))
            return replace(cells, declared="categorical", levels=tuple(texts))
        return replace(cells, declared="categorical")
    column = _without_extension(field, column)
    refuse_nested(pa.field(field.name, kind := column.type))
    if pa.types.is_boolean(kind):
        return Cells.of_texts(column.cast(pa.string()), BOOLEAN)
    if pa.types.is_decimal(kind):
        texts = pc.replace_substring_regex(column.cast(pa.string()), r"\.0*$|^(0)E-\d+$", r"\1")
        if not pc.any(pc.match_substring_regex(texts, "[.E]")).as_py():
            return Cells.of_texts(texts, INTEGER)
        column = texts.cast(pa.float64())
    elif pa.types.is_duration(kind):
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        column = pc.divide(ticks, _PER_SECOND[kind.unit])
    elif pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp("us", kind.tz), safe=False)
        column = _with_offsets(column) if kind.tz else column
    elif pa.types.is_integer(kind):
        numbers = column.to_numpy()
        if np.nanmax(np.abs(numbers.astype(float)), initial=0) >= LARGEST_EXACT_INTEGER:
            return Cells.of_texts(column.cast(pa.string()), INTEGER)
        return Cells.of_numbers(numbers, INTEGER)
    if pa.types.is_floating(column.type):
        return Cells.of_numbers(column.to_numpy())
    try:
        return Cells.of_texts(column.cast(pa.string()))
    except pa.ArrowInvalid:  # bytes that are not text
        return Cells.of_texts(_each(column, bytes.hex))


def refuse_nested(field: pa.Field) -> None:
    if pa.types.is_nested(field.type) and b"pandas.interval" not in (field.metadata or {}).values():
        raise Invalid(f"Column {quote(field.name)} holds lists or structures. Flatten or drop it.")


def as_printed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """So that a single-precision 0.1 is the 0.1 of a CSV file."""
    is_single = pa.types.is_float32(column.type)
    return column.cast(pa.string()).cast(pa.float64()) if is_single else column


def _with_offsets(moments: pa.ChunkedArray) -> pa.ChunkedArray:
    """As text in their own zone, which a later time without one then shares."""
    utc, minutes = moments.cast(pa.timestamp("us")), np.zeros(len(moments), np.int64)
    with suppress(pa.ArrowInvalid):  # the system does not know the zone
        # Before 1900 zones were not in whole minutes, and the last day of 9999 has no later one.
        usual = pc.is_in(pc.year(utc), pa.array(range(1900, 9999)))
        ahead = pc.if_else(usual, pc.minutes_between(utc, pc.local_timestamp(moments)), 0)
        minutes = ahead.fill_null(0).to_numpy()
    distinct, which = np.unique(minutes, return_inverse=True)
    ends = pa.array([f"{'+-'[m < 0]}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in distinct.tolist()])
    local = pc.add(utc, pa.array((minutes * 60).astype("m8[s]"))).cast(pa.string())
    return pc.binary_join_element_wise(local, ends.cast(pa.string()).take(which), "")


def _without_extension(field: pa.Field, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow knows pandas's types only where pandas has been imported. Else the field names them."""
    metadata = field.metadata or {}
    name = metadata.get(b"ARROW:extension:name", b"").decode()
    about = metadata.get(b"ARROW:extension:metadata", b"{}")
    if isinstance(kind := column.type, pa.BaseExtensionType):
        name = kind.extension_name
        about = kind.__arrow_ext_serialize__() if name.startswith("pandas.") else about
        column = pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
    if name == "arrow.uuid":
        return _each(column, lambda value: str(uuid.UUID(bytes=value)))
    if name == "pandas.period":
        return _period_starts(field.name, column, json.loads(about)["freq"])
    if name == "pandas.interval":
        ends = {"left": "[)", "right": "(]", "both": "[]"}.get(json.loads(about)["closed"], "()")
        return _each(column, lambda value: f"{ends[0]}{value['left']}, {value['right']}{ends[1]}")
    return column


def _period_starts(name: str, column: pa.ChunkedArray, frequency: str) -> pa.ChunkedArray:
    """pandas counts periods from the one that ends in, or holds, the start of 1970."""
    unit, _, end = frequency.lstrip("0123456789").partition("-")
    counts = column.fill_null(0).to_numpy()
    if end in _MONTHS:
        starts = (counts * (3 if unit == "Q" else 12) + _MONTHS.index(end) - 11).astype("M8[M]")
    elif end in _WEEKDAYS:
        starts = (counts * 7 + _WEEKDAYS.index(end) - 10).astype("M8[D]")
    elif unit in _PERIOD_UNITS:
        starts = counts.astype(f"M8[{_PERIOD_UNITS[unit]}]")
    else:
        raise Invalid(f"Column {quote(name)} holds periods of {quote(frequency)}. Make them dates.")
    return pa.chunked_array([pa.array(starts.astype("M8[us]"), mask=column.is_null().to_numpy())])


def _each(column: pa.ChunkedArray, spell: Callable[[Any], str]) -> pa.ChunkedArray:
    texts = [None if value is None else spell(value) for value in column.to_pylist()]
    return pa.chunked_array([texts], pa.string())
