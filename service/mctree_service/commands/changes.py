"""The changes that `mctree edit` makes to a tree's JSON. The service checks the result."""

import math
from collections.abc import Iterator
from contextlib import suppress

from mctree_service.commands.client import Failure, Json
from mctree_service.commands.flags import listed


class ChangedTree:
    """Nodes keep the ids that they came with, whatever is changed first."""

    def __init__(self, tree: Json, kinds: dict[str, str]) -> None:
        self.tree, self._kinds = tree, kinds
        self._nodes = list(_preorder(tree["root"]))
        for node in self._nodes:  # the service takes each label that it is sent as fixed
            node.pop("label", None)
            if "fixed_label" in node:
                node["label"] = node.pop("fixed_label")

    def move(self, place: str, value: str) -> None:
        node = self._find(place)
        if "test" not in node:
            raise Failure(f"Node {place} is a leaf, so it has no test to move. Use --split.")
        test = self._test(node["test"]["feature"], value)
        if node["test"]["op"] != "missing":
            test["missing"] = node["test"]["missing"]
        node["test"] = test

    def prune(self, place: str) -> None:
        self._find(place).clear()

    def split(self, place: str, column: str, value: str) -> None:
        leaf = self._leaf(place)
        leaf.clear()
        leaf.update(test=self._test(column, value), yes={}, no={})

    def label(self, place: str, label: str) -> None:
        self._leaf(place)["label"] = label

    def unlabel(self, place: str) -> None:
        self._leaf(place).pop("label", None)

    def _test(self, column: str, value: str) -> Json:
        kind = self._kinds.get(column)
        if kind == "categorical":
            return {"feature": column, "op": "in", "values": listed(value)}
        test: Json = {"feature": column, "op": "<", "threshold": value}
        with suppress(ValueError):  # a date, or a mistake that the service will name
            if math.isfinite(number := float(value)):
                test["threshold"] = number
        return test

    def _leaf(self, place: str) -> Json:
        node = self._find(place)
        if "test" in node:
            raise Failure(f"Node {place} is no leaf. Add --prune {place} to make it one.")
        return node

    def _find(self, place: str) -> Json:
        """By id, or by the column of its test."""
        if place.isdecimal() and int(place) < len(self._nodes):
            found = [int(place)]
        else:
            tests = (node.get("test", {}).get("feature") for node in self._nodes)
            found = [node_id for node_id, column in enumerate(tests) if column == place]
        if len(found) > 1:
            raise Failure(f"Nodes {', '.join(map(str, found))} all test {place!r}. Name one.")
        node = self._nodes[found[0]] if found else None
        if node is None or not any(node is kept for kept in _preorder(self.tree["root"])):
            raise Failure(f"The tree has no node {place!r}, or it is pruned. --nodes lists them.")
        return node


def _preorder(node: Json) -> Iterator[Json]:
    yield node
    if "test" in node:
        yield from _preorder(node["yes"])
        yield from _preorder(node["no"])
