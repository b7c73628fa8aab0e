"""A user's tree, counted on a job's rows and labelled."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mctree.editing.draft import Draft, read_draft
from mctree.editing.unforeseen import toward_more_risk, toward_most_rows
from mctree.model.counting import count_rows
from mctree.model.outcomes.editor import Threshold, labelled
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
    threshold: Threshold | None = None,
) -> Tree:
    """A leaf's label comes from the cut-off, else from `given`, else from the learner's rule."""
    schema = problem.schema
    draft = Draft.of(given) if isinstance(given, Tree) else read_draft(given, schema)
    draft = _counted(draft, problem, options)
    by_rows = schema.outcome.editor(schema).leaf_labels(draft.tree, options.method)
    tree = labelled(draft.tree, {**by_rows, **draft.labels})
    if threshold is not None:  # the marks stay, for when the cut-off is taken off
        return with_cut_off(_marked(tree, draft.fixed), schema, threshold)
    tree = _marked(tree, {leaf: draft.labels[leaf] for leaf in draft.fixed})
    return with_overrides_marked(tree, schema, options.method)


def with_overrides_marked(tree: Tree, schema: Schema, method: str) -> Tree:
    """A label that a leaf's rows would not give it is its author's."""
    by_rows = schema.outcome.editor(schema).leaf_labels(tree, method)
    given = {leaf: tree.nodes[leaf].label for leaf in by_rows}
    return _marked(tree, {leaf: label for leaf, label in given.items() if label != by_rows[leaf]})


def with_event(schema: Schema, positive_class: Label) -> Schema:
    return schema.outcome.editor(schema).with_event(positive_class)


def with_cut_off(tree: Tree, schema: Schema, threshold: Threshold) -> Tree:
    return schema.outcome.editor(schema).with_cut_off(tree, threshold)


def counted_draft(draft: Draft, problem: Problem, options: JobOptions) -> Tree:
    """Counted on the rows that the job's own trees were. The labels still mean nothing."""
    return _counted(draft, problem, options).tree


def _marked(tree: Tree, fixed: Mapping[int, int]) -> Tree:
    nodes = list(tree.nodes)
    for leaf, label in fixed.items():
        nodes[leaf] = replace(nodes[leaf], fixed_label=label)
    return Tree(tuple(nodes))


def _counted(draft: Draft, problem: Problem, options: JobOptions) -> Draft:
    schema, train, validation = problem.schema, problem.train, None
    if (uct := options.resolved().uct) is not None:
        held = validation_rows(train, uct.validation_fraction, options.seed)
        train, validation = train.take(~held), train.take(held)
    draft = toward_most_rows(draft, train)
    if schema.outcome.editor(schema).is_cautious:
        draft = replace(draft, tree=count_rows(draft.tree, train, None, None, schema.outcome))
        draft = toward_more_risk(draft, train, schema)
    return replace(
        draft, tree=count_rows(draft.tree, train, validation, problem.test, schema.outcome)
    )
