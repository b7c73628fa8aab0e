"""What it costs to do without a column: another tree, set beside the recommended one."""

from typing import Literal

import numpy as np
from typing_extensions import TypedDict

from mctree.model.quality.metrics import METRICS
from mctree.model.quality.shapes import ScoreSets
from mctree.model.routing import route
from mctree.model.schema import Problem
from mctree.model.tree import Tree


class Difference(TypedDict):
    """A loss is in the units of the job's metric, and is positive where the other tree is worse."""

    without: str
    loss: float | None  # on the training rows
    test_loss: float | None
    agreement: float | None  # the share of training rows with the same label; null without classes


class ReportedAlternative(Difference):
    n_leaves: int
    features: list[str]


class Alternatives(TypedDict):
    """The table as a report shows it, and as a model's version keeps it."""

    metric: str
    n_leaves: int  # of the recommended tree
    is_recommended: bool  # the reported tree is that one
    items: list[ReportedAlternative]


def loss(
    metric: str, rows: Literal["train", "test"], recommended: ScoreSets, other: ScoreSets
) -> float | None:
    ours, theirs = (dict(scores[rows] or {}).get(metric) for scores in (recommended, other))
    if not isinstance(ours, int | float) or not isinstance(theirs, int | float):
        return None
    return ours - theirs if METRICS[metric].higher_is_better else theirs - ours


def agreement(recommended: Tree, other: Tree, problem: Problem) -> float | None:
    schema = problem.schema
    if not schema.outcome.editor(schema).labels:
        return None
    ours, theirs = (
        np.array([node.label for node in tree.nodes])[route(tree, problem.train.values)]
        for tree in (recommended, other)
    )
    return float(np.mean(ours == theirs))
