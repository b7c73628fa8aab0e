"""Where a user's test sends gaps and new categories, if it does not say."""

from dataclasses import replace

import numpy as np

from mctree.editing.draft import Draft
from mctree.model.routing import goes_yes, values_at_tests
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.model.tree import Tree, TreeNode


def toward_most_rows(draft: Draft, train: Rows) -> Draft:
    """A gap goes with most of the training rows that have a value."""
    if not draft.open_gaps:
        return draft
    nodes = list(draft.tree.nodes)
    reaching = {0: np.arange(len(train))}
    for node_id, node in enumerate(nodes):
        rows = reaching.pop(node_id)
        if (test := node.test) is None:
            continue
        column = train.values[test.feature, rows]
        yes, gaps = goes_yes(test, column), np.isnan(column)
        if node_id in draft.open_gaps and 2 * yes.sum() > (~gaps).sum():
            nodes[node_id] = replace(node, test=replace(test, missing_goes_yes=True))
            yes |= gaps
        reaching[node.yes], reaching[node.no] = rows[yes], rows[~yes]
    return replace(draft, tree=Tree(tuple(nodes)))


def toward_more_risk(counted: Draft, train: Rows, schema: Schema) -> Draft:
    """What a node's rows never had takes its riskier side. No training row changes its leaf.

    An unlisted category answers no, so a test that lists the riskier side is turned round.
    """
    nodes, risks = list(counted.tree.nodes), schema.outcome.levels(counted.tree)
    assert risks is not None
    for node_id, test, column in values_at_tests(counted.tree, train.values):
        node, feature = nodes[node_id], schema.features[test.feature]
        if risks[node.yes] == risks[node.no]:
            continue
        is_yes_riskier = bool(risks[node.yes] > risks[node.no])
        if node_id in counted.open_gaps and not np.isnan(column).any():
            test = replace(test, missing_goes_yes=is_yes_riskier)
        known = range(len(feature.categories)) if feature.ordered else node.seen or ()
        if is_yes_riskier and (others := frozenset(known) - test.categories):
            test = replace(test, categories=others, missing_goes_yes=not test.missing_goes_yes)
            node = replace(node, yes=node.no, no=node.yes)
        nodes[node_id] = replace(node, test=test)
    return _in_preorder(nodes, counted)


def _in_preorder(nodes: list[TreeNode], draft: Draft) -> Draft:
    new_id: dict[int, int] = {}
    pending = [0]
    while pending:
        old_id = pending.pop()
        new_id[old_id] = len(new_id)
        if nodes[old_id].test is not None:
            pending += [nodes[old_id].no, nodes[old_id].yes]
    renumbered = tuple(
        replace(node, yes=new_id[node.yes], no=new_id[node.no]) if node.test else node
        for node in map(nodes.__getitem__, new_id)
    )
    labels, fixed = (
        {new_id[i]: label for i, label in by_leaf.items()}
        for by_leaf in (draft.labels, draft.fixed)
    )
    return Draft(Tree(renumbered), labels, fixed=fixed)
