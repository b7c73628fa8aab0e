"""The part that a job's options give each column, short of reading the features."""

from dataclasses import dataclass

from mctree.errors import Invalid, Notice
from mctree.limits import Limits
from mctree.messages import listing, notice, quote, refused
from mctree.options import FeatureOptions, JobOptions
from mctree.tables.columns.follow_up import follow_up
from mctree.tables.columns.table import Table
from mctree.tables.training.features import with_own_levels
from mctree.tables.training.targets.base import Target
from mctree.tables.training.targets.kinds import TARGETS
from mctree.tables.values.spelling import natural_order

_ABOUT_FEATURES = {"identifier", "free_text", "many_categories", "mixed_column", "read_as_codes"}
_SPECIAL = {
    "target": "outcomes",
    "group_column": "people",
    "weight_column": "weights",
    "count_column": "counts",
    "exposure_column": "exposures",
    "event_column": "states",
    "order_column": "dates",
}


@dataclass(frozen=True)
class ColumnPlan:
    """Columns are indexes into the table's."""

    target_column: int
    group_column: int | None
    weight_column: int | None
    count_column: int | None
    order_column: int | None
    features: dict[int, FeatureOptions]
    target: Target
    warnings: list[Notice]


def plan_job(table: Table, options: JobOptions, limits: Limits) -> ColumnPlan:
    special = special_columns(table, options)
    target_column = special["target"]
    ignored = {table.find(name, "ignore") for name in options.ignore}
    if target_column in ignored:
        raise refused("ignore", f"It names the target, {quote(options.target)}. Drop it there.")
    assert options.outcome is not None, "options must be resolved"
    target = TARGETS[options.outcome](table, special, options, limits)
    return ColumnPlan(
        target_column=target_column,
        group_column=special.get("group_column"),
        weight_column=special.get("weight_column"),
        count_column=special.get("count_column"),
        order_column=special.get("order_column"),
        features=_features(table, options, {*special.values(), *ignored}),
        target=target,
        warnings=_dataset_warnings(table, ignored, set(special.values()))
        + _censored(table, special, ignored),
    )


def special_columns(table: Table, options: JobOptions) -> dict[str, int]:
    """By option, the columns that say something of a row other than its features."""
    found: dict[str, int] = {}
    for option, holds in _SPECIAL.items():
        if isinstance(name := getattr(options, option), str):
            index = table.find(name, option)
            for other in (other for other, taken in found.items() if taken == index):
                raise refused(option, f"It is the {other}. Name a column of {holds} instead.")
            found[option] = index
    return found


def _features(table: Table, options: JobOptions, excluded: set[int]) -> dict[int, FeatureOptions]:
    given = {table.find(name, "features"): about for name, about in options.features.items()}
    offered = [index for index in range(len(table.columns)) if index not in excluded]
    usable = [index for index in offered if table.columns[index].left_out is None]
    if not usable:
        reasons = [f"{quote(table.columns[i].name)} {table.columns[i].left_out}" for i in offered]
        advice = "Add a column besides the target, or take one out of ignore."
        if reasons:
            advice = f"{listing(reasons)}. To keep one, set its kind in kinds when uploading."
        if options.group_column:
            advice += f" {quote(options.group_column)} is the group_column, unless that is false."
        raise Invalid(f"No column is left to predict {quote(options.target)} from. {advice}")
    # Ties between features go by their order, which must not depend on the file's.
    usable.sort(key=lambda index: natural_order(table.columns[index].name))
    features = {index: given.get(index, FeatureOptions()) for index in usable}
    if options.method != "frontier":  # no other takes levels
        return features
    return {i: with_own_levels(table.columns[i], about) for i, about in features.items()}


def _censored(table: Table, special: dict[str, int], ignored: set[int]) -> list[Notice]:
    """For a job that predicts one of a time and its status from the other."""
    if (pair := follow_up(table.describe())) is None:
        return []
    time, status = pair["target"], pair["event_column"]
    others = {table.names.index(time), table.names.index(status)} - {special["target"]}
    if len(others) > 1 or others <= {*ignored, *special.values()}:
        return []
    message = (
        f"{quote(time)} and {quote(status)} look like a time followed and how it ended. Neither is "
        "known beforehand, and a tree that predicts one from the other misleads. For a time to an "
        f"event, set target to {quote(time)}, event_column to {quote(status)}, and event_value."
    )
    return [notice("looks_like_time", message, time)]


def _dataset_warnings(table: Table, ignored: set[int], special: set[int]) -> list[Notice]:
    """Those of the dataset's warnings that bear on this job."""
    index_of = {name: index for index, name in enumerate(table.names)}
    return [
        warning
        for warning in table.warnings
        if (index := index_of.get(warning.get("column", ""), -1)) not in ignored
        and not (index in special and warning["code"] in _ABOUT_FEATURES)
    ]
