"""Predictions as a CSV file that is safe to open in a spreadsheet."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mctree.model.explain.reasons import REASON_NAMES
from mctree.model.outcomes.answers import Output
from mctree.model.predictor import Predictor, Sentences
from mctree.model.rows import Label, label_key
from mctree.model.schema import Schema
from mctree.tables.binding.binder import Bound
from mctree.tables.sheet.cells import as_list, matching
from mctree.tables.sheet.sheet import Sheet

_FORMULA = r"^([\t\r]|[\s\v\x1c-\x1f\x85\p{Z}]*[-=+@＝＋－＠])"
_HARMLESS = r"^\s*[-+][$€£]?[0-9., ]*([0-9][eE][-+]?[0-9]+)?[%€]?$"
_CELLS_A_BATCH = 200_000


def csv_answer(
    bound: Bound,
    predictor: Predictor,
    schema: Schema,
    *,
    tree_id: str,
    model: Mapping[str, Any] | None,
    decision_ids: Iterable[str] | None = None,
    **options: Any,
) -> Iterator[bytes]:
    """The answer in pieces. `options` are those of `Predictor.sentences`, and refuse at once."""
    pieces = predictor.sentences(bound.rows, **options)
    source = [tree_id, *((model["name"], str(model["version"])) if model else ("", ""))]
    reasons_for = options.get("reasons_for")
    return _written(bound, pieces, predictor, reasons_for, schema, source, decision_ids)


def _written(
    bound: Bound,
    pieces: Iterable[Sentences],
    predictor: Predictor,
    reasons_for: Label | None,
    schema: Schema,
    source: Sequence[str],
    decision_ids: Iterable[str] | None,
) -> Iterator[bytes]:
    names, inputs = _inputs(bound)
    outputs, row_outputs = predictor.answers.outputs, predictor.answers.row_outputs
    by_row = predictor.by_row(bound.rows)
    added = [*(name for output in outputs for name in _names(output)), *row_outputs]
    added += ["explanation", "leaf_id"]
    added += ["tree_id", "model", "model_version", "warnings", *REASON_NAMES]
    ends: Iterator[str] = itertools.repeat("\r\n")
    if decision_ids is not None:
        added.append("decision_id")
        ends = (f",{decision_id}\r\n" for decision_id in decision_ids)

    @cache
    def of_leaf(leaf_id: int) -> list[str]:
        """The cells before the explanation, between it and the warnings, and after those."""
        first = [cell for output in outputs for cell in _cells(output, leaf_id)]
        codes = predictor.reason_codes(leaf_id, reasons_for)
        reasons = [*codes, *[""] * len(REASON_NAMES)][: len(REASON_NAMES)]
        return _lines([first, [str(leaf_id), *source], reasons])

    lines, start = [*_lines([names + [_unused(name, names) for name in added]]), "\r\n"], 0
    for leaf_ids, texts, found in pieces:
        warnings = [""] * len(leaf_ids)
        for row in range(len(leaf_ids)) if bound.warnings else found:
            both = (*bound.warnings.get(start + row, ()), *found.get(row, ()))
            warnings[row] = " ".join(dict.fromkeys(warning["message"] for warning in both))
        own = as_list(_as_cells(pa.array(texts + warnings, pa.string())))
        for name in reversed(row_outputs):
            numbers = by_row.get(name, [])[start : start + len(texts)] or [None] * len(texts)
            for row, number in enumerate(numbers):
                own[row] = f"{'' if number is None else number},{own[row]}"
        rows = zip(map(of_leaf, leaf_ids), own, own[len(texts) :], inputs, ends, strict=False)
        lines += [
            f"{given},{a},{text},{b},{warned},{c}{end}"
            for (a, b, c), text, warned, given, end in rows
        ]
        piece = "".join(lines)
        # Excel takes a file without a byte-order mark for the local code page.
        is_last = start + len(leaf_ids) == len(bound.rows)
        is_marked = not start and not (piece.isascii() and (is_last or _is_ascii(bound, schema)))
        yield piece.encode("utf-8-sig" if is_marked else "utf-8")
        lines, start = [], start + len(leaf_ids)
    yield "".join(lines).encode()  # the names, if there were no rows


def _names(output: Output) -> list[str]:
    return [f"{output.part_name}_{label_key(part)}" for part in output.parts] or [output.name]


def _cells(output: Output, leaf_id: int) -> list[str]:
    if (given := output.by_node[leaf_id]) is None:
        return [""]
    return [repr(float(number)) for number in given] if output.parts else [label_key(given)]


def _inputs(bound: Bound) -> tuple[list[str], Iterator[str]]:
    """The input's column names, and its rows as lines."""
    if not isinstance(sheet := bound.source, Sheet):
        names, rows = bound.echo()
        size = _CELLS_A_BATCH // (len(names) + 1) + 1
        batches = iter(lambda: list(itertools.islice(rows, size)), [])
        return names, itertools.chain.from_iterable(map(_lines, batches))
    # Each distinct cell is made safe once.
    columns = [(_as_cells(cells.texts), cells.entry_of) for cells in sheet.columns]
    parts = np.array_split(
        np.arange(sheet.n_rows), sheet.n_rows * len(columns) // _CELLS_A_BATCH + 1
    )
    taken = ([texts.take(entry_of(part)) for texts, entry_of in columns] for part in parts)
    lines = (as_list(pc.binary_join_element_wise(*cells, ",")) for cells in taken)
    return sheet.names, itertools.chain.from_iterable(lines)


def _lines(rows: Sequence[Sequence[str]]) -> list[str]:
    given = pa.array(rows, pa.list_(pa.string()))
    distinct = given.values.dictionary_encode()
    cells = _as_cells(distinct.dictionary).take(distinct.indices)
    return as_list(pc.binary_join(pa.ListArray.from_arrays(given.offsets, cells), ","))


def _as_cells(texts: pa.Array) -> pa.Array:
    if (signed := matching(texts, _FORMULA)).any():
        harmful = signed & ~matching(texts, _HARMLESS)
        texts = pc.if_else(harmful, pc.binary_join_element_wise("'", texts, ""), texts)
    if (special := matching(texts, '[",\r\n]')).any():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(special, quoted, texts)
    return texts


def _is_ascii(bound: Bound, schema: Schema) -> bool:
    """Whether all that later pieces can quote is."""
    if isinstance(bound.source, Sheet):
        columns = (cells.entries for cells in bound.source.columns if not cells.is_numbers)
        given = (pc.all(pc.string_is_ascii(texts)).as_py() for texts in columns)
    else:
        given = (str(record).isascii() for record in bound.source)
    return str(schema).isascii() and all(given)


def _unused(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name = f"predicted_{name}"
    return name
