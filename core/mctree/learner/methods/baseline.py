"""The plain tree beside which a job's candidates are shown."""

import numpy as np

from mctree.learner.kernels.arrays import Floats, Graph, Table, Trees
from mctree.learner.kernels.output.measures import Measures
from mctree.learner.publishing import Publisher
from mctree.learner.task import Task


def publish_baseline(task: Task, graph: Graph, tree: Trees, *, has_validation: bool = False) -> int:
    """Return the number of the first part that is still free."""

    def no_score(measures: Measures) -> Floats:
        return np.zeros(len(measures.summaries))

    publisher = Publisher(task, no_score, first_part=0, has_validation=has_validation)
    task.observer.baseline(publisher.enter(graph, tree))
    return publisher.next_part


def without_directions(table: Table) -> Table:
    columns = table.columns.copy()
    columns["direction"] = 0
    return table._replace(columns=columns)
