"""The tree as indented text, and as JSON."""

import json

from mctree.model.evaluate.description import describe_columns, tree_json
from mctree.model.explain.conditions import Condition
from mctree.model.export import captions
from mctree.model.schema import Schema
from mctree.model.tree import Tree


def to_text(tree: Tree, schema: Schema) -> str:
    lines = [captions.title(tree, schema), ""]
    pending = [(0, "all rows", "")]
    while pending:
        node_id, line, indent = pending.pop()
        node = tree.nodes[node_id]
        if node.test is None:
            label, rows = captions.verdict(node, schema)
            lines.append(f"{line} → {label} ({rows})")
            continue
        lines.append(line)
        yes, no = (Condition.of(node.test, side, schema).formula() for side in (True, False))
        pending.append((node.no, f"{indent}└─ {no}", f"{indent}   "))
        pending.append((node.yes, f"{indent}├─ {yes}", f"{indent}│  "))
    return "\n".join([*lines, ""])


def to_json(tree: Tree, schema: Schema) -> str:
    nodes = tree_json(tree, schema)
    document = {
        "format": nodes["format"],
        "target": schema.target,
        "classes": schema.classes,
        "columns": describe_columns(tree, schema),
        "note": captions.CLEANING,
        "root": nodes["root"],
    }
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
