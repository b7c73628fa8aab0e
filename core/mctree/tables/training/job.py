"""Whether a job's options fit its table, short of reading the features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Invalid, Notice, suggest
from mctree.limits import Limits
from mctree.model.evaluate.splitting import holdout
from mctree.model.schema import Label, label_key
from mctree.options import FeatureOptions, JobOptions
from mctree.tables.columns.table import Table
from mctree.tables.messages import counted, listing, notice, quote, quote_all
from mctree.tables.sheet.cells import Indexes
from mctree.tables.training.groups import read_groups
from mctree.tables.training.labels import ClassFinder, Target, read_target, unlabelled_rows
from mctree.tables.values.reading import GAP
from mctree.tables.values.spelling import natural_order

_RARE_ROWS = 10
_ABOUT_FEATURES = {"identifier", "free_text", "many_categories", "mixed_column", "read_as_codes"}


@dataclass(frozen=True)
class Plan:
    """Which columns and rows play which part. Columns are indexes into the table's."""

    target_column: int
    group_column: int | None
    features: dict[int, FeatureOptions]
    target: Target
    groups: NDArray[np.int32] | None
    error_costs: tuple[tuple[float, ...], ...] | None
    train_rows: Indexes
    test_rows: Indexes
    warnings: list[Notice]


def plan_job(table: Table, options: JobOptions, limits: Limits) -> Plan:
    target_column = table.find(options.target, "target")
    group_column = None
    if options.group_column is not None:
        group_column = table.find(options.group_column, "group_column")
        if group_column == target_column:
            raise _refusal("group_column", "It is the target. Name the column of people instead.")
    ignored = {table.find(name, "ignore") for name in options.ignore}
    if target_column in ignored:
        raise _refusal("ignore", f"It names the target, {quote(options.target)}. Drop it there.")
    target = read_target(table, target_column, limits)
    features = _features(table, options, {target_column, group_column, *ignored}, target_column)
    name = table.columns[target_column].name
    warnings = _dataset_warnings(table, ignored, {target_column, group_column})
    warnings += unlabelled_rows(name, np.flatnonzero(target.labels == GAP))
    warnings += _rare_classes(name, target)

    rows = np.flatnonzero(target.labels != GAP)
    groups = None
    if group_column is None:
        warnings += _ungrouped(table, target_column)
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
    costs = _error_costs(
        options, target.classes, ClassFinder(target.classes, table.columns[target_column].reading)
    )
    return Plan(
        target_column,
        group_column,
        features,
        target,
        groups,
        costs,
        rows[~held],
        rows[held],
        warnings,
    )


def _features(
    table: Table, options: JobOptions, excluded: set[int | None], target_column: int
) -> dict[int, FeatureOptions]:
    given = {table.find(name, "features"): about for name, about in options.features.items()}
    if target_column in given:
        raise _refusal("features", f"It names the target, {quote(options.target)}. Drop it there.")
    offered = [index for index in range(len(table.columns)) if index not in excluded]
    usable = [index for index in offered if table.columns[index].left_out is None]
    if not usable:
        reasons = [f"{quote(table.columns[i].name)} {table.columns[i].left_out}" for i in offered]
        advice = "Add a column besides the target, or take one out of ignore."
        if reasons:
            advice = f"{listing(reasons)}. To keep a column, name it in kinds when uploading."
        raise Invalid(f"No column is left to predict {quote(options.target)} from. {advice}")
    # Ties between features go by their order, which must not depend on the file's.
    usable.sort(key=lambda index: natural_order(table.columns[index].name))
    return {index: given.get(index, FeatureOptions()) for index in usable}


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


def _ungrouped(table: Table, target_column: int) -> list[Notice]:
    return [
        notice(
            "repeating_identifier",
            f"Column {quote(column.name)} looks like an identifier, and its values repeat. If "
            "they mark rows of one person, set group_column to it, or the test figures will "
            "flatter the trees.",
            column.name,
        )
        for index, column in enumerate(table.columns)
        if column.may_group and index != target_column
    ]


def _check_groups(table: Table, index: int, groups: Indexes) -> list[Notice]:
    column = table.columns[index]
    if not column.n_distinct or groups.min() == groups.max():
        finding = f"Column {quote(column.name)} has fewer than two groups, so no split can be made."
        raise _refusal("group_column", finding)
    message = (
        f"Column {quote(column.name)} is empty in {counted(column.n_missing, 'row')}. "
        "Each of those is taken as a group of its own."
    )
    return [notice("rows_without_group", message, column.name)] if column.n_missing else []


def _error_costs(
    options: JobOptions, classes: tuple[Label, ...], finder: ClassFinder
) -> tuple[tuple[float, ...], ...] | None:
    if not options.error_costs:
        return None

    def find(label: Label, field: str) -> int:
        index = finder.find(label_key(label))
        if index is None or index == GAP:
            advice = suggest(label_key(label), map(label_key, classes))
            advice = advice or f" The classes are {quote_all(classes, 20)}."
            raise _refusal(field, f"There is no class {quote(label)}.{advice}")
        return index

    costs = 1 - np.eye(len(classes))
    named = set()
    for position, item in enumerate(options.error_costs):
        field = f"error_costs.{position}"
        pair = find(item.actual, f"{field}.actual"), find(item.predicted, f"{field}.predicted")
        if pair[0] == pair[1] and item.cost:
            raise _refusal(field, f"Predicting {quote(item.actual)} rightly is no error. Drop it.")
        if pair in named:
            raise _refusal(field, "An earlier item gives this error's cost. Drop one of them.")
        named.add(pair)
        costs[pair] = item.cost
    if not costs.any():
        raise _refusal("error_costs", "Every error costs 0, so every tree is as good as any other.")
    return tuple(map(tuple, costs.tolist()))


def _refusal(field: str, finding: str) -> Invalid:
    return Invalid(f"{field}: {finding}", field=field)
