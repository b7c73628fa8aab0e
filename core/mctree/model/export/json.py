"""The tree as JSON."""

import json
from typing import Any

from mctree.model.explain.structure import describe_columns, tree_json
from mctree.model.export import values
from mctree.model.schema import Feature, Schema
from mctree.model.tree import Tree


def to_json(tree: Tree, schema: Schema) -> str:
    nodes, columns = tree_json(tree, schema), describe_columns(tree, schema)
    document = {
        "format": nodes["format"],
        "target": schema.target,
        "outcome": schema.outcome.kind,
        **schema.outcome.answers(tree, schema).about(),
        "columns": [
            {**column, **_other_spellings(feature)}
            for feature, column in zip(schema.tested_by(tree), columns, strict=True)
        ],
        "note": values.CLEANING,
        "root": nodes["root"],
    }
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _other_spellings(feature: Feature) -> dict[str, Any]:
    merged = {text: code for text, code in feature.spellings.items() if code is not None}
    return {
        "spellings": {text: feature.categories[code] for text, code in merged.items()},
        "missing_values": values.gap_values(feature),
    }
