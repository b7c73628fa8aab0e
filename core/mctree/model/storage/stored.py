"""A tree as versioned JSON, which every later release must open."""

from collections.abc import Mapping
from typing import Any

from mctree.messages import refuse_unknown_format
from mctree.model.tree import ROW_SETS, SplitTest, Sums, Tree, TreeNode

STORED_FORMAT = 3  # format 1 has no weights, and formats 1 and 2 no `seen`

# For each set of rows, the keys of its `Sums`.
_KEYS = {
    rows: [prefix + key for key in ("counts", "weighted_counts", "squared_weights", "target")]
    for rows, prefix in zip(ROW_SETS, ("", "validation_", "test_"), strict=True)
}


def tree_to_stored(tree: Tree) -> dict[str, Any]:
    return {"format": STORED_FORMAT, "nodes": [_node_to_stored(node) for node in tree.nodes]}


def tree_from_stored(stored: Mapping[str, Any]) -> Tree:
    refuse_unknown_format("tree", stored["format"], STORED_FORMAT)
    return Tree(tuple(_node_from_stored(node) for node in stored["nodes"]))


def _node_to_stored(node: TreeNode) -> dict[str, Any]:
    stored: dict[str, Any] = {"label": node.label}
    for rows, (of_counts, *of_others) in _KEYS.items():
        if (sums := node.sums(rows)) is not None:
            stored[of_counts] = list(sums.rows)
            for key, numbers in zip(of_others, sums[1:], strict=True):
                if numbers:
                    stored[key] = list(map(_exact_text, numbers))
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
    if node.fixed_label is not None:
        stored["fixed_label"] = node.fixed_label
    return stored


def _node_from_stored(stored: Mapping[str, Any]) -> TreeNode:
    fields: dict[str, Any] = {"fixed_label": stored.get("fixed_label")}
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
    train, validation, test_rows = (_sums_from_stored(stored, *keys) for keys in _KEYS.values())
    assert train is not None
    return TreeNode(stored["label"], train, validation, test_rows, **fields)


def _sums_from_stored(stored: Mapping[str, Any], of_counts: str, *of_others: str) -> Sums | None:
    if of_counts not in stored:
        return None
    named = zip(Sums._fields[1:], of_others, strict=True)
    others = {name: tuple(map(float, stored[key])) for name, key in named if key in stored}
    return Sums(tuple(stored[of_counts]), **others)


def _exact_text(number: float) -> str:
    """As text, because some databases respell the numbers in a JSON column."""
    return repr(float(number))
