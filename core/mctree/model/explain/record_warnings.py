"""What makes one record's prediction doubtful: gaps, new or far-off values, and a thin leaf."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mctree.errors import Invalid, Notice, suggest
from mctree.messages import notice
from mctree.model.explain import wording
from mctree.model.routing import route
from mctree.model.schema import Feature, Label, Rows, Schema
from mctree.model.tree import Step, Tree

SMALL_LEAF_ROWS = 10

# Finding the nearest spelling is slow, so only small batches and category lists get one.
_SUGGESTIONS_A_BATCH = 20
_CATEGORIES_TO_SUGGEST_FROM = 200


class _Watch(NamedTuple):
    """For one leaf."""

    ranges: list[tuple[int, float, float]]  # the features on its path, with their usual ranges
    thin: Notice | None


class RecordWarner:
    def __init__(self, tree: Tree, schema: Schema, paths: Mapping[int, Sequence[Step]]) -> None:
        self._tree, self._features = tree, schema.features
        self._on_path = {
            leaf: dict.fromkeys(step.test.feature for step in path) for leaf, path in paths.items()
        }
        tested = sorted(set().union(*self._on_path.values()))
        self._never_missing = [index for index in tested if not schema.features[index].had_gaps]
        ranges = {index: (index, *usual_range(schema.features[index])) for index in tested}
        self._watches = {
            leaf: _Watch([ranges[index] for index in on_path], _thin(sum(tree.nodes[leaf].counts)))
            for leaf, on_path in self._on_path.items()
        }

    def for_rows(self, rows: Rows) -> Callable[[int, Sequence[float]], list[Notice]]:
        """From the leaf id and the values of one of `rows` to its warnings."""
        if not rows.unseen:
            return self._warnings
        return partial(self._with_unseen, self._unseen_messages(rows))

    def refuse_novelties(self, rows: Rows) -> None:
        """Strict mode: no gap on a path where training had none, and no unseen category."""
        is_gap = np.isnan(rows.values[self._never_missing])
        if is_gap.any():
            leaf_ids = route(self._tree, rows.values)
            for record in np.flatnonzero(is_gap.any(axis=0)).tolist():
                for index in self._on_path[leaf_ids[record]]:
                    feature = self._features[index]
                    if not feature.had_gaps and math.isnan(rows.values[index, record]):
                        raise _refusal(record, feature, f"{_new_gap(feature)} Give a value")
        for index, messages in self._unseen_messages(rows).items():
            feature = self._features[index]
            codes = rows.values[index] - len(feature.categories)
            for record in np.flatnonzero(codes >= 0)[:1].tolist():
                raise _refusal(record, feature, f"{messages[int(codes[record])]} Mend it")

    def _warnings(self, leaf_id: int, row: Sequence[float]) -> list[Notice]:
        warnings = []
        ranges, thin = self._watches[leaf_id]
        for index, low, high in ranges:
            if not low <= row[index] <= high:
                warnings.append(_of_value(self._features[index], row[index]))
        if thin:
            warnings.append(thin.copy())
        return warnings

    def _with_unseen(
        self, messages: Mapping[int, Sequence[str]], leaf_id: int, row: Sequence[float]
    ) -> list[Notice]:
        warnings = self._warnings(leaf_id, row)
        for index, by_code in messages.items():
            feature = self._features[index]
            if (code := row[index] - len(feature.categories)) >= 0:
                effect = "The prediction does not depend on it."
                if index in self._on_path[leaf_id]:
                    effect = "The record followed the branch for all other values."
                warnings.append(
                    notice("unseen_category", f"{by_code[int(code)]} {effect}", feature.name)
                )
        return warnings

    def _unseen_messages(self, rows: Rows) -> dict[int, list[str]]:
        return {
            index: _unseen_messages(self._features[index], spellings)
            for index, spellings in rows.unseen.items()
        }


def usual_range(feature: Feature) -> tuple[float, float]:
    """The training range, widened by half of itself at each end, but less where it nears zero."""
    low, high = feature.low, feature.high
    if low is None or high is None:
        return -math.inf, math.inf
    margin = (high - low or abs(high) or 1.0) / 2
    if feature.kind == "date":
        return low - margin, high + margin
    return _floor(low, margin, feature.whole), -_floor(-high, margin, feature.whole)


def _floor(low: float, margin: float, whole: bool) -> float:
    """A change of sign is far off. So is a third of a least value that stands clear of zero."""
    if low < 0:
        return low - margin
    is_clear_of_zero = low > margin / 25 and not (whole and low == 1)
    return max(low - margin, low / 3 if is_clear_of_zero else 0.0)


def _of_value(feature: Feature, value: float) -> Notice:
    if value != value:
        message = f"{feature.name!r} is missing, and the prediction depends on it."
        if not feature.had_gaps:
            care = "The record followed the default branch, so treat it with care."
            message = f"{_new_gap(feature)} {care}"
        return notice("missing_value", message, feature.name)
    given, low, high = (
        wording.with_unit(feature, number or 0.0) for number in (value, feature.low, feature.high)
    )
    advice = "" if feature.kind == "date" else " Check its unit and scale."
    message = f"{feature.name!r} is {given}, well outside the {low} to {high} of training.{advice}"
    return notice("out_of_range", message, feature.name)


def _thin(n_rows: int) -> Notice | None:
    if n_rows >= SMALL_LEAF_ROWS:
        return None
    rows = f"only {wording.counted(n_rows, 'training row')}" if n_rows else "no training row"
    return {"code": "small_leaf", "message": f"This prediction rests on {rows}."}


def _new_gap(feature: Feature) -> str:
    return f"{feature.name!r} is missing, which it never was in training."


def _unseen_messages(feature: Feature, spellings: Sequence[Label]) -> list[str]:
    known: list[str] = []
    if (
        len(spellings) <= _SUGGESTIONS_A_BATCH
        and len(feature.categories) <= _CATEGORIES_TO_SUGGEST_FROM
    ):
        known = [category for category in feature.categories if isinstance(category, str)]
    return [
        f"{feature.name!r} is {wording.quoted(spelling)}, a value that training never saw."
        + (suggest(str(spelling), known) if known else "")
        for spelling in spellings
    ]


def _refusal(record: int, feature: Feature, message: str) -> Invalid:
    detail = f"Record {record + 1}: {message}, or turn strict off."
    return Invalid(detail, field=f"records.{record}.{feature.name}")
