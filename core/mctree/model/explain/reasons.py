"""What the reasons for an answer are made of, whatever the outcome."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mctree.model.explain.conditions import Condition
from mctree.model.schema import Schema
from mctree.model.tree import Step

REASON_NAMES = ("reason_1", "reason_2", "reason_3", "reason_4")  # of columns of codes


class PathReason(NamedTuple):
    """What one feature does on a path."""

    contribution: float
    steps: list[Step]  # those of the feature's tests that the reason rests on
    effect: str = ""  # the contribution in words
    is_in_favour: bool = True


def stated_directions(path: Sequence[Step], schema: Schema) -> Iterator[int]:
    """For each step, the way in which `monotone` says that it moves the outcome: 1, -1 or 0."""
    regions: dict[int, Condition] = {}
    for step in path:
        index = step.test.feature
        before = regions.get(index) or Condition(index, schema.features[index])
        regions[index] = before.after(step.test, step.yes)
        yield before.feature.direction and before.feature.direction * _side(before, step)


def _side(before: Condition, step: Step) -> int:
    """1 if the step takes the higher values, -1 if the lower, and 0 if neither."""
    taken, other = (before.after(step.test, yes) for yes in (step.yes, not step.yes))
    if taken.only_gaps or other.only_gaps:
        return 0
    if step.test.op == "<":
        return -1 if step.yes else 1
    ours, theirs = taken.admitted_categories(), other.admitted_categories()
    return (ours[0] > theirs[-1]) - (ours[-1] < theirs[0]) if ours and theirs else 0
