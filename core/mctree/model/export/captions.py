"""What the outline and the pictures say of a tree and its nodes."""

from mctree.messages import counted, one_line, percent
from mctree.model.explain import appearance, wording
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.rows import label_key
from mctree.model.schema import Schema
from mctree.model.tree import Tree, TreeNode


def title(tree: Tree, schema: Schema) -> str:
    leaves = "1 leaf" if tree.n_leaves == 1 else f"{tree.n_leaves} leaves"
    noun = "weighted training row" if tree.nodes[0].train.weights else "training row"
    rows = counted(tree.nodes[0].train.n, noun)
    return one_line(f"Decision tree for {schema.target}: {leaves}, {rows}")


def label(leaf: TreeNode, schema: Schema) -> str:
    return one_line(label_key(classes_of(schema).labels[leaf.label]))


def class_name(schema: Schema, index: int) -> str:
    return one_line(wording.class_text(schema, index))


def shown_class(tree: Tree, schema: Schema, node: TreeNode) -> int:
    """Whose rate a node shows: the positive class, else a leaf's label, else the commonest."""
    if (positive := classes_of(schema).positive_class) is not None:
        return positive
    weights = node.train.by_weight
    return node.label if node.test is None else weights.index(max(weights))


def figures(tree: Tree, schema: Schema, node: TreeNode) -> list[str]:
    """A node's training rows, and the observed rate among them."""
    rows, weights = counted(node.train.n, "row"), node.train.by_weight
    if not sum(weights):
        return [rows]
    shown = shown_class(tree, schema, node)
    rate = f"{class_name(schema, shown)}: {weights[shown] / sum(weights):.1%}"
    return [rows, f"{rate} by weight" if node.train.weights else rate]


def support(leaf: TreeNode) -> str:
    """How far a leaf's training rows bear out its label."""
    rows, weights = counted(leaf.train.n, "row"), leaf.train.by_weight
    if leaf.train.weights and any(weights):
        return f"{percent(weights[leaf.label] / sum(weights))} by weight of {rows}"
    return f"{leaf.train.rows[leaf.label]:,} of {rows}"


def notes(tree: Tree, schema: Schema) -> list[str]:
    key = "Each box gives its training rows and the rate observed among them"
    if tree.nodes[0].train.weights is not None:
        key += ", with weights"
    gaps = appearance.gaps_note(tree, schema)
    return [f"{key}.", *([gaps] if gaps else [])]
