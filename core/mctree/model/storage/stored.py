"""A tree as versioned JSON, which every later release must open."""

from collections.abc import Mapping
from typing import Any

from mctree.messages import refuse_unknown_format
from mctree.model.tree import SplitTest, Tree, TreeNode

STORED_FORMAT = 3  # format 1 has no weights, and formats 1 and 2 no `seen`

_OPTIONAL_COUNTS = ("validation_counts", "test_counts")
_WEIGHTS = ("weighted_counts", "squared_weights", "test_weighted_counts", "test_squared_weights")


def tree_to_stored(tree: Tree) -> dict[str, Any]:
    return {"format": STORED_FORMAT, "nodes": [_node_to_stored(node) for node in tree.nodes]}


def tree_from_stored(stored: Mapping[str, Any]) -> Tree:
    refuse_unknown_format("tree", stored["format"], STORED_FORMAT)
    return Tree(tuple(_node_from_stored(node) for node in stored["nodes"]))


def _node_to_stored(node: TreeNode) -> dict[str, Any]:
    stored: dict[str, Any] = {"label": node.label, "counts": list(node.counts)}
    for name in _OPTIONAL_COUNTS:
        if (counts := getattr(node, name)) is not None:
            stored[name] = list(counts)
    for name in _WEIGHTS:
        if (weights := getattr(node, name)) is not None:
            stored[name] = list(map(_exact_text, weights))
    if (test := node.test) is not None:
        stored["test"] = {
            "feature": test.feature,
            "op": test.op,
            "missing_goes_yes": test.missing_goes_yes,
            "threshold": _exact_text(test.threshold),
            "categories": sorted(test.categories),
        }
        stored["yes"], stored["no"] = node.yes, node.no
    if node.seen is not None:
        stored["seen"] = sorted(node.seen)
    return stored


def _node_from_stored(stored: Mapping[str, Any]) -> TreeNode:
    fields: dict[str, Any] = {
        name: tuple(stored[name]) for name in ("counts", *_OPTIONAL_COUNTS) if name in stored
    }
    fields |= {name: tuple(map(float, stored[name])) for name in _WEIGHTS if name in stored}
    if test := stored.get("test"):
        fields["test"] = SplitTest(
            feature=test["feature"],
            op=test["op"],
            missing_goes_yes=test["missing_goes_yes"],
            threshold=float(test["threshold"]),
            categories=frozenset(test["categories"]),
        )
        fields["yes"], fields["no"] = stored["yes"], stored["no"]
    if "seen" in stored:
        fields["seen"] = frozenset(stored["seen"])
    return TreeNode(label=stored["label"], **fields)


def _exact_text(number: float) -> str:
    """As text, because some databases respell the numbers in a JSON column."""
    return repr(float(number))
