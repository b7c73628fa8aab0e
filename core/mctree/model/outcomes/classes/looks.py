"""A tree of classes is drawn with a colour for each, and a bar of their shares."""

from itertools import accumulate

from mctree.messages import counted, one_line, percent
from mctree.model.explain.appearance import PALETTE, PLAIN_COLOUR
from mctree.model.outcomes.classes.access import classes_of, is_risk_tree
from mctree.model.outcomes.classes.rates import smoothed_rates
from mctree.model.outcomes.classes.sentences import class_text
from mctree.model.outcomes.looks import BarPart, LegendEntry, Looks, NodeLook
from mctree.model.rows import label_key
from mctree.model.schema import Schema
from mctree.model.tree import Sums, Tree, TreeNode


def class_colours(schema: Schema) -> list[str] | None:
    """By class; the positive class has the warm one. None where classes outnumber the colours."""
    if schema.outcome.n_labels > len(PALETTE):
        return None
    colours = list(PALETTE[1 : schema.outcome.n_labels])
    colours.insert(classes_of(schema).positive_class or 0, PALETTE[0])
    return colours


class ClassLooks(Looks):
    def __init__(self, tree: Tree, schema: Schema) -> None:
        super().__init__(tree, schema)
        self._event, self._colours = classes_of(schema).positive_class, class_colours(schema)
        self._keys = [one_line(label_key(label)) for label in classes_of(schema).labels]
        self._shows_risk = is_risk_tree(schema)

    def node(self, node_id: int) -> NodeLook:
        node = self.tree.nodes[node_id]
        present = (f"{key}: {n:,}" for key, n in zip(self._keys, node.train.rows, strict=True) if n)
        look: NodeLook = {
            "answer": None,
            "aside": None,
            "support": counted(node.train.n, "row"),
            "test": None,
            "figures": self._figures(node),
            "facts": [],
            "colour": None,
            "bar": self._bar(node),
            "mark": None,
            "bar_text": ", ".join(present) or "no rows",
        }
        if self._event is not None:
            risk = f"{smoothed_rates(self.tree, node_id)[self._event]:.1%}"
            look["facts"].append(f"risk of {self._name(self._event)}: {risk}")
            look["aside"] = f"{risk} risk" if self._shows_risk and node.test is None else None
        if node.test is not None:
            look["facts"].append(counted(node.train.n, "training row"))
            return look
        look["answer"], look["support"] = self._keys[node.label], _right(node.label, node.train)
        look["colour"] = self._colours[node.label] if self._colours else None
        look["facts"].append(f"right for {look['support']} in training")
        if node.fixed_label == node.label:
            look["facts"].append("label fixed by the tree's author")
        if node.test_rows is not None:
            look["test"] = _right(node.label, node.test_rows) if node.test_rows.n else "no rows"
            look["facts"].append(f"{look['test']} in test")
        return look

    def caption(self, leaf_id: int) -> str:
        leaf = self.tree.nodes[leaf_id]
        return f"{self._keys[leaf.label]} ({_right(leaf.label, leaf.train)})"

    def legend(self) -> list[LegendEntry]:
        return [{"text": self._name(i), "colour": c} for i, c in enumerate(self._colours or ())]

    def note(self) -> str:
        weights = "" if self.tree.nodes[0].train.weights is None else ", with weights"
        return f"Each box gives its training rows and the rate observed among them{weights}."

    def _name(self, index: int) -> str:
        return one_line(class_text(self.schema, index))

    def _shown_class(self, node: TreeNode) -> int:
        """Whose rate a node shows: the positive class, else a leaf's label, else the commonest."""
        if self._event is not None:
            return self._event
        weights = node.train.by_weight
        return node.label if node.test is None else weights.index(max(weights))

    def _figures(self, node: TreeNode) -> list[str]:
        rows, weights = counted(node.train.n, "row"), node.train.by_weight
        if not sum(weights):
            return [rows]
        shown = self._shown_class(node)
        rate = f"{self._name(shown)}: {weights[shown] / sum(weights):.1%}"
        return [rows, f"{rate} by weight" if node.train.weights else rate]

    def _bar(self, node: TreeNode) -> list[BarPart]:
        """The class whose rate is shown comes first, so that nodes can be compared by eye."""
        weights, shown, colours = node.train.by_weight, self._shown_class(node), self._colours
        parts = [(weights[shown], colours[shown] if colours else PLAIN_COLOUR)]
        parts += [(weights[i], colour) for i, colour in enumerate(colours or ()) if i != shown]
        parts = [(weight / sum(weights), colour) for weight, colour in parts if weight]
        starts = accumulate((share for share, _ in parts), initial=0.0)
        return [
            {"start": start, "end": start + share, "colour": colour}
            for start, (share, colour) in zip(starts, parts, strict=False)
        ]


def _right(label: int, sums: Sums) -> str:
    """How far some rows bear out a label. A weighted tree chose it by weight."""
    rows, weights = counted(sums.n, "row"), sums.by_weight
    if sums.weights and any(weights):
        return f"{percent(weights[label] / sum(weights))} by weight of {rows}"
    return f"{sums.rows[label]:,} of {rows}"
