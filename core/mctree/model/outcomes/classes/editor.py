"""The labels, the event and the cut-off of a user's tree, and the floor on recall."""

from collections.abc import Iterator, Sequence

import numpy as np

from mctree.errors import Notice
from mctree.messages import listing, notice, percent, quote, refused
from mctree.model.arrays import Mask
from mctree.model.outcomes.classes.access import classes_of, with_classes
from mctree.model.outcomes.classes.labels import leaf_labels
from mctree.model.outcomes.classes.rates import node_rates
from mctree.model.outcomes.editor import Editor, Threshold, labelled
from mctree.model.rows import Label
from mctree.model.schema import Schema
from mctree.model.tree import Tree


class ClassEditor(Editor):
    directed = "risk or label"

    @property
    def labels(self) -> tuple[Label, ...]:
        return classes_of(self.schema).labels

    @property
    def event(self) -> Label | None:
        index = classes_of(self.schema).positive_class
        return None if index is None else self.labels[index]

    @property
    def named_event(self) -> Label | None:
        return self.event if classes_of(self.schema).event_is_named else None

    @property
    def is_cautious(self) -> bool:
        return classes_of(self.schema).min_recall is not None

    def leaf_labels(self, tree: Tree, method: str) -> dict[int, int]:
        return leaf_labels(tree, self.schema, method)

    def flagged(self, tree: Tree) -> Mask:
        event = classes_of(self.schema).positive_class
        return np.array([node.label == event for node in tree.nodes])

    def broken_constraints(self, tree: Tree) -> list[Notice]:
        return [*_missed_recall(tree, self.schema), *_cleared_unknowns(tree, self.schema)]

    def with_event(self, positive_class: Label) -> Schema:
        classes = classes_of(self.schema)
        event = classes.index(positive_class, "positive_class")
        is_bound = self.is_cautious or any(feature.monotone for feature in self.schema.features)
        if is_bound and classes.positive_class not in (None, event):
            finding = f"The job's min_recall or directions are about {quote(self.event)}."
            raise refused("positive_class", f"{finding} Name that class, or train another job.")
        return with_classes(self.schema, positive_class=event, event_is_named=True)

    def with_cut_off(self, tree: Tree, threshold: Threshold) -> Tree:
        """The leaves whose risk is at least `threshold` are labelled positive, and no others."""
        event = classes_of(self.schema).positive_class
        if event is None or self.named_event is None:
            finding = "A threshold needs it, to know whose probability to cut."
            raise refused("positive_class", f"{finding} The classes are {self._shares(tree)}.")
        if isinstance(threshold, Sequence) or not 0 <= threshold <= 1:
            raise refused("threshold", "It is a probability, from 0 to 1.")
        rates = node_rates(tree)
        flagged = rates[:, event] >= threshold
        rates[:, event] = -1
        changed = {
            leaf: event if flagged[leaf] else int(rates[leaf].argmax())
            for leaf, node in enumerate(tree.nodes)
            if node.test is None and flagged[leaf] != (node.label == event)
        }
        return labelled(tree, changed)

    def _shares(self, tree: Tree) -> str:
        root = tree.nodes[0]
        shares = np.divide(root.train.by_weight, root.train.weight).tolist()
        pairs = zip(self.labels, shares, strict=True)
        text = listing([f"{quote(label)} ({percent(share)})" for label, share in pairs], shown=20)
        return f"{text}, by weight" if root.train.weights else text


def _missed_recall(tree: Tree, schema: Schema) -> Iterator[Notice]:
    classes = classes_of(schema)
    positive = classes.positive_class
    if classes.min_recall is None or positive is None:
        return
    leaves = [node for node in tree.nodes if node.test is None]
    found = sum(node.train.by_weight[positive] for node in leaves if node.label == positive)
    recall = found / tree.nodes[0].train.by_weight[positive]
    if recall < classes.min_recall:
        finding = f"The tree's recall on the training rows is {recall:.3f}"
        yield notice("breaks_min_recall", f"{finding}, but min_recall is {classes.min_recall:g}.")


def _cleared_unknowns(tree: Tree, schema: Schema) -> Iterator[Notice]:
    """Tests whose author lets a gap, which training never had, be cleared on the safer side."""
    classes = classes_of(schema)
    if classes.min_recall is None or (event := classes.positive_class) is None:
        return
    risks, careless = node_rates(tree)[:, event], {}
    for leaf_id, path in tree.paths().items():
        node_id = 0
        for test, yes, child in path if tree.nodes[leaf_id].label != event else ():
            feature, node = schema.features[test.feature], tree.nodes[node_id]
            takes_new_gaps = not feature.had_gaps and test.missing_goes_yes == yes
            is_safer = risks[child] < risks[node.no if yes else node.yes]
            if is_safer and takes_new_gaps:
                careless[node_id] = feature.name
            node_id = child
    for node_id, name in careless.items():
        message = (
            f"Node {node_id} sends a missing value of {name!r}, which training never had, to its "
            "safer side. Leave missing out of its test, and it will take the riskier side."
        )
        yield notice("breaks_min_recall", message, name)
