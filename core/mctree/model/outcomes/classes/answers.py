"""A tree of classes answers with a label, and a probability for each class."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from mctree.model.explain.reasons import PathReason
from mctree.model.outcomes.answers import Aim, Answers, NodeFields, Output, RuleFields
from mctree.model.outcomes.classes import sentences
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.rates import by_class, node_rates
from mctree.model.outcomes.classes.reasons import Reasoner
from mctree.model.rows import Label, label_key
from mctree.model.schema import Schema
from mctree.model.tree import Step, Tree


class ClassAnswers(Answers):
    no_other_answer = "another prediction"

    def __init__(self, tree: Tree, schema: Schema) -> None:
        super().__init__(tree, schema)
        self._classes = classes_of(schema)
        self._labels, self._event = self._classes.labels, self._classes.positive_class

    @cached_property
    def outputs(self) -> Sequence[Output]:
        labels = self._labels
        return (
            Output("label", [labels[node.label] for node in self.tree.nodes], choices=labels),
            Output("probabilities", node_rates(self.tree), (), labels, "probability", self._event),
        )

    def answer(self, node_id: int) -> dict[str, Any]:
        label, rates = (output.by_node[node_id] for output in self.outputs)
        return {"label": label, "probabilities": by_class(self.schema, rates.tolist())}

    def about(self) -> dict[str, Any]:
        return {
            "classes": list(self._labels),
            "class_keys": list(map(label_key, self._labels)),
            "positive_class": None if self._event is None else self._labels[self._event],
        }

    def node(self, node_id: int) -> NodeFields:
        node, answer = self.tree.nodes[node_id], self.answer(node_id)
        rates = answer["probabilities"]
        fields: NodeFields = {
            "n": node.train.n,
            "value": None if self._event is None else rates[label_key(self._labels[self._event])],
            "counts": by_class(self.schema, node.train.rows),
            "probabilities": rates,
        }
        if node.test is None:
            fields["label"] = answer["label"]
        if node.fixed_label is not None:
            fields["fixed_label"] = self._labels[node.fixed_label]
        if node.train.weights is not None:
            fields["weighted_counts"] = by_class(self.schema, node.train.weights)
        return fields

    def rule(self, leaf_id: int) -> RuleFields:
        test = self.tree.nodes[leaf_id].test_rows
        return {
            **self.node(leaf_id),
            "test_counts": by_class(self.schema, test.rows) if test else None,
        }

    def verdict(self, leaf_id: int) -> str:
        return sentences.verdict(self.tree, self.schema, leaf_id)

    def evidence(self, leaf_id: int) -> str:
        return sentences.evidence(self.tree, self.schema, leaf_id)

    def support(self, leaf_id: int) -> tuple[str, Any]:
        return "counts", by_class(self.schema, self.tree.nodes[leaf_id].train.rows)

    def class_index(self, label: Label, option: str) -> int:
        return self._classes.index(label, option)

    def reasons(self, path: Sequence[Step], toward: int | None) -> dict[int, PathReason]:
        if not path:
            return {}
        label = self.tree.nodes[path[-1].child].label
        return self._reasoner.reasons(path, label if toward is None else toward)

    @property
    def n_aims(self) -> int:
        return len(self._labels) - 1

    def aim(self, leaf_id: int, other: int) -> Aim | None:
        label = self.tree.nodes[other].label
        if label == self.tree.nodes[leaf_id].label:
            return None
        return Aim(label, 1 if label == self._event else -1)

    def reached(self, other: int, aim: Aim) -> tuple[dict[str, Any], str]:
        label = self.tree.nodes[other].label
        return {"label": self._labels[label]}, f"be {sentences.class_text(self.schema, label)}"

    @cached_property
    def _reasoner(self) -> Reasoner:
        return Reasoner(self.tree, self.schema)
