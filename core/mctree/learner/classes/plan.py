"""How `frontier` learns classes."""

from functools import cached_property

from mctree.learner.classes import c45, greedy
from mctree.learner.classes.made_rows import made_statistics
from mctree.learner.classes.objectives import (
    only_minimises_errors,
    real_share,
    scorer,
    search_criterion,
)
from mctree.learner.classes.publishing import ClassPublisher
from mctree.learner.classes.sizing import UNTRIED, Trial, cross_validate
from mctree.learner.classes.task import ClassTask
from mctree.learner.classes.teaching import class_course
from mctree.learner.kernels.arrays import BinnedTable, Criterion
from mctree.learner.teacher import teach, with_made_rows
from mctree.learner.tuning import LABELS_SEARCH, SEARCH, SIZING
from mctree.model.baseline import has_risk_baseline
from mctree.model.schema import RISK_OBJECTIVES


class ClassPlan:
    def __init__(self, task: ClassTask) -> None:
        self.task = task
        self.tuning = SEARCH if task.objective in RISK_OBJECTIVES else LABELS_SEARCH

    def publish_baseline(self) -> int:
        if has_risk_baseline("frontier", self.task.objective):
            return greedy.publish_as_baseline(self.task)
        return c45.publish_as_baseline(self.task)

    def taught_table(self) -> BinnedTable | None:
        task, course = self.task, class_course(self.task, self._trial)
        if course is None or (lesson := teach(task, course)) is None:
            return None
        share = real_share(task)
        made = made_statistics(lesson, (1 - share) * task.n_rows)
        return with_made_rows(task.table, lesson.sources, made, share)

    def criterion(self, table: BinnedTable) -> Criterion:
        return search_criterion(self.task, table)

    def publisher(self, first_part: int, *, is_taught: bool) -> ClassPublisher:
        score = scorer(self.task, self._trial, is_taught=is_taught)
        return ClassPublisher(self.task, score, first_part=first_part)

    @cached_property
    def _trial(self) -> Trial:
        task = self.task
        is_capped = only_minimises_errors(task) and task.limits.max_leaves <= SIZING.few_leaves
        return UNTRIED if is_capped else cross_validate(task, self.criterion(task.table))
