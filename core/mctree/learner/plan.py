"""What `frontier` asks about the outcome. `learner.outcomes` chooses who answers."""

from typing import Protocol

from mctree.learner.kernels.arrays import BinnedTable, Criterion
from mctree.learner.publishing import Publisher
from mctree.learner.task import Task
from mctree.learner.tuning import SearchTuning


class Plan(Protocol):
    """Its steps are taken in this order."""

    tuning: SearchTuning

    @property
    def task(self) -> Task: ...

    def publish_baseline(self) -> int:
        """Returns the number of the first part that is still free."""

    def taught_table(self) -> BinnedTable | None:
        """The task's table with a teacher's made rows, if they help. It may raise `OutOfTime`."""

    def criterion(self, table: BinnedTable) -> Criterion: ...

    def publisher(self, first_part: int, *, is_taught: bool) -> Publisher: ...
