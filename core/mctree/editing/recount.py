"""A user's tree, counted on a job's rows and labelled."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mctree.editing.draft import Draft, read_draft
from mctree.messages import refused
from mctree.model.counting import counted
from mctree.model.evaluate.splitting import validation_rows
from mctree.model.labels import leaf_labels
from mctree.model.rates import node_rates
from mctree.model.risk import positive_class
from mctree.model.routing import goes_yes
from mctree.model.schema import Problem, Rows, Schema
from mctree.model.tree import Tree
from mctree.options import JobOptions


def own_tree(
    given: Mapping[str, Any] | Tree,
    problem: Problem,
    options: JobOptions,
    *,
    threshold: float | None = None,
) -> Tree:
    """A leaf's label comes from the cut-off, else from `given`, else from the learner's rule."""
    schema = problem.schema
    draft = Draft.of(given) if isinstance(given, Tree) else read_draft(given, schema)
    tree = counted_draft(draft, problem, options)
    labels = leaf_labels(tree, schema, options.method) | dict(draft.labels)
    tree = _labelled(tree, labels)
    return tree if threshold is None else with_cut_off(tree, schema, threshold)


def with_cut_off(tree: Tree, schema: Schema, threshold: float) -> Tree:
    """The leaves whose risk is at least `threshold` are labelled positive, and no others."""
    event = positive_class(tree, schema)
    if event is None:
        finding = "A cut-off needs an event. Train the job with positive_class."
        raise refused("threshold", finding)
    if not 0 <= threshold <= 1:
        raise refused("threshold", "It is a probability, from 0 to 1.")
    rates = node_rates(tree)
    flagged = rates[:, event] >= threshold
    rates[:, event] = -1
    changed = {
        leaf: event if flagged[leaf] else int(rates[leaf].argmax())
        for leaf, node in enumerate(tree.nodes)
        if node.test is None and flagged[leaf] != (node.label == event)
    }
    return _labelled(tree, changed)


def counted_draft(draft: Draft, problem: Problem, options: JobOptions) -> Tree:
    """Counted on the rows that the job's own trees were. The labels still mean nothing."""
    train, validation = problem.train, None
    if (uct := options.resolved().uct) is not None:
        held = validation_rows(train, uct.validation_fraction, options.seed)
        train, validation = train.take(~held), train.take(held)
    tree = _with_gaps_routed(draft, train)
    return counted(tree, train, validation, problem.test, len(problem.schema.classes))


def _with_gaps_routed(draft: Draft, train: Rows) -> Tree:
    """Where a test does not say, a gap goes with most of the training rows that have a value."""
    if not draft.open_gaps:
        return draft.tree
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
    return replace(draft.tree, nodes=tuple(nodes))


def _labelled(tree: Tree, labels: Mapping[int, int]) -> Tree:
    nodes = (replace(node, label=labels.get(i, node.label)) for i, node in enumerate(tree.nodes))
    return replace(tree, nodes=tuple(nodes))
