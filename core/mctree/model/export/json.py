"""The tree as JSON."""

import json

from mctree.model.evaluate.description import describe_columns, tree_json
from mctree.model.export import captions
from mctree.model.schema import Schema
from mctree.model.tree import Tree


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
