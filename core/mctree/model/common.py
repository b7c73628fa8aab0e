"""Which categories enough people share that naming one points to nobody."""

from dataclasses import replace

import numpy as np

from mctree.model.explain.conditions import Condition
from mctree.model.schema import Problem, Schema
from mctree.model.tree import Tree

FEWEST_PEOPLE = 10


def with_common_categories(problem: Problem) -> Problem:
    """Sets `Feature.common` from the training rows. The rows of one group count once."""
    features, groups = list(problem.schema.features), problem.train.groups
    for index, feature in enumerate(features):
        if not (n_categories := len(feature.categories)):
            continue
        present = ~np.isnan(column := problem.train.values[index])
        codes = column[present].astype(np.int64)
        if groups is not None:
            pairs = groups[present].astype(np.int64) * n_categories + codes
            codes = np.unique(pairs) % n_categories
        common = np.flatnonzero(np.bincount(codes) >= FEWEST_PEOPLE)
        features[index] = replace(feature, common=tuple(common.tolist()))
    return replace(problem, schema=replace(problem.schema, features=tuple(features)))


def proven_common(tree: Tree, schema: Schema) -> dict[int, range]:
    """By feature, those that the tree's own counts show to be common, as older schemas don't say.

    Categories are stored commonest first. So where a branch has enough rows for each category that
    can take it, the first of those is common, and so is every earlier one.
    """
    proven: dict[int, range] = {}
    if schema.group_column is not None:
        return proven
    for node in tree.nodes:
        if (test := node.test) is None or test.op != "in":
            continue
        feature = schema.features[test.feature]
        if feature.common or feature.withheld or feature.ordered:
            continue
        for yes, child in ((True, node.yes), (False, node.no)):
            branch = Condition.of(test, yes, schema)
            codes, n_rows = branch.admitted_categories(), tree.nodes[child].train.n
            may_be_gaps = branch.admits_gap and feature.had_gaps
            if codes and not may_be_gaps and n_rows >= FEWEST_PEOPLE * len(codes):
                n_proven = max(codes[0] + 1, len(proven.get(test.feature, ())))
                proven[test.feature] = range(n_proven)
    return proven
