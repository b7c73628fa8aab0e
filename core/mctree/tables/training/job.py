"""Whether a job's options fit its table, short of reading the features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Invalid, Notice
from mctree.limits import Limits
from mctree.messages import listing, notice, quote, refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.evaluate.splitting import holdout
from mctree.model.explain.wording import counted
from mctree.options import FeatureOptions, JobOptions
from mctree.tables.columns.table import Column, Table
from mctree.tables.training.classes import NamedClasses
from mctree.tables.training.features import with_own_levels
from mctree.tables.training.groups import read_groups
from mctree.tables.training.labels import Target, read_target, unlabelled_rows
from mctree.tables.training.weights import read_weights
from mctree.tables.values.reading import GAP
from mctree.tables.values.spelling import natural_order

_RARE_ROWS = 10
_MANY_NUMBERED_CLASSES = 10
_ABOUT_FEATURES = {"identifier", "free_text", "many_categories", "mixed_column", "read_as_codes"}


class Part(NamedTuple):
    """The training rows or the test rows."""

    rows: Indexes
    weights: Floats | None


@dataclass(frozen=True)
class Plan:
    """Which columns and rows play which part. Columns are indexes into the table's."""

    target_column: int
    group_column: int | None
    weight_column: int | None
    features: dict[int, FeatureOptions]
    target: Target
    groups: NDArray[np.int32] | None
    error_costs: tuple[tuple[float, ...], ...] | None
    positive_class: int | None
    train: Part
    test: Part
    warnings: list[Notice]


def plan_job(table: Table, options: JobOptions, limits: Limits) -> Plan:
    target_column = table.find(options.target, "target")
    group_column, weight_column = _group_and_weight_columns(table, options, target_column)
    ignored = {table.find(name, "ignore") for name in options.ignore}
    if target_column in ignored:
        raise refused("ignore", f"It names the target, {quote(options.target)}. Drop it there.")
    special = {target_column, group_column, weight_column}
    target = read_target(table, target_column, limits)
    features = _features(table, options, special | ignored, target_column)
    column = table.columns[target_column]
    warnings = _dataset_warnings(table, ignored, special)
    warnings += unlabelled_rows(column.name, np.flatnonzero(target.labels == GAP))
    warnings += _rare_classes(column.name, target) + _measured_target(column, target)

    rows = np.flatnonzero(target.labels != GAP)
    groups = None
    if group_column is None:
        warnings += _ungrouped(table, special)
    else:
        groups = read_groups(table, group_column)
        warnings += _check_groups(table, group_column, groups[rows])
    held = holdout(
        target.labels[rows],
        None if groups is None else groups[rows],
        options.test_fraction or 0.0,
        np.random.default_rng(options.seed),
    )
    if options.test_fraction and not held.any():
        message = "There are too few rows or groups to hold any out, so there are no test figures."
        warnings.append(notice("no_test_rows", message))

    train_rows, test_rows = rows[~held], rows[held]
    train_weights = test_weights = None
    if weight_column is not None:
        train_weights = read_weights(table, weight_column, train_rows)
        test_weights = read_weights(table, weight_column, test_rows)
    class_weights = np.bincount(target.labels[train_rows], train_weights, len(target.classes))
    if np.count_nonzero(class_weights) < 2:
        raise refused("weight_column", "Only one class has any weight. A tree needs two.")
    classes = NamedClasses(target.classes, column.reading)
    return Plan(
        target_column=target_column,
        group_column=group_column,
        weight_column=weight_column,
        features=features,
        target=target,
        groups=groups,
        error_costs=classes.error_costs(options),
        positive_class=classes.positive(options, class_weights),
        train=Part(train_rows, train_weights),
        test=Part(test_rows, test_weights),
        warnings=warnings,
    )


def _group_and_weight_columns(
    table: Table, options: JobOptions, target_column: int
) -> tuple[int | None, int | None]:
    group = weight = None
    if isinstance(options.group_column, str):
        group = table.find(options.group_column, "group_column")
        if group == target_column:
            raise refused("group_column", "It is the target. Name the column of people instead.")
    if options.weight_column is not None:
        weight = table.find(options.weight_column, "weight_column")
        if weight in (target_column, group):
            part = "target" if weight == target_column else "group_column"
            raise refused("weight_column", f"It is the {part}. Name a column of weights instead.")
    return group, weight


def _features(
    table: Table, options: JobOptions, excluded: set[int | None], target_column: int
) -> dict[int, FeatureOptions]:
    given = {table.find(name, "features"): about for name, about in options.features.items()}
    if target_column in given:
        raise refused("features", f"It names the target, {quote(options.target)}. Drop it there.")
    offered = [index for index in range(len(table.columns)) if index not in excluded]
    usable = [index for index in offered if table.columns[index].left_out is None]
    if not usable:
        reasons = [f"{quote(table.columns[i].name)} {table.columns[i].left_out}" for i in offered]
        advice = "Add a column besides the target, or take one out of ignore."
        if reasons:
            advice = f"{listing(reasons)}. To keep one, set its kind in kinds when uploading."
        raise Invalid(f"No column is left to predict {quote(options.target)} from. {advice}")
    # Ties between features go by their order, which must not depend on the file's.
    usable.sort(key=lambda index: natural_order(table.columns[index].name))
    features = {index: given.get(index, FeatureOptions()) for index in usable}
    if options.method != "frontier":  # no other takes levels
        return features
    return {i: with_own_levels(table.columns[i], about) for i, about in features.items()}


def _dataset_warnings(table: Table, ignored: set[int], special: set[int | None]) -> list[Notice]:
    """Those of the dataset's warnings that bear on this job."""
    index_of = {name: index for index, name in enumerate(table.names)}
    return [
        warning
        for warning in table.warnings
        if (index := index_of.get(warning.get("column", ""), -1)) not in ignored
        and not (index in special and warning["code"] in _ABOUT_FEATURES)
    ]


def _rare_classes(name: str, target: Target) -> list[Notice]:
    counts = np.bincount(target.labels[target.labels != GAP]).tolist()
    rare = [
        f"{quote(label)} ({counted(count, 'row')})"
        for label, count in zip(target.classes, counts, strict=True)
        if count < _RARE_ROWS
    ]
    message = (
        f"The target {quote(name)} has classes with too few rows to learn or test well: "
        f"{listing(rare)}. Add rows, or merge them into other classes."
    )
    return [notice("rare_classes", message, name)] if rare else []


def _measured_target(column: Column, target: Target) -> list[Notice]:
    if column.reading.kind == "categorical" or len(target.classes) <= _MANY_NUMBERED_CLASSES:
        return []
    message = (
        f"The target {quote(column.name)} has {len(target.classes)} values from "
        f"{target.classes[0]} to {target.classes[-1]}, and looks like a measurement. Each value "
        "is learned as a separate class, so a near miss counts as much as a wide one. Band it "
        "into a few classes, or set its kind to categorical in kinds if each value is one."
    )
    return [notice("measured_target", message, column.name)]


def _ungrouped(table: Table, special: set[int | None]) -> list[Notice]:
    return [
        notice(
            "repeating_identifier",
            f"Column {quote(column.name)} looks like an identifier, and its values repeat. If "
            "they mark rows of one person, set group_column to it, or the test figures will "
            "flatter the trees.",
            column.name,
        )
        for index, column in enumerate(table.columns)
        if column.may_group and index not in special
    ]


def _check_groups(table: Table, index: int, groups: Indexes) -> list[Notice]:
    column = table.columns[index]
    if not column.n_distinct or groups.min() == groups.max():
        finding = f"Column {quote(column.name)} has fewer than two groups, so no split can be made."
        raise refused("group_column", finding)
    message = (
        f"Column {quote(column.name)} is empty in {counted(column.n_missing, 'row')}. "
        "Each of those is taken as a group of its own."
    )
    return [notice("rows_without_group", message, column.name)] if column.n_missing else []
