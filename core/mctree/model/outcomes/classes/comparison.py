"""Two trees on the same rows: by how much one is better, and how sure that is."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from mctree.messages import refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.formulas import LeafPredictions
from mctree.model.outcomes.classes.intervals import event_rates
from mctree.model.outcomes.classes.recall_floor import Recall, held_to_floor
from mctree.model.outcomes.scorer import Scorer
from mctree.model.quality import bootstrap
from mctree.model.quality.bootstrap import Draws, Units
from mctree.model.quality.metrics import OBJECTIVES
from mctree.model.quality.sample import Sample, share
from mctree.model.quality.verdict import (
    SIDES,
    Differences,
    Resampled,
    Verdict,
    differences,
    verdict,
)
from mctree.model.rows import Rows, label_key
from mctree.model.schema import Schema


def compare(
    ours: LeafPredictions,
    schema: Schema,
    rival: Scorer,
    rows: Rows,
    reached: tuple[Indexes, Indexes],
) -> tuple[Differences, Verdict]:
    """This tree less its rival, both judged by this tree's positive class and error costs."""
    both = ours, _judged_like(ours, schema, rival)
    sizes = len(ours.labels), rival.tree.n_leaves
    # Here a sample's "leaf" is a pair of leaves, one of each tree, that some row reaches.
    keys = np.ravel_multi_index(reached, sizes)
    pairs = np.unique(keys)
    leaves = _with_converses(np.array(np.unravel_index(pairs, sizes)), *both)
    sample = Sample.of(rows, np.searchsorted(pairs, keys), len(ours.rates), leaves.shape[1])
    found = _differences(sample, leaves, both)
    floor, recalls = _floor(ours, schema, rival), {}
    if floor is not None and ours.positive is not None and found["recall"]:
        for side, predicted, of_pair in zip(SIDES, both, leaves, strict=True):
            confusion = sample.merged(predicted.labels[of_pair], sample.n_classes)
            rates, key = event_rates(confusion, ours.positive)["recall"]
            recalls[side] = Recall(float(rates.rate[key]), float(rates.high[key]))
    plain = verdict(found, OBJECTIVES[schema.objective].metric)
    return found, held_to_floor(plain, found, floor, recalls)


def _differences(
    sample: Sample, leaves: Indexes, both: tuple[LeafPredictions, LeafPredictions]
) -> Differences:
    sizes = [len(predicted.labels) for predicted in both]
    labels = [predicted.labels[leaf] for predicted, leaf in zip(both, leaves, strict=True)]
    units = Units.of(sample).joined(_prior(sample, *labels))
    n_draws = units.affordable_draws(sample.n_classes * max(sizes))

    def scored(side: int) -> Resampled:
        observed = sample.merged(leaves[side], sizes[side]).table()
        score: Callable[[Floats], Draws] = partial(both[side].scores, observed=observed)
        own_units = units._replace(leaf=leaves[side][units.leaf])
        shape = sample.n_classes, sizes[side]
        return score(observed), bootstrap.resample(own_units, shape, n_draws, score)

    return differences(scored(0), scored(1))


def _floor(ours: LeafPredictions, schema: Schema, rival: Scorer) -> float | None:
    """This tree's floor on recall, or else the rival's if that is for the same event."""
    classes = classes_of(schema)
    event = classes_of(rival.schema).positive_class
    if classes.min_recall is not None or event is None or ours.positive is None:
        return classes.min_recall
    is_same = label_key(classes_of(rival.schema).labels[event]) == label_key(
        classes.labels[ours.positive]
    )
    return classes_of(rival.schema).min_recall if is_same else None


def _judged_like(ours: LeafPredictions, schema: Schema, rival: Scorer) -> LeafPredictions:
    """The rival's predictions, with its classes in this tree's order."""
    keys, its_keys = (
        [label_key(label) for label in classes_of(s).labels] for s in (schema, rival.schema)
    )
    if sorted(keys) != sorted(its_keys):
        odd = min(set(keys) ^ set(its_keys))
        finding = f"The trees have different classes: only one of them knows {odd!r}."
        raise refused("against", finding)
    its, order = LeafPredictions.of(rival.tree, rival.schema), [its_keys.index(key) for key in keys]
    rates = its.rates[order]
    if ours.has_unknown_class:  # neither tree knows it better
        rates = np.vstack([rates, np.full(len(its.labels), ours.rates[-1, 0])])
    return replace(ours, labels=np.argsort(order)[its.labels], rates=rates)


def _with_converses(leaves: Indexes, ours: LeafPredictions, theirs: LeafPredictions) -> Indexes:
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
