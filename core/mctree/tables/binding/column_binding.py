"""Binding whole columns, of a file or a dataset, to a schema's features and classes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Invalid, Notice
from mctree.model.schema import Rows, Schema
from mctree.tables.binding.coding import FeatureCoder, Unseen, unseen_spellings
from mctree.tables.columns.inference import NOUNS, strays_of
from mctree.tables.columns.table import Table
from mctree.tables.messages import counted, notice, quote, quote_all
from mctree.tables.sheet.cells import Cells
from mctree.tables.sheet.sheet import Places
from mctree.tables.training.labels import ClassFinder, unlabelled_rows
from mctree.tables.values.reading import GAP, Reading
from mctree.tables.values.spelling import fold
from mctree.tables.values.styles import Conventions, survey_column

_NOT_A_CLASS = -2


class Source(NamedTuple):
    """The columns of a sheet or a table, and what it says of how to read them."""

    load_cells: Callable[[int], Cells]
    n_rows: int
    conventions: Conventions
    missing_values: Sequence[str]
    places: Places


class Strays(NamedTuple):
    """Cells that are not of their feature's kind, and that were coded as gaps."""

    column: str
    share: float
    finding: str


def match_columns(names: Sequence[str], known: Collection[str]) -> dict[str, int]:
    """Each known name's column: of that very name, or else of it in another case."""
    found = {name: index for index, name in enumerate(names) if name in known}
    wanted: dict[str, list[str]] = defaultdict(list)
    for name in set(known) - found.keys():
        wanted[fold(name)].append(name)
    for index, name in enumerate(names):
        if name not in known and len(wanted[fold(name)]) == 1:
            found.setdefault(wanted[fold(name)][0], index)
    return found


def code_columns(
    schema: Schema, coders: Sequence[FeatureCoder], source: Source, found: Mapping[str, int]
) -> tuple[Rows, list[Strays]]:
    values = np.full((len(coders), source.n_rows), np.nan)
    unseen: dict[int, Unseen] = defaultdict(dict)
    strays = []
    for index, coder in enumerate(coders):
        name, kind = coder.feature.name, coder.feature.kind
        if name not in found:
            continue
        cells = source.load_cells(found[name])
        if kind == "categorical":
            values[index] = coder.categories(cells, source.missing_values, unseen[index])
            continue
        measured = coder.measure(
            cells,
            source.missing_values,
            survey_column(cells, kind),
            source.conventions,
            schema.reading.get("delimiter"),
        )
        values[index] = cells.spread(measured.values)
        if n_strays := int(cells.spread(measured.unreadable).sum()):
            share = n_strays / (n_strays + int(np.count_nonzero(~np.isnan(values[index]))))
            examples = strays_of(cells, measured.unreadable, source.places)
            finding = f"Column {quote(name)} held {NOUNS[kind]}s in training, but has {examples}"
            strays.append(Strays(name, share, finding))
    return Rows(values, unseen=unseen_spellings(unseen)), strays


def code_labels(schema: Schema, table: Table, index: int) -> tuple[NDArray[np.int32], list[Notice]]:
    """Each row's class, or a negative number where it has none of the schema's."""
    target, classes = schema.target, schema.classes
    reading = Reading.from_json(schema.reading.get("target", {"kind": "categorical"}))
    finder = ClassFinder(classes, reading)
    cells = table.load_cells(index).distinct()
    texts = cells.texts.to_pylist()
    found = [GAP if fold(text) in table.missing_values else finder.find(text) for text in texts]
    labels = cells.spread(np.array([_NOT_A_CLASS if c is None else c for c in found], np.int32))
    warnings = unlabelled_rows(target, np.flatnonzero(labels == GAP), " to test on")
    n_foreign, n_known = int((labels == _NOT_A_CLASS).sum()), int((labels >= 0).sum())
    if n_foreign:
        foreign = [text for text, code in zip(texts, found, strict=True) if code is None]
        finding = (
            f"Column {quote(target)} has {quote_all(foreign)} in {counted(n_foreign, 'row')} "
            f"to test on, but the classes are {quote_all(classes)}."
        )
        if n_foreign >= n_known:
            raise Invalid(f"{finding} Spell the labels as in training.")
        message = f"{finding} No tree can get those right, and the figures leave them out."
        warnings.append(notice("unknown_classes", message, target))
    if not n_known:
        raise Invalid(f"The dataset to test on has no labels in column {quote(target)}.")
    return labels, warnings
