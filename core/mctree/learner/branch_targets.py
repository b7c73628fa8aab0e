"""`Sums.target` of the branches of stored parts. Some of it needs rows, not sums of regions."""

from collections.abc import Iterator

import numpy as np

from mctree.learner.graph import answers
from mctree.learner.kernels.arrays import BinnedTable, Floats, Ints, Records
from mctree.learner.kernels.output.parts import NO, ROOT_BRANCH, ROOT_PART
from mctree.learner.task import Task
from mctree.model.outcomes.quantity import Quantity, by_target
from mctree.model.rows import Rows
from mctree.model.tree import Sums

_CHUNK_ROWS = 1 << 16  # summarised in one call: enough to share its cost, and to stay in the cache
_KEPT_ROWS = 1 << 22  # of the lists that later parts may start from


class BranchTargets:
    def __init__(self, task: Task) -> None:
        assert isinstance(task.schema.outcome, Quantity)
        self._outcome, self._root = task.schema.outcome, task.root.train
        self._sets = [_Members(task.train, task.table)]
        if task.test is not None and task.test_table is not None:
            self._sets.append(_Members(task.test, task.test_table))
        self._values: list[float] = []  # by branch

    def of_parts(self, records: Records, start: int, end: int) -> Floats:
        """[part, side, row set, sum] of the next parts; zeros where a side has no rows."""
        branches = range(2 * start, 2 * end)
        targets = np.zeros((len(branches), len(self._sets), len(self._root.target)))
        for place, members in enumerate(self._sets):
            n_rows = np.zeros(len(branches), np.int64)
            values = np.array(self._values[2 * start :]) if place else None
            for at, rows, sizes in members.chunks(records, branches):
                n_rows[at], own_values = sizes, None if values is None else values[at]
                targets[at, place] = self._outcome.summarise(members.rows, rows, sizes, own_values)
            if values is None:
                self._add_values(records, n_rows, targets[:, 0])
        return targets.reshape(end - start, 2, *targets.shape[1:])

    def _add_values(self, records: Records, n_rows: Ints, targets: Floats) -> None:
        for n, target in zip(n_rows.tolist(), targets.tolist(), strict=True):
            if n:
                value = self._outcome.value(Sums((n,), target=tuple(target)), self._root)
            else:
                value = self._values[records["parent_branch"][len(self._values) // 2]]
            self._values.append(value)


class _Members:
    """The rows of one set that reach each branch, in order of their target."""

    def __init__(self, rows: Rows, table: BinnedTable) -> None:
        self.rows, self._table = rows, table
        everyone: Ints = by_target(rows).astype(np.int64)
        self._at_root = {ROOT_BRANCH: everyone, 2 * ROOT_PART + NO: np.arange(0)}
        self._kept, self._n_kept = dict(self._at_root), 0

    def chunks(self, records: Records, branches: range) -> Iterator[tuple[Ints, Ints, Ints]]:
        """The places of some of the branches that have rows, those rows, and their numbers."""
        chunk: dict[int, Ints] = {}
        n_rows = 0
        for place, branch in enumerate(branches):
            if self._n_kept > _KEPT_ROWS:
                self._kept, self._n_kept = dict(self._at_root), 0
            if len(rows := self._reaching(records, branch)):
                chunk[place], n_rows = rows, n_rows + len(rows)
            if chunk and (n_rows >= _CHUNK_ROWS or branch == branches[-1]):
                lists = list(chunk.values())
                yield np.array(list(chunk)), np.concatenate(lists), np.array(list(map(len, lists)))
                chunk, n_rows = {}, 0

    def _reaching(self, records: Records, branch: int) -> Ints:
        if branch not in self._kept:
            number = branch // 2
            test = records["test"][number]
            rows = self._reaching(records, int(records["parent_branch"][number]))
            is_yes = answers(self._table, rows, test)
            self._kept[2 * number], self._kept[2 * number + NO] = rows[is_yes], rows[~is_yes]
            self._n_kept += len(rows)
        return self._kept[branch]
