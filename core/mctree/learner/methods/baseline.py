"""The plain tree beside which a job's candidates are shown."""

import numpy as np

from mctree.learner.criteria import information
from mctree.learner.graph import grow_greedily, new_graph
from mctree.learner.kernels.arrays import Floats, FoundTrees, Graph, Ints
from mctree.learner.kernels.output.measures import Measures
from mctree.learner.publishing import Publisher
from mctree.learner.task import Task


def publish_baseline(
    task: Task, graph: Graph, tree: FoundTrees, *, has_validation: bool = False
) -> int:
    """Return the number of the first part that is still free."""

    def no_score(measures: Measures) -> Floats:
        return np.zeros(len(measures.summaries))

    publisher = Publisher(task, no_score, first_part=0, has_validation=has_validation)
    task.observer.baseline(publisher.enter(graph, tree))
    return publisher.next_part


def grow_by_information(
    task: Task, rows: Ints, held_out: Ints, n_leaves: int
) -> tuple[Graph, Ints]:
    """Greedily, and whatever the features' directions."""
    columns = task.table.columns.copy()
    columns["direction"] = 0
    table = task.table._replace(columns=columns)
    graph = new_graph(table, task.limits, information(task), rows, held_out=held_out)
    return grow_greedily(graph, n_leaves)
