"""Which of a job's constraints a tree breaks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from mctree.errors import Notice
from mctree.messages import notice, rough
from mctree.model.arrays import Mask
from mctree.model.explain.conditions import Condition, merged_conditions
from mctree.model.feature_costs import lenient_cap, path_costs
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.options import JobOptions

Region = Mapping[int, Condition]  # by feature

_SHARE_SLACK = 1e-9  # for the rounding of sums


def broken_constraints(tree: Tree, schema: Schema, options: JobOptions) -> list[Notice]:
    """Of a tree that has been counted."""
    return [
        *broken_by_tests(tree, schema, options),
        *_thin_leaves(tree, options),
        *small_shares(tree, schema, options),
        *schema.outcome.editor(schema).broken_constraints(tree),
        *reversed_directions(tree, schema),
    ]


def broken_by_tests(tree: Tree, schema: Schema, options: JobOptions) -> list[Notice]:
    """Those that the tests break whatever the rows."""
    cost, cap = max(path_costs(tree, schema)), options.max_feature_cost
    excesses = {}
    if tree.n_leaves > options.max_leaves:
        excesses["max_leaves"] = f"The tree has {tree.n_leaves} leaves"
    if options.max_depth is not None and tree.depth > options.max_depth:
        excesses["max_depth"] = f"The longest path has {tree.depth} tests"
    if cap is not None and cost > lenient_cap(cap):
        excesses["max_feature_cost"] = f"The dearest path costs {cost:g}"
    return [
        _broken(name, f"{finding}, but {name} is {getattr(options, name):g}.")
        for name, finding in excesses.items()
    ] + list(_jumbled_levels(tree, schema))


def _jumbled_levels(tree: Tree, schema: Schema) -> Iterator[Notice]:
    jumbled = {}
    for path in tree.paths().values():
        node_id, before = 0, dict[int, Condition]()
        for test, yes, child in path:
            feature = schema.features[test.feature]
            if feature.ordered:
                reached = before.get(test.feature, Condition(test.feature, feature))
                sides = (level in test.categories for level in reached.admitted_categories())
                if len(list(groupby(sides))) > 2:
                    jumbled[node_id] = feature.name
                before[test.feature] = reached.after(test, yes)
            node_id = child
    for node_id, name in jumbled.items():
        yield _broken("levels", f"Node {node_id} cuts the levels of {name!r} more than once.", name)


def _thin_leaves(tree: Tree, options: JobOptions) -> Iterator[Notice]:
    floor = options.min_leaf_rows or 0
    rows = {leaf: tree.nodes[leaf].train.n for leaf in tree.leaf_ids}
    thinnest = min(rows, key=rows.__getitem__)
    if floor > 1 and rows[thinnest] < floor:
        finding = f"Leaf {thinnest} has {rows[thinnest]} of the training rows"
        yield _broken("min_leaf_rows", f"{finding}, but min_leaf_rows is {floor}.")


def small_shares(tree: Tree, schema: Schema, options: JobOptions) -> Iterator[Notice]:
    if (floor := options.min_leaf_share) is None:
        return
    sizes = [schema.outcome.size(node.train) for node in tree.nodes]
    smallest = min(tree.leaf_ids, key=sizes.__getitem__)
    if (share := sizes[smallest] / sizes[0]) < floor * (1 - _SHARE_SLACK):
        finding = f"Leaf {smallest} has a share of {rough(share, 4)} of the training rows"
        yield _broken("min_leaf_share", f"{finding}, but min_leaf_share is {floor:g}.")


def reversed_directions(tree: Tree, schema: Schema) -> Iterator[Notice]:
    """Two leaves are ordered by a feature if a record can move between them by that one alone."""
    tested = tree.tested_features
    levels = (
        schema.outcome.levels(tree) if any(schema.features[i].monotone for i in tested) else None
    )
    if levels is None:
        return
    leaves, paths = tree.leaf_ids, tree.paths().values()
    regions = [{c.index: c for c in merged_conditions(path, schema)} for path in paths]
    admitted = {index: _admitted(tree, schema, index, regions) for index in tested}
    apart = {index: ~(admits @ admits.T) for index, admits in admitted.items()}
    n_apart = np.sum(list(apart.values()), axis=0)
    editor = schema.outcome.editor(schema)
    levels, flagged = levels[leaves], editor.flagged(tree)[leaves]
    falls = (levels[:, None] > levels) | (flagged[:, None] > flagged)
    for index in tested:
        feature = schema.features[index]
        if feature.monotone is None:
            continue
        in_order = admitted[index][:, :-2]
        # [a, b]: b admits a value above one that a admits.
        rises = np.logical_or.accumulate(in_order, axis=1)[:, :-1] @ in_order[:, 1:].T
        wrong_way = falls if feature.monotone == "increasing" else falls.T
        for low, high in np.argwhere(rises & (n_apart == apart[index]) & wrong_way)[:1]:
            message = (
                f"Raising {feature.name!r} can move a record from leaf {leaves[low]} to leaf "
                f"{leaves[high]}, whose {editor.directed} breaks the direction "
                f"{feature.monotone}."
            )
            yield _broken("monotone", message, feature.name)


def _admitted(tree: Tree, schema: Schema, index: int, regions: Sequence[Region]) -> Mask:
    """[leaf, value], for a value of each kind that the tests tell apart.

    The values rise, but for the last two: an unseen category, and a gap.
    """
    feature = schema.features[index]
    values: list[float]
    if feature.kind == "categorical":
        values = [*range(len(feature.categories) + 1), math.nan]
    else:
        tests = (node.test for node in tree.nodes)
        cuts = {t.threshold for t in tests if t and t.feature == index and t.op == "<"}
        values = [-math.inf, *sorted(cuts), math.nan, math.nan]
    anything = Condition(index, feature)
    return np.array([[r.get(index, anything).holds(value) for value in values] for r in regions])


def _broken(constraint: str, message: str, column: str | None = None) -> Notice:
    return notice(f"breaks_{constraint}", message, column)
