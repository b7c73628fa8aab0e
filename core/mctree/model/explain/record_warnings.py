"""What makes one record's prediction doubtful: gaps, new or far-off values, and a thin leaf."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from mctree.errors import Invalid, Notice, suggest
from mctree.messages import counted, notice
from mctree.model.arrays import Mask
from mctree.model.explain import wording
from mctree.model.explain.conditions import seen_on
from mctree.model.routing import route
from mctree.model.rows import Label, Rows
from mctree.model.schema import Feature, Schema
from mctree.model.tree import Step, Tree
from mctree.model.withheld import is_withheld

SMALL_LEAF_ROWS = 10

_SUGGESTIONS_A_BATCH = 20  # over all its columns
_CATEGORIES_TO_SUGGEST_FROM = 200  # the commonest
_OTHER_BRANCH = "The record followed the branch for all other values."

_Range = tuple[int, float, float]  # a feature, and its usual range
_Seen = tuple[int, frozenset[int]]  # a feature, and those of its categories that took a path


class RecordWarner:
    def __init__(self, tree: Tree, schema: Schema, paths: Mapping[int, Sequence[Step]]) -> None:
        self._tree, self._features = tree, schema.features
        self._on_path = {
            leaf: dict.fromkeys(step.test.feature for step in path) for leaf, path in paths.items()
        }
        self._tested = tested = tree.tested_features
        self._never_missing = [index for index in tested if not schema.features[index].had_gaps]
        ranges = {index: (index, *usual_range(schema.features[index])) for index in tested}
        self._watches: dict[int, tuple[list[_Range], list[_Seen], Notice | None]] = {
            leaf: (
                [ranges[index] for index in on_path],
                _partly_seen(tree, schema, paths[leaf]),
                _thin(tree.nodes[leaf].train.n),
            )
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
            codes = rows.values[index]
            for record in np.flatnonzero(np.isin(codes, list(messages)))[:1].tolist():
                message = f"{messages[codes[record]]} Mend it"
                raise _refusal(record, self._features[index], message)

    def _warnings(self, leaf_id: int, row: Sequence[float]) -> list[Notice]:
        warnings = []
        ranges, seen_by_feature, thin = self._watches[leaf_id]
        for index, low, high in ranges:
            if not low <= row[index] <= high:
                warnings.append(_of_value(self._features[index], row[index]))
        for index, seen in seen_by_feature:
            if row[index] not in seen and row[index] < len(self._features[index].categories):
                warnings.append(_new_to_path(self._features[index], int(row[index])))
        if thin:
            warnings.append(thin.copy())
        return warnings

    def _with_unseen(
        self, messages: Mapping[int, Mapping[float, str]], leaf_id: int, row: Sequence[float]
    ) -> list[Notice]:
        warnings = self._warnings(leaf_id, row)
        for index, by_code in messages.items():
            if finding := by_code.get(row[index]):
                effect = "The prediction does not depend on it."
                if index in self._on_path[leaf_id]:
                    effect = _OTHER_BRANCH
                name = self._features[index].name
                warnings.append(notice("unseen_category", f"{finding} {effect}", name))
        return warnings

    def _unseen_messages(self, rows: Rows) -> dict[int, dict[float, str]]:
        """By tested feature and code."""
        messages: dict[int, dict[float, str]] = {}
        n_suggestions = 0
        for index in filter(rows.unseen.__contains__, self._tested):
            feature = self._features[index]
            for code, value in _new_categories(feature, rows.unseen[index]).items():
                advice = ""
                if n_suggestions < _SUGGESTIONS_A_BATCH:
                    n_suggestions += 1
                    known = feature.categories[:_CATEGORIES_TO_SUGGEST_FROM]
                    advice = suggest(str(value), (c for c in known if isinstance(c, str)))
                fact = f"{feature.name!r} is {wording.quoted(value)}"
                message = f"{fact}, a value that training never saw.{advice}"
                messages.setdefault(index, {})[code] = message
        return messages


def never_seen(feature: Feature, rows: Rows, index: int) -> Mask:
    """The rows whose category training did not have."""
    return np.isin(rows.values[index], list(_new_categories(feature, rows.unseen.get(index, ()))))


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
    finding = f"{feature.name!r} is {given}, but training's values lay between {low} and {high}."
    return notice("out_of_range", finding + advice, feature.name)


def _partly_seen(tree: Tree, schema: Schema, path: Sequence[Step]) -> list[_Seen]:
    found = seen_on(tree, schema, path).items()
    return [(i, seen) for i, seen in found if len(seen) < len(schema.features[i].categories)]


def _thin(n_rows: int) -> Notice | None:
    if n_rows >= SMALL_LEAF_ROWS:
        return None
    rows = f"only {counted(n_rows, 'training row')}" if n_rows else "no training row"
    return {"code": "small_leaf", "message": f"This prediction rests on {rows}."}


def _new_gap(feature: Feature) -> str:
    return f"{feature.name!r} is missing, which it never was in training."


def _new_to_path(feature: Feature, code: int) -> Notice:
    fact = f"{feature.name!r} is {wording.quoted(feature.categories[code])}"
    message = f"{fact}, which no training row on this record's path had. {_OTHER_BRANCH}"
    return notice("new_to_path", message, feature.name)


def _new_categories(feature: Feature, unlisted: Sequence[Label]) -> dict[int, Label]:
    """By code. A withheld category is coded as an unseen one is, but is not new."""
    by_code = enumerate(unlisted, len(feature.categories))
    return {code: value for code, value in by_code if not is_withheld(feature, value)}


def _refusal(record: int, feature: Feature, message: str) -> Invalid:
    detail = f"Record {record + 1}: {message}, or turn strict off."
    return Invalid(detail, field=f"records.{record}.{feature.name}")
