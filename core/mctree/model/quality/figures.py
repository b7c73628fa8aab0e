"""Metrics as JSON: in brief for lists of trees, and in full for one."""

from collections.abc import Sequence

from mctree.model.quality.shapes import MetricSets, ScoreSets
from mctree.model.schema import Schema
from mctree.model.tree import Tree


def score_sets(trees: Sequence[Tree], schema: Schema) -> list[ScoreSets]:
    """The scores of trees that count the same rows."""
    return schema.outcome.scoring.score_sets(trees, schema)


def describe_metrics(tree: Tree, schema: Schema) -> MetricSets:
    """Without intervals."""
    return schema.outcome.scorer(tree, schema).metric_sets()
