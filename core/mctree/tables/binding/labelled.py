"""A dataset's rows, with their labels, groups and weights, as a trained schema codes them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Invalid, Notice, suggest
from mctree.messages import counted, notice, quote, quote_all, refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.rows import Label, Rows
from mctree.model.schema import Feature, Schema
from mctree.tables.binding.coding import FeatureCoder, Unseen
from mctree.tables.binding.columns import Source, code_columns, match_columns, no_column
from mctree.tables.columns.table import Table
from mctree.tables.sheet.sheet import Places
from mctree.tables.training.cases import cases_of
from mctree.tables.training.features import code_alone
from mctree.tables.training.groups import linked_groups
from mctree.tables.training.labels import ClassFinder, unlabelled_rows
from mctree.tables.training.weights import read_weights
from mctree.tables.values.reading import GAP, Reading
from mctree.tables.values.spelling import fold
from mctree.tables.values.styles import NEARLY_ALL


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
    """`rows` lists a row once for each case of it. By default they are all of the table's."""
    features = [feature.name for feature in schema.features]
    found = find_columns(schema, table)
    if absent := [name for name in needed if name not in found]:
        advice = suggest(absent[0], set(table.names) - set(found))
        raise Invalid(f"The dataset to test on has no column {quote_all(absent)}.{advice}")
    rows = all_cases(schema, table) if rows is None else rows
    is_for_job = schema.target in needed  # whose trees count only their own classes
    labels, warnings = _labels(schema, table, found.get(schema.target), rows, is_for_job)
    if is_for_job:
        if labels is None:
            raise Invalid(f"The dataset to test on has no labels in column {quote(schema.target)}.")
        warnings += unlabelled_rows(schema.target, rows[labels == GAP], " to test on")
        has_class = (labels != GAP) & (labels < schema.outcome.n_labels)
        rows, labels = rows[has_class], labels[has_class]
    elif labels is not None and (n_open := int((labels == GAP).sum())):
        message = (
            f"Column {quote(schema.target)} is empty in {counted(n_open, 'row')}. Such rows count "
            "in drift and selection rates, but not in the metrics."
        )
        warnings.append(notice("unlabelled_rows", message, schema.target))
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
        zones=[c.reading.offsets if any(c.reading.offsets) else () for c in table.columns],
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
    weights = by_column = None
    groups = linked_groups(schema, table, found, rows, None if labels is None else labels - GAP)
    if schema.weight_column is not None and schema.weight_column in found:
        weights = read_weights(table, found[schema.weight_column], rows)
    elif schema.weight_column is not None:
        message = (
            f"The dataset has no column {quote(schema.weight_column)}, so its rows weigh alike."
        )
        warnings.append(notice("unweighted_rows", message, schema.weight_column))
    if by is not None:
        index = found[by] if by in found else table.find(by, "by")
        _refuse_identifier(schema, table, index, found)
        scale = next((f for f in schema.features if f.ordered and found.get(f.name) == index), None)
        by_column = _by_column(table, index, rows, scale)
    selected = Rows(coded.values, labels, groups, coded.unseen, weights)
    return Selection(selected, warnings, by_column)


def all_cases(schema: Schema, table: Table) -> Indexes:
    """Each row as often as its count says, without those of weight 0."""
    found = find_columns(schema, table)
    return cases_of(
        table, found.get(schema.count_column or ""), found.get(schema.weight_column or "")
    )


def find_columns(schema: Schema, table: Table) -> dict[str, int]:
    """Where the table has the columns of the one that was trained on."""
    features = (feature.name for feature in schema.features)
    return match_columns(table.names, {schema.target, *schema.other_columns, *features})


def _refuse_identifier(schema: Schema, table: Table, index: int, found: Mapping[str, int]) -> None:
    column = table.columns[index]
    is_feature = any(found.get(feature.name) == index for feature in schema.features)
    names_people = column.may_group or (column.left_out is not None and column.n_distinct > 0)
    if found.get(schema.group_column or "") == index or (names_people and not is_feature):
        raise refused(
            "by",
            f"Column {quote(column.name)} tells people or cases apart, so its groups would "
            "disclose their outcomes. Name a column whose values many share, such as a region.",
        )


def _by_column(table: Table, index: int, rows: Indexes, scale: Feature | None) -> ByColumn:
    """A scale keeps the order that it was trained with."""
    if scale is None:
        feature, values, unseen, _ = code_alone(table, index, rows)
        return ByColumn(feature, values[rows], unseen)
    cells, new = table.load_cells(index).take(rows), Unseen()
    values = FeatureCoder(scale).categories(cells, table.missing_values_of(index), new)
    return ByColumn(scale, values, tuple(label for _, label in new.values()))


def _labels(
    schema: Schema, table: Table, index: int | None, rows: Indexes, is_for_job: bool
) -> tuple[NDArray[np.int32] | None, list[Notice]]:
    """Each row's class, GAP, or the number of classes for any other label. None if all are gaps."""
    if index is None:
        return None, []
    target, classes = schema.target, classes_of(schema).labels
    reading = Reading.from_json(schema.reading.get("target", {"kind": "categorical"}))
    finder, gap_words = ClassFinder(classes, reading), table.missing_values_of(index)
    cells = table.load_cells(index).take(rows)
    cells = cells.as_words(lambda text: finder.find(text) not in (None, GAP)).distinct()
    texts = cells.texts.to_pylist()
    found = [GAP if fold(text) in gap_words else finder.find(text) for text in texts]
    labels = cells.spread(np.array([len(classes) if c is None else c for c in found], np.int32))
    n_foreign, warnings = int((labels == len(classes)).sum()), []
    n_known = int((labels != GAP).sum()) - n_foreign
    if n_foreign:
        foreign = [text for text, code in zip(texts, found, strict=True) if code is None]
        finding = (
            f"Column {quote(target)} has {quote_all(foreign)} in {counted(n_foreign, 'row')} "
            f"to test on, but the classes are {quote_all(classes)}."
        )
        if n_foreign >= n_known:
            raise Invalid(f"{finding} Spell the labels as in training.")
        advice = "A job cannot score those rows. Correct or remove them, or train on some too."
        message = f"{finding} {advice if is_for_job else 'They count as wrong.'}"
        warnings.append(notice("unknown_classes", message, target))
    return (labels, warnings) if n_known else (None, [])
