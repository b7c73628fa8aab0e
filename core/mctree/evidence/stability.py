"""How far the folds' recommended trees agree, in their answers and in what they ask."""

import base64
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from mctree.model.explain import wording
from mctree.model.explain.conditions import Condition
from mctree.model.outcomes.classes.scoring import ClassScorer
from mctree.model.routing import route
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Tree

_ROWS_COMPARED = 20_000
_CUTS_SHOWN = 5


class Cut(TypedDict):
    feature: int
    threshold: float | None
    text: str


class Structure(TypedDict):
    """What is stored of a fold's recommended tree."""

    cuts: list[Cut]  # the root's first
    labels: str  # or values; packed, of the same training rows in every fold


class RecurringCut(TypedDict):
    text: str
    share: float


class RecurringFeature(TypedDict):
    """The `share` of the folds' trees that use it, and the `root_share` that start so.

    `thresholds` are all of theirs, and `cuts` the commonest.
    """

    feature: str
    share: float
    root_share: float
    thresholds: list[float | str]  # each tree's, in rising order
    cuts: list[RecurringCut]  # the commonest


class Stability(TypedDict):
    """How alike the folds' recommended trees are.

    `agreement` is the mean share of training rows on which two of them give one label. Without
    classes it is Lin's concordance correlation of their predictions. At most 20,000 rows are
    compared.
    """

    agreement: float
    text: str  # says what that figure is
    features: list[RecurringFeature]


def structure(tree: Tree, schema: Schema, rows: Rows) -> Structure:
    compared = np.sort(np.random.default_rng(0).permutation(len(rows))[:_ROWS_COMPARED])
    scorer = schema.outcome.scorer(tree, schema)
    answers = scorer.answers().astype(scorer.answer_type)
    packed = zlib.compress(answers[route(tree, rows.values[:, compared])].tobytes())
    return {"cuts": cuts_of(tree, schema), "labels": base64.b64encode(packed).decode()}


def cuts_of(tree: Tree, schema: Schema) -> list[Cut]:
    return [
        {
            "feature": test.feature,
            "threshold": test.threshold if test.op == "<" else None,
            "text": _cut_text(test, schema),
        }
        for test in filter(None, (node.test for node in tree.nodes))
    ]


def _cut_text(test: SplitTest, schema: Schema) -> str:
    """Categories are worded by the side with the first common one, whichever the tree asks for.

    Rare ones are not named, since these words outlive the job.
    """
    feature = schema.features[test.feature]
    if test.op != "in" or feature.ordered:
        return Condition.of(test, True, schema).phrase()
    common = frozenset(feature.common)
    side = common & test.categories
    if side in (common, frozenset()):
        return "by its rare categories"
    side = side if min(common) in side else common - side
    return Condition(test.feature, feature, only=side).phrase()


def stability(trees: Sequence[Structure], schema: Schema) -> Stability:
    scoring = schema.outcome.scoring
    answers = [_unpacked(tree["labels"], scoring.answer_type) for tree in trees]
    agreement = fmean(scoring.agreement(*pair) for pair in combinations(answers, 2))
    used = sorted({cut["feature"] for tree in trees for cut in tree["cuts"]})
    features = [_recurring(index, schema.features[index], trees) for index in used]
    return {
        "agreement": agreement,
        "text": scoring.agreement_text(agreement),
        "features": sorted(features, key=lambda found: (-found["share"], -found["root_share"])),
    }


def with_text(stored: Stability) -> Stability:
    """Summaries that 0.2.0 stored have no `text`, and are all of classes."""
    return {**stored, "text": stored.get("text") or ClassScorer.agreement_text(stored["agreement"])}


def _recurring(index: int, feature: Feature, trees: Sequence[Structure]) -> RecurringFeature:
    by_tree = [
        {cut["text"]: cut["threshold"] for cut in tree["cuts"] if cut["feature"] == index}
        for tree in trees
    ]
    thresholds = sorted(value for cuts in by_tree for value in cuts.values() if value is not None)
    commonest = Counter(text for cuts in by_tree for text in cuts).most_common(_CUTS_SHOWN)
    return {
        "feature": feature.name,
        "share": fmean(map(bool, by_tree)),
        "root_share": fmean(bool(t["cuts"]) and t["cuts"][0]["feature"] == index for t in trees),
        "thresholds": [wording.ordered_value(feature, value) for value in thresholds],
        "cuts": [{"text": text, "share": n / len(trees)} for text, n in commonest],
    }


def _unpacked(answers: str, dtype: str) -> NDArray[Any]:
    return np.frombuffer(zlib.decompress(base64.b64decode(answers)), dtype)
