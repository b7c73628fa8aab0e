"""What the outline and the pictures say of a tree as a whole."""

from mctree.messages import counted, one_line
from mctree.model.explain import appearance
from mctree.model.schema import Schema
from mctree.model.tree import Tree


def title(tree: Tree, schema: Schema) -> str:
    leaves = "1 leaf" if tree.n_leaves == 1 else f"{tree.n_leaves} leaves"
    noun = "weighted training row" if tree.nodes[0].train.weights else "training row"
    rows = counted(tree.nodes[0].train.n, noun)
    subject = schema.outcome.looks(tree, schema).subject()
    return one_line(f"Decision tree for {subject}: {leaves}, {rows}")


def notes(tree: Tree, schema: Schema) -> list[str]:
    gaps = appearance.gaps_note(tree, schema)
    return [schema.outcome.looks(tree, schema).note(), *([gaps] if gaps else [])]
