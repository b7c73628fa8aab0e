"""A user's tree, counted on a job's rows and labelled."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mctree.editing.draft import Draft, read_draft
from mctree.editing.unforeseen import toward_more_risk, toward_most_rows
from mctree.messages import listing, percent, quote, refused
from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.access import classes_of, with_classes
from mctree.model.outcomes.classes.labels import leaf_labels
from mctree.model.outcomes.classes.rates import node_rates
from mctree.model.quality.splitting import validation_rows
from mctree.model.rows import Label
from mctree.model.schema import Problem, Schema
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
    draft = _counted(draft, problem, options)
    labels = leaf_labels(draft.tree, schema, options.method) | dict(draft.labels)
    tree = _labelled(draft.tree, labels)
    return tree if threshold is None else with_cut_off(tree, schema, threshold)


def with_event(schema: Schema, positive_class: Label) -> Schema:
    """The schema of a tree whose author names this event, beside a job that may name none."""
    classes = classes_of(schema)
    event = classes.index(positive_class, "positive_class")
    is_bound = classes.min_recall is not None or any(f.monotone for f in schema.features)
    if is_bound and (ours := classes.positive_class) is not None and ours != event:
        finding = f"The job's min_recall or directions are about {quote(classes.labels[ours])}."
        raise refused("positive_class", f"{finding} Name that class, or train another job.")
    return with_classes(schema, positive_class=event, event_is_named=True)


def with_cut_off(tree: Tree, schema: Schema, threshold: float) -> Tree:
    """The leaves whose risk is at least `threshold` are labelled positive, and no others."""
    if (event := classes_of(schema).positive_class) is None or not classes_of(
        schema
    ).event_is_named:
        finding = "A threshold needs it, to know whose probability to cut."
        raise refused("positive_class", f"{finding} The classes are {_shares(tree, schema)}.")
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
    return _counted(draft, problem, options).tree


def _counted(draft: Draft, problem: Problem, options: JobOptions) -> Draft:
    schema, train, validation = problem.schema, problem.train, None
    if (uct := options.resolved().uct) is not None:
        held = validation_rows(train, uct.validation_fraction, options.seed)
        train, validation = train.take(~held), train.take(held)
    draft = toward_most_rows(draft, train)
    if classes_of(schema).min_recall is not None:
        draft = replace(draft, tree=count_rows(draft.tree, train, None, None, schema.outcome))
        draft = toward_more_risk(draft, train, schema)
    return replace(
        draft, tree=count_rows(draft.tree, train, validation, problem.test, schema.outcome)
    )


def _shares(tree: Tree, schema: Schema) -> str:
    root = tree.nodes[0]
    shares = np.divide(root.train.by_weight, root.train.weight).tolist()
    pairs = zip(classes_of(schema).labels, shares, strict=True)
    text = listing([f"{quote(label)} ({percent(share)})" for label, share in pairs], shown=20)
    return f"{text}, by weight" if root.train.weights else text


def _labelled(tree: Tree, labels: Mapping[int, int]) -> Tree:
    nodes = (replace(node, label=labels.get(i, node.label)) for i, node in enumerate(tree.nodes))
    return replace(tree, nodes=tuple(nodes))
