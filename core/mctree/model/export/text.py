"""The tree as an indented outline."""

from mctree.model.explain.appearance import branches
from mctree.model.export import captions
from mctree.model.schema import Schema
from mctree.model.tree import Tree


def to_text(tree: Tree, schema: Schema) -> str:
    lines, looks = [captions.title(tree, schema), ""], schema.outcome.looks(tree, schema)
    into, pending = branches(tree, schema), [(0, "all rows", "")]
    while pending:
        node_id, line, indent = pending.pop()
        node = tree.nodes[node_id]
        if node.test is None:
            lines.append(f"{line} → {looks.caption(node_id)}")
            continue
        lines.append(line)
        pending.append((node.no, f"{indent}└─ {into[node.no]['text']}", f"{indent}   "))
        pending.append((node.yes, f"{indent}├─ {into[node.yes]['text']}", f"{indent}│  "))
    return "\n".join([*lines, ""])
