"""What a job's searches share, and how one of them is set up."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mctree.learner.graph import new_graph
from mctree.learner.kernels.arrays import BinnedTable, Criterion, TreeLimits
from mctree.learner.region_search import MonotoneSearch, RegionSearch
from mctree.learner.start_tree import with_fixed_top
from mctree.learner.task import Task
from mctree.learner.tuning import SearchTuning
from mctree.model.candidates import FurtherSearch


@dataclass(frozen=True)
class Space:
    """The trees that a search may find, and the rows and the loss that it judges them by."""

    task: Task
    table: BinnedTable
    n_real: int  # the table's other rows are made
    limits: TreeLimits
    criterion: Criterion
    tuning: SearchTuning

    def search(self, iterations: int, seed: int, shard: int = 0, n_shards: int = 1) -> RegionSearch:
        task, table = self.task, self.table
        real, made = np.split(np.arange(len(table.statistics)), [self.n_real])
        graph = new_graph(table, self.limits, self.criterion, real, made=made)
        graph = with_fixed_top(graph, task.start_tree, task.binned)
        kind = MonotoneSearch if table.columns["direction"].any() else RegionSearch
        return kind(
            graph,
            iterations,
            seed,
            shard,
            n_shards,
            self.tuning,
            is_sampled=self.n_real < task.n_rows,
        )

    def narrowed(self, further: FurtherSearch, max_leaves: int) -> Self:
        columns, limits = self.table.columns.copy(), self.limits._replace(max_leaves=max_leaves)
        if further.without is not None:
            columns["is_barred"][further.without] = True
        if further.max_feature_cost is not None:
            limits = limits._replace(max_feature_cost=further.max_feature_cost)
        return replace(self, table=self.table._replace(columns=columns), limits=limits)
