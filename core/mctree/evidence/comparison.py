"""Two trees on the same rows: by how much one is better, and how sure that is."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from typing_extensions import TypedDict

from mctree.messages import refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.evaluate import bootstrap
from mctree.model.evaluate.bootstrap import Draws, Units
from mctree.model.evaluate.metrics import METRICS, OBJECTIVES
from mctree.model.evaluate.sample import Sample, leaf_places, share
from mctree.model.evaluate.scoring import Scorer
from mctree.model.schema import Rows, Schema, label_key
from mctree.model.tree import Tree

Winner = Literal["this", "that"] | None

_ROUNDING = 1e-12


class Rival(NamedTuple):
    tree: Tree
    schema: Schema
    rows: Rows  # the same rows, coded against its own schema


class Difference(TypedDict):
    value: float
    low: float
    high: float


class Verdict(TypedDict):
    """A tree is `better` where the interval of the difference excludes zero."""

    metric: str
    better: Winner
    text: str
    by_metric: dict[str, Winner]


def differences(tree: Tree, schema: Schema, rows: Rows, rival: Rival) -> dict[str, Difference]:
    """This tree less its rival, both judged by this tree's positive class and error costs."""
    ours = Scorer.of(tree, schema)
    scorers = ours, _judged_like(ours, schema, rival)
    sizes = tree.n_leaves, rival.tree.n_leaves
    # Here a sample's "leaf" is a pair of leaves, one of each tree, that some row reaches.
    places = leaf_places(tree, rows), leaf_places(rival.tree, rival.rows)
    pairs, pair_of_row = np.unique(np.ravel_multi_index(places, sizes), return_inverse=True)
    leaves = _with_converses(np.array(np.unravel_index(pairs, sizes)), *scorers)
    sample = Sample.of(rows, pair_of_row, len(schema.classes), leaves.shape[1])
    labels = [scorer.labels[leaf] for scorer, leaf in zip(scorers, leaves, strict=True)]
    units = Units.of(sample).joined(_prior(sample, *labels))
    n_draws = units.affordable_draws(sample.n_classes * max(sizes))

    def scored(side: int) -> tuple[Draws, Draws]:
        observed = sample.merged(leaves[side], sizes[side]).table()
        score: Callable[[Floats], Draws] = partial(scorers[side].scores, observed=observed)
        own_units = units._replace(leaf=leaves[side][units.leaf])
        shape = sample.n_classes, sizes[side]
        return score(observed), bootstrap.resample(own_units, shape, n_draws, score)

    values, draws = map(_less, scored(0), scored(1))
    intervals = bootstrap.central_intervals(draws, values)
    return {
        name: {"value": float(values[name]), "low": intervals[name][0], "high": intervals[name][1]}
        for name in METRICS
        if name in intervals
    }


def verdict(found: dict[str, Difference], schema: Schema) -> Verdict:
    by_metric = {name: _winner(name, difference) for name, difference in found.items()}
    name = OBJECTIVES[schema.objective].metric
    metric, better = METRICS[name], by_metric[name]
    value, low, high = (
        f"{100 * x:+.1f}" if metric.percent else f"{x:+.4f}"
        for x in (found[name]["value"], found[name]["low"], found[name]["high"])
    )
    finding = {
        "this": "This tree is better, beyond chance",
        "that": "The other tree is better, beyond chance",
        None: "These rows cannot tell which tree is better",
    }[better]
    text = (
        f"{finding}. {metric.title}, this tree less the other: {value}"
        f"{' points' if metric.percent else ''} (95% interval {low} to {high})."
    )
    if name == "specificity" and better and by_metric["recall"] not in (None, better):
        text += " The tree with the better specificity has the worse recall."
    return {"metric": name, "better": better, "text": text, "by_metric": by_metric}


def _judged_like(ours: Scorer, schema: Schema, rival: Rival) -> Scorer:
    """The rival's predictions, with its classes in this tree's order."""
    keys, its_keys = ([label_key(label) for label in s.classes] for s in (schema, rival.schema))
    if sorted(keys) != sorted(its_keys):
        odd = min(set(keys) ^ set(its_keys))
        finding = f"The trees have different classes: only one of them knows {odd!r}."
        raise refused("against", finding)
    its, order = Scorer.of(rival.tree, rival.schema), [its_keys.index(key) for key in keys]
    return replace(ours, labels=np.argsort(order)[its.labels], rates=its.rates[order])


def _with_converses(leaves: Indexes, ours: Scorer, theirs: Scorer) -> Indexes:
    """[tree, pair]. Where no row shows a disagreement the other way round, add a pair that does.

    The prior needs one. Else a single disputed row would settle which tree has the better recall.
    """
    seen = set(zip(ours.labels[leaves[0]].tolist(), theirs.labels[leaves[1]].tolist(), strict=True))
    added = [
        (np.argmax(ours.labels == other), np.argmax(theirs.labels == one))
        for one, other in sorted(seen)
        if (other, one) not in seen and other in ours.labels and one in theirs.labels
    ]
    return np.column_stack([leaves, *added])


def _prior(sample: Sample, ours: Indexes, theirs: Indexes) -> Units:
    """A row for each tree to get right where they disagree, and one row spread over the rest.

    Without it, three disagreements that all go one way would read as certainty.
    """
    has_rows = sample.table().any(axis=1, keepdims=True)
    classes, disagree = np.arange(sample.n_classes)[:, None], ours != theirs
    parts = (classes == ours) & disagree, (classes == theirs) & disagree, ~disagree
    copies = np.sum([share(part & has_rows, (part & has_rows).sum()) for part in parts], axis=0)
    actual, pair = np.nonzero(copies)
    weight = bootstrap.unit_weights(sample)[actual]
    if sample.n_groups:  # trees seldom disagree on a whole group, so take its usual part in a cell
        weight = np.minimum(weight, sample.weight @ sample.weight / sample.weight.sum())
    return Units.single(copies[actual, pair], actual, pair, weight)


def _less(ours: Draws, theirs: Draws) -> Draws:
    gaps = {name: ours[name] - theirs[name] for name in ours}
    return {name: np.where(np.abs(gap) < _ROUNDING, 0.0, gap) for name, gap in gaps.items()}


def _winner(name: str, difference: Difference) -> Winner:
    if difference["low"] <= 0 <= difference["high"]:
        return None
    return "this" if (difference["low"] > 0) == METRICS[name].higher_is_better else "that"
