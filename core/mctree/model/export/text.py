"""The tree as an indented outline."""

from mctree.model.explain.conditions import Condition
from mctree.model.export import captions
from mctree.model.schema import Schema
from mctree.model.tree import Tree


def to_text(tree: Tree, schema: Schema) -> str:
    lines, looks = [captions.title(tree, schema), ""], schema.outcome.looks(tree, schema)
    pending = [(0, "all rows", "")]
    while pending:
        node_id, line, indent = pending.pop()
        node = tree.nodes[node_id]
        if node.test is None:
            lines.append(f"{line} → {looks.caption(node_id)}")
            continue
        lines.append(line)
        yes, no = (Condition.of(node.test, side, schema).formula() for side in (True, False))
        pending.append((node.no, f"{indent}└─ {no}", f"{indent}   "))
        pending.append((node.yes, f"{indent}├─ {yes}", f"{indent}│  "))
    return "\n".join([*lines, ""])
