"""The files of SPSS, Stata and SAS. The gaps that they declare are read as gaps."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from mctree.errors import Malformed
from mctree.tables.formats.arrow import as_printed
from mctree.tables.formats.clocks import timed
from mctree.tables.formats.isolation import Allowance
from mctree.tables.formats.text import CHUNK_BYTES, chunks_of
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import INTEGER, REAL, TEXT, Cells, spell
from mctree.tables.sheet.sheet import Sheet, name_columns
from mctree.tables.values.numbers import parse_number

# The parser makes an object of every cell, so it is asked for some rows at a time. It may have to
# pass over all the earlier ones again, so it is asked only a few times.
_BATCH_CELLS, _MOST_BATCHES = 2_000_000, 10
_UNCOUNTED_BYTES = 100_000  # it reserves a long list for each column, if a file gives no count
_TYPES = {"string": pa.string(), "float": pa.float32()}
_XPORT_LINE = 80
_XPORT_ROWS = re.compile(rb"HEADER RECORD\*{7}OBS(?:V8|  )   HEADER RECORD!{7}(.{15}).{17}", re.S)


def read_statistical(
    form: str, file: BinaryIO, options: ReadOptions, guard: Allowance, known: Collection[str]
) -> Sheet:
    """`form` is pyreadstat's name for the format."""
    _, about = _load(form, file, options, metadataonly=True)
    if not all(about.column_names):  # which none of these programs allows
        raise Malformed("The SPSS, Stata or SAS file is damaged: a column has no name.")
    row_bytes, width = max(1, sum(about.variable_storage_width.values())), about.number_columns
    # A file that gives no count of its rows has about as many as fit it.
    n_rows = about.number_rows or file.seek(0, 2) // row_bytes
    guard.check(n_rows, width, with_titles=not about.number_rows)
    guard.expect(n_rows * row_bytes)
    guard.grant(0 if about.number_rows else width * _UNCOUNTED_BYTES)
    parts: dict[str, list[pa.Array]] = {name: [] for name in about.column_names}
    n_read, step = 0, max(_BATCH_CELLS // width, n_rows // _MOST_BATCHES) + 1
    while n_read % step == 0 and n_read < (about.number_rows or math.inf):
        batch, _ = _load(form, file, options, row_offset=n_read, row_limit=step)
        for name, part in parts.items():
            kind = _TYPES.get(about.readstat_variable_types[name], pa.float64())
            part.append(pa.array(batch.pop(name), kind))
        if not len(part[-1]):
            break
        n_read += len(part[-1])
        guard.check(n_read, width)
        guard.expect(n_read * row_bytes)
    if n_read < (about.number_rows or 0) or _is_cut_short(form, file, n_read, row_bytes):
        raise Malformed("The SPSS, Stata or SAS file is cut short. Send it again.")
    names, warnings = name_columns(list(parts), options)
    columns = [
        _cells(form, name, pa.chunked_array(parts.pop(name)), about, options.kinds.get(known_as))
        for name, known_as in zip(list(parts), names, strict=True)
    ]
    return Sheet(names, columns, warnings=warnings)


def _load(form: str, file: BinaryIO, options: ReadOptions, **how: Any) -> tuple[Any, Any]:
    import pyreadstat  # slow to load

    file.seek(0)
    how |= {"output_format": "dict", "disable_datetime_conversion": True}
    try:
        data, about = getattr(pyreadstat, f"read_{form}")(file, encoding=options.encoding, **how)
    except (pyreadstat.ReadstatError, UnicodeError) as error:
        raise Malformed(
            f"The SPSS, Stata or SAS file cannot be read ({str(error)[:100]}). It may be damaged "
            "or cut short. Save it again, or set encoding."
        ) from None
    return data, about


def _is_cut_short(form: str, file: BinaryIO, n_rows: int, row_bytes: int) -> bool:
    """Where the parser would stop at the cut without a word."""
    head, size = next(chunks_of(file, CHUNK_BYTES)), file.seek(0, 2)
    if form == "xport" and (header := _XPORT_ROWS.search(head)):
        file.seek(header.end() + n_rows * row_bytes)
        has_rest = bool(file.read(row_bytes).strip(b" \0"))
        return bool(size % _XPORT_LINE) or has_rest or n_rows < int(header[1].strip() or 0)
    file.seek(max(0, size - _XPORT_LINE))
    return head.startswith(b"<stata_dta>") and b"</stata_dta>" not in file.read()


def _cells(form: str, name: str, column: pa.ChunkedArray, about: Any, told: str | None) -> Cells:
    stored_as = about.readstat_variable_types[name]
    if stored_as == "string":
        cells = Cells.of_texts(column)
    else:
        cells = Cells.of_numbers(
            as_printed(column).to_numpy(), INTEGER if "int" in stored_as else REAL
        )
        if (times := timed(form, about.original_variable_types[name], cells)) is not None:
            return times.as_codes() if told == "numeric" else times
    labels = about.variable_value_labels.get(name, {})
    # A lettered gap, such as .a, may have a label too.
    labels = {c: text for c, text in labels.items() if isinstance(c, str) != cells.is_numbers}
    if not labels:
        return cells
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    values, measure = encoded.dictionary.to_pylist(), about.variable_measure.get(name)
    present = set(values) - {None, ""}
    codes = sorted(present | labels.keys())
    texts = {code: labels.get(code) or spell(code)[0] for code in codes}
    tags = np.full(len(values), TEXT, np.uint8)
    entries = pa.array([texts.get(value, "") for value in values], pa.string())
    words = Cells(entries, tags, encoded.indices.to_numpy())
    # A measurement may label a value or two, and a scale only its ends.
    are_words = present <= labels.keys() or (measure == "nominal" and present & labels.keys())
    if told == "categorical" or (told is None and present and are_words):
        low, high = min(present or codes), max(present or codes)
        used = [texts[code] for code in codes if low <= code <= high]
        words = replace(words, declared="categorical", levels=tuple(used) * (measure == "ordinal"))
    if not any(math.isnan(parse_number(text, ".", "")) for text in labels.values()):
        return words  # they are the amounts that the codes stand for
    both = cells.with_words(words, tuple(labels.values()))
    return both.as_words() if words.declared else both
