"""A tree's JSON, as a user gives it, checked against a schema."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Self

from mctree.errors import Invalid, suggest
from mctree.messages import quote, refused
from mctree.model.explain.structure import TREE_JSON_FORMAT
from mctree.model.rows import Label, label_key
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Tree, TreeNode
from mctree.options import MAX_DEPTH, MAX_LEAVES

_OPS = {"numeric": ("<", "missing"), "date": ("<", "missing"), "categorical": ("in", "missing")}


@dataclass(frozen=True)
class Draft:
    """A tree's tests, and what its author settled. The nodes' counts and labels mean nothing."""

    tree: Tree
    labels: Mapping[int, int] = field(default_factory=dict)  # by leaf id: those to keep
    open_gaps: frozenset[int] = frozenset()  # tests that do not say where a gap goes
    fixed: Mapping[int, int] = field(default_factory=dict)  # the labels that an author chose

    @classmethod
    def of(cls, tree: Tree) -> Self:
        leaves = {leaf: tree.nodes[leaf] for leaf in tree.leaf_ids}
        fixed = {i: node.fixed_label for i, node in leaves.items() if node.fixed_label is not None}
        return cls(tree, {i: node.label for i, node in leaves.items()}, fixed=fixed)


def read_draft(given: Any, schema: Schema, option: str = "tree") -> Draft:
    """`given` is a root node, a `tree` as the API shows it, or a reply or export that holds one."""
    reader = _Reader(schema)
    reader.add(*_root(given, option), depth=0)
    return Draft(
        Tree(tuple(reader.nodes)), reader.labels, frozenset(reader.open_gaps), reader.fixed
    )


def named_columns(given: Any, option: str) -> set[str]:
    """The columns that `given` tests, as far as it is well formed."""
    names, pending = set(), [_root(given, option)[0]]
    while pending:
        node = pending.pop()
        if isinstance(node, Mapping) and isinstance(test := node.get("test"), Mapping):
            names.add(str(test.get("feature")))
            pending += [node.get("yes"), node.get("no")]
    return names


def _root(given: Any, place: str) -> tuple[Any, str]:
    if isinstance(given, Mapping) and "tree" in given:
        given, place = given["tree"], f"{place}.tree"
    if not isinstance(given, Mapping) or "root" not in given:
        return given, place
    if given.get("format", TREE_JSON_FORMAT) != TREE_JSON_FORMAT:
        raise refused(f"{place}.format", f"This release of mctree reads format {TREE_JSON_FORMAT}.")
    return given["root"], f"{place}.root"


class _Fault(Exception):
    """What is wrong with the node at hand."""


class _Reader:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._features = {feature.name: index for index, feature in enumerate(schema.features)}
        self.nodes: list[TreeNode] = []
        self.labels: dict[int, int] = {}
        self.fixed: dict[int, int] = {}
        self.open_gaps: set[int] = set()

    def add(self, given: Any, place: str, depth: int) -> int:
        """Add a node and all below it, in preorder, and return its id."""
        node_id = len(self.nodes)
        try:
            test = self._read_node(given, node_id, depth)
        except _Fault as fault:
            raise Invalid(f"{place} (node {node_id}): {fault}", field=place) from None
        self.nodes.append(TreeNode(test=test))
        if test is not None:
            yes, no = (self.add(given[s], f"{place}.{s}", depth + 1) for s in ("yes", "no"))
            self.nodes[node_id] = replace(self.nodes[node_id], yes=yes, no=no)
        return node_id

    def _read_node(self, given: Any, node_id: int, depth: int) -> SplitTest | None:
        if node_id >= 2 * MAX_LEAVES - 1:
            raise _Fault(f"A tree has at most {2 * MAX_LEAVES - 1} nodes, or {MAX_LEAVES} leaves.")
        if depth > MAX_DEPTH:
            raise _Fault(f"A path has at most {MAX_DEPTH} tests.")
        if not isinstance(given, Mapping):
            raise _Fault("A node is an object: {} for a leaf, or one with test, yes and no.")
        lacking = [part for part in ("test", "yes", "no") if given.get(part) is None]
        if len(lacking) == 3:
            self._read_leaf(given, node_id)
            return None
        if lacking:
            raise _Fault(f"It has no {' or '.join(lacking)}. A split has test, yes and no.")
        return self._read_test(given["test"], node_id)

    def _read_leaf(self, given: Mapping[str, Any], node_id: int) -> None:
        if given.get("fixed_label") is not None:
            self.labels[node_id] = self.fixed[node_id] = self._label(given["fixed_label"])
        if given.get("label") is not None:
            self.labels[node_id] = self._label(given["label"])
            if "counts" not in given:  # else it was copied from a reply, and nobody chose it
                self.fixed[node_id] = self.labels[node_id]

    def _label(self, given: Any) -> int:
        outcome = self._schema.outcome
        if labels := outcome.editor(self._schema).labels:
            return _find([given], labels, "class")[0]
        raise _Fault(f"A label needs classes, but this tree predicts a {outcome.kind}. Drop it.")

    def _read_test(self, given: Any, node_id: int) -> SplitTest:
        if not isinstance(given, Mapping):
            raise _Fault("Its test must be an object with feature and op.")
        index = self._feature(given.get("feature"))
        feature, op, gaps = self._schema.features[index], given.get("op"), given.get("missing")
        if op not in _OPS[feature.kind]:
            ops = " or ".join(map(repr, _OPS[feature.kind]))
            raise _Fault(f"{feature.name!r} is {feature.kind}, so op is {ops}, not {quote(op)}.")
        if gaps not in (None, "yes", "no") or (op, gaps) == ("missing", "no"):
            raise _Fault(
                "missing names the branch of a missing value: yes or no, and yes if op is missing."
            )
        if op == "missing":
            return SplitTest(index, "missing", True)
        if gaps is None:
            self.open_gaps.add(node_id)
        if op == "<":
            return SplitTest(index, "<", gaps == "yes", _threshold(given.get("threshold"), feature))
        values = given.get("values")
        if not isinstance(values, list | tuple) or not values:
            raise _Fault(f"Its test needs values: a list of categories of {feature.name!r}.")
        noun = f"category of {feature.name!r} in the training rows"
        categories = frozenset(_find(values, feature.categories, noun))
        return SplitTest(index, "in", gaps == "yes", categories=categories)

    def _feature(self, name: Any) -> int:
        if not isinstance(name, str):
            raise _Fault("Its test needs a feature: the name of a column.")
        if name in self._features:
            return self._features[name]
        if name == self._schema.target or name in self._schema.other_columns:
            raise _Fault(
                f"Column {name!r} is no feature of this job: it is the target, ignored, left out, "
                "or gives the groups, weights or exposure."
            )
        raise _Fault(f"No column is named {quote(name)}.{suggest(name, self._features)}")


def _threshold(given: Any, feature: Feature) -> float:
    try:
        if feature.kind == "date":
            moment = datetime.fromisoformat(given)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
        if not isinstance(given, bool) and math.isfinite(given):
            return float(given)
    except (TypeError, ValueError, OverflowError):
        pass
    wanted = "a date, such as 2024-03-31" if feature.kind == "date" else "a number"
    raise _Fault(f"The threshold of {feature.name!r} must be {wanted}, not {quote(given)}.")


def _find(given: Sequence[Any], known: Sequence[Label], noun: str) -> list[int]:
    """Each value's index. 2, 2.0 and "2" are one value, as they are in a record."""
    index_of = {_key(label): index for index, label in enumerate(known)}
    for value in given:
        if _key(value) not in index_of:
            raise _Fault(f"{quote(value)} is no {noun}.{suggest(_key(value), index_of)}")
    return [index_of[_key(value)] for value in given]


def _key(value: Any) -> str:
    return label_key(int(value) if isinstance(value, float) and value.is_integer() else value)
