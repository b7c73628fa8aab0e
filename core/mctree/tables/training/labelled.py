"""A dataset's rows, with their outcomes, groups and weights, as a trained schema codes them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mctree.errors import Invalid, Notice, suggest
from mctree.limits import Limits
from mctree.messages import counted, notice, quote, quote_all, refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.rows import Label, Rows
from mctree.model.schema import Feature, Schema
from mctree.tables.binding.coding import FeatureCoder, Unseen
from mctree.tables.binding.columns import Source, code_columns, find_columns, no_column
from mctree.tables.columns.table import Table
from mctree.tables.training.cases import cases_of
from mctree.tables.training.features import code_alone
from mctree.tables.training.groups import linked_groups
from mctree.tables.training.targets.base import has_outcome, strata_of
from mctree.tables.training.targets.kinds import TARGETS
from mctree.tables.training.weights import read_weights
from mctree.tables.values.reading import GAP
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
    table: Table,
    needed: Collection[str] = (),
    *,
    tested: Iterable[int] | None = None,
    rows: Indexes | None = None,
    by: str | None = None,
) -> Selection:
    """The table must have the columns in `needed`. Only the `tested` features are coded.

    `rows` lists a row once for each case of it. By default they are all of the table's. If the
    target is needed, rows without an outcome are left out.
    """
    features = [feature.name for feature in schema.features]
    found = find_columns(schema, table)
    if absent := [name for name in needed if name not in found]:
        advice = suggest(absent[0], set(table.names) - set(found))
        raise Invalid(f"The dataset to test on has no column {quote_all(absent)}.{advice}")
    rows = all_cases(schema, table) if rows is None else rows
    outcomes, warnings = read_outcomes(schema, table, rows)
    reader, name = TARGETS[schema.outcome.kind], schema.target
    if name in needed:
        if outcomes.labels is None:
            raise Invalid(f"The dataset to test on has {reader.lacking.format(quote(name))}.")
        warnings += reader.left_out(name, rows[outcomes.labels == GAP], " to test on")
        countable = (outcomes.labels != GAP) & (outcomes.labels < schema.outcome.n_labels)
        rows, outcomes = rows[countable], outcomes.take(countable)
    elif outcomes.labels is not None and (n_open := int((outcomes.labels == GAP).sum())):
        message = (
            f"Column {quote(name)} is empty in {counted(n_open, 'row')}. Such rows count "
            "in drift and selection rates, but not in the metrics."
        )
        warnings.append(notice("unlabelled_rows", message, name))
    if lacking := [name for name in features if name not in found]:
        if len(lacking) == len(features):
            raise no_column(schema, "The dataset to test on", table.names)
        message = f"The dataset to test on has no column {quote_all(lacking)}: read as missing."
        warnings.append(notice("absent_columns", message, lacking[0]))
    tested = range(len(features)) if tested is None else tested
    coders = {index: FeatureCoder(schema.features[index]) for index in tested}
    coded, strays, style_warnings = code_columns(
        schema, coders, Source.of_table(table, rows), found
    )
    for name, share, finding in strays:
        kind = schema.features[features.index(name)].kind
        if share > 1 - NEARLY_ALL and table.columns[found[name]].reading.kind != kind:
            advice = "Correct them, or upload it with missing_values."
            raise Invalid(f"{finding} in the dataset to test on. {advice}")
        message = f"{finding} in the dataset to test on. They were read as missing."
        warnings.append(notice("stray_values", message, name))
    warnings += [warning for warning, _ in style_warnings.values()]
    weights = by_column = None
    groups = linked_groups(schema, table, found, rows, strata_of(schema.outcome, outcomes))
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
    selected = replace(
        outcomes, values=coded.values, groups=groups, unseen=coded.unseen, weights=weights
    )
    return Selection(selected, warnings, by_column)


def all_cases(schema: Schema, table: Table, limits: Limits | None = None) -> Indexes:
    """Each row as often as its count says, without those of weight 0."""
    found = find_columns(schema, table)
    counts, weights = found.get(schema.count_column or ""), found.get(schema.weight_column or "")
    return cases_of(table, counts, weights, limits=limits)


def read_outcomes(schema: Schema, table: Table, rows: Indexes) -> tuple[Rows, list[Notice]]:
    """Without features, and without `labels` if none of the rows has an outcome."""
    found = find_columns(schema, table)
    if schema.target in found:
        outcomes, warnings = TARGETS[schema.outcome.kind].as_trained(schema, table, found, rows)
        if has_outcome(outcomes).any():
            return outcomes, warnings
    return Rows(np.empty((0, len(rows)))), []


def _refuse_identifier(schema: Schema, table: Table, index: int, found: Mapping[str, int]) -> None:
    column = table.columns[index]
    is_feature = any(found.get(feature.name) == index for feature in schema.features)
    # A log's `decided_at` is left out too, but its months name nobody.
    is_left_out = column.left_out is not None and column.reading.kind != "date"
    names_people = column.may_group or (is_left_out and column.n_distinct > 0)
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
