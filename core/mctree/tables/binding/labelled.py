"""A dataset's rows, with their labels, groups and weights, as a trained schema codes them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Invalid, Notice, suggest
from mctree.messages import notice, quote, quote_all
from mctree.model.arrays import Floats, Indexes
from mctree.model.explain.wording import counted
from mctree.model.schema import Feature, Label, Rows, Schema
from mctree.tables.binding.coding import FeatureCoder, Unseen
from mctree.tables.binding.columns import Source, code_columns, match_columns, no_column
from mctree.tables.columns.table import Table
from mctree.tables.sheet.sheet import Places
from mctree.tables.training.features import code_alone
from mctree.tables.training.groups import read_groups
from mctree.tables.training.labels import ClassFinder, unlabelled_rows
from mctree.tables.training.weights import read_weights
from mctree.tables.values.reading import GAP, Reading
from mctree.tables.values.spelling import fold
from mctree.tables.values.styles import NEARLY_ALL

_NOT_A_CLASS = -2


class ByColumn(NamedTuple):
    """Any column of a dataset, coded as a feature."""

    feature: Feature
    values: Floats
    unseen: tuple[Label, ...]


class Selection(NamedTuple):
    rows: Rows
    warnings: list[Notice]
    by: ByColumn | None


def select_rows(
    schema: Schema,
    coders: Mapping[int, FeatureCoder],
    table: Table,
    needed: Collection[str],
    rows: Indexes | None,
    by: str | None,
) -> Selection:
    features = [feature.name for feature in schema.features]
    known = {schema.target, *schema.other_columns, *features}
    found = match_columns(table.names, known)
    if absent := [name for name in needed if name not in found]:
        advice = suggest(absent[0], set(table.names) - known)
        raise Invalid(f"The dataset to test on has no column {quote_all(absent)}.{advice}")
    rows = np.arange(table.n_rows) if rows is None else rows
    labels, warnings = _labels(schema, table, found.get(schema.target), rows)
    if labels is None and schema.target in needed:
        raise Invalid(f"The dataset to test on has no labels in column {quote(schema.target)}.")
    if labels is not None:
        rows, labels = rows[labels >= 0], labels[labels >= 0]
    if lacking := [name for name in features if name not in found]:
        if len(lacking) == len(features):
            raise no_column(schema, "The dataset to test on", table.names)
        message = f"The dataset to test on has no column {quote_all(lacking)}: read as gaps."
        warnings.append(notice("absent_columns", message, lacking[0]))
    gap_words = [table.missing_values_of(index) for index in range(len(table.columns))]
    places = Places(numbers=rows + 1)
    source = Source(
        lambda i: table.load_cells(i).take(rows),
        len(rows),
        table.conventions,
        gap_words,
        places,
        {},
    )
    coded, strays, restyled = code_columns(schema, coders, source, found)
    for name, share, finding in strays:
        kind = schema.features[features.index(name)].kind
        if share > 1 - NEARLY_ALL and table.columns[found[name]].reading.kind != kind:
            advice = "Correct them, or upload it with missing_values."
            raise Invalid(f"{finding} in the dataset to test on. {advice}")
        message = f"{finding} in the dataset to test on. They were read as gaps."
        warnings.append(notice("stray_values", message, name))
    warnings += [warning for warning, _ in restyled.values()]
    groups = weights = by_column = None
    if schema.group_column is not None and schema.group_column in found:
        groups = read_groups(table, found[schema.group_column])[rows]
    if schema.weight_column is not None and schema.weight_column in found:
        weights = read_weights(table, found[schema.weight_column], rows)
    elif schema.weight_column is not None:
        message = (
            f"The dataset has no column {quote(schema.weight_column)}, so its rows weigh alike."
        )
        warnings.append(notice("unweighted_rows", message, schema.weight_column))
    if by is not None:
        index = found[by] if by in found else table.find(by, "by")
        scale = next((f for f in schema.features if f.ordered and found.get(f.name) == index), None)
        by_column = _by_column(table, index, rows, scale)
    return Selection(Rows(coded.values, labels, groups, coded.unseen, weights), warnings, by_column)


def _by_column(table: Table, index: int, rows: Indexes, scale: Feature | None) -> ByColumn:
    """A scale keeps the order that it was trained with."""
    if scale is None:
        feature, values, unseen, _ = code_alone(table, index, rows)
        return ByColumn(feature, values[rows], unseen)
    cells, new = table.load_cells(index).take(rows), Unseen()
    values = FeatureCoder(scale).categories(cells, table.missing_values_of(index), new)
    return ByColumn(scale, values, tuple(label for _, label in new.values()))


def _labels(
    schema: Schema, table: Table, index: int | None, rows: Indexes
) -> tuple[NDArray[np.int32] | None, list[Notice]]:
    """Each row's class, negative where it has none of the schema's; None if no row has a label."""
    if index is None:
        return None, []
    target, classes = schema.target, schema.classes
    reading = Reading.from_json(schema.reading.get("target", {"kind": "categorical"}))
    finder, gap_words = ClassFinder(classes, reading), table.missing_values_of(index)
    cells = table.load_cells(index).take(rows).distinct()
    texts = cells.texts.to_pylist()
    found = [GAP if fold(text) in gap_words else finder.find(text) for text in texts]
    labels = cells.spread(np.array([_NOT_A_CLASS if c is None else c for c in found], np.int32))
    warnings = unlabelled_rows(target, rows[labels == GAP], " to test on")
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
    return (labels, warnings) if n_known else (None, [])
