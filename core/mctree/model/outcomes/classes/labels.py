"""Which class a leaf predicts. The learner's kernels follow the same rules."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mctree.model.arrays import Floats
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.rates import smoothed_rates
from mctree.model.schema import Schema
from mctree.model.tree import Tree, TreeNode

# A class weighs its share of the rows to the power of minus this.
_RARITY_EXPONENTS = {"f1_macro": 0.6, "balanced_accuracy": 1.0}
_COST_TIE = 1e-12
# A search picks the leaves that look safest, so new rows bring them more events than training did.
# Under `min_recall`, each negative leaf is taken to miss this many more,
_UNSEEN_EVENTS_A_LEAF = 2.0
_MAX_MARGIN_SHARE = 2 / 3  # but all together no more than this share of what may be missed


class RecallAllowance(NamedTuple):
    """In weight of events."""

    misses: float  # with the margin
    leaf_margin: float
    max_margin: float
    typical_weight: float  # of one event

    @property
    def sure_misses(self) -> float:
        """A rule that misses more meets the floor without a margin."""
        return self.misses - min(self.leaf_margin, self.max_margin)


def decision_costs(class_weights: Sequence[float] | Floats, schema: Schema, method: str) -> Floats:
    """[actual, predicted]: what labels minimise, given the training rows' weight in each class."""
    if schema.objective == "cost":
        costs = np.array(classes_of(schema).error_costs, dtype=np.float64)
        return np.asarray(costs - costs.min(axis=1, keepdims=True))
    # c45 and uct label by majority under f1_macro, as published.
    by_rarity = schema.objective == "balanced_accuracy" or method == "frontier"
    exponent = _RARITY_EXPONENTS.get(schema.objective, 0.0) if by_rarity else 0.0
    totals = np.array(class_weights, dtype=np.float64)
    rarity = np.where(totals > 0, totals, 1.0) ** -exponent
    return np.asarray(rarity[:, None] * (1 - np.eye(len(totals))))


def leaf_labels(tree: Tree, schema: Schema, method: str) -> dict[int, int]:
    """The label that the learner would give each leaf of a counted tree, by leaf id.

    A leaf that no training row reaches is labelled as the nearest node above it that has rows.
    """
    classes = classes_of(schema)
    nodes, root = tree.nodes, tree.nodes[0]
    overall = np.add(root.train.by_weight, root.validation.rows if root.validation else 0)
    costs = decision_costs(overall, schema, method)
    labels = {0: _cheapest(root.train.by_weight, costs)}
    for node_id, node in enumerate(nodes):
        if node.test is not None:
            inherited = labels.pop(node_id)
            for child in node.yes, node.no:
                weights = nodes[child].train.by_weight
                labels[child] = _cheapest(weights, costs) if any(weights) else inherited
    if classes.min_recall is None or (event := classes.positive_class) is None:
        return labels
    risks = {leaf: smoothed_rates(tree, leaf)[event] for leaf in labels}
    cutoff = _recall_cutoff(tree, risks, event, classes.min_recall)
    return {
        leaf: event if risk >= cutoff else _likeliest_other(nodes[leaf].train.by_weight, event)
        for leaf, risk in risks.items()
    }


def _cheapest(weights: Sequence[float], costs: Floats) -> int:
    """Of labels that cost the same, the commonest class."""
    by_label = np.array(weights) @ costs
    is_cheapest = by_label - by_label.min() <= _COST_TIE * by_label
    return int(np.where(is_cheapest, weights, -1).argmax())


def _likeliest_other(weights: Sequence[float], event: int) -> int:
    return max((c for c in range(len(weights)) if c != event), key=weights.__getitem__)


def recall_allowance(root: TreeNode, event: int, min_recall: float) -> RecallAllowance:
    events = root.train.by_weight[event]
    typical_weight = (root.train.squares or root.train.rows)[event] / (events or 1.0)
    misses = (1 - min_recall) * events
    return RecallAllowance(
        misses, _UNSEEN_EVENTS_A_LEAF * typical_weight, _MAX_MARGIN_SHARE * misses, typical_weight
    )


def _recall_cutoff(tree: Tree, risks: dict[int, float], event: int, min_recall: float) -> float:
    """The highest risk at which the safer leaves together miss few enough events.

    The safest leaf needs no margin: a rule that only just meets the floor is better than none.
    """
    allowed, leaf_margin, max_margin, _ = recall_allowance(tree.nodes[0], event, min_recall)
    missed = 0.0
    for n_leaves, leaf in enumerate(sorted(risks, key=risks.__getitem__), start=1):
        missed += tree.nodes[leaf].train.by_weight[event]
        margin = min(n_leaves * leaf_margin, max_margin) if n_leaves > 1 else 0.0
        if missed + margin > allowed:
            return risks[leaf]
    return 0.0
