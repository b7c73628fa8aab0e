"""The plain tree beside which a job's candidates are shown."""

from mctree.learner.classes.criteria import information
from mctree.learner.classes.publishing import ClassPublisher
from mctree.learner.classes.task import ClassTask
from mctree.learner.graph import grow_greedily, new_graph, without_directions
from mctree.learner.kernels.arrays import FoundTrees, Graph, Ints
from mctree.learner.publishing import no_score


def publish_baseline(
    task: ClassTask, graph: Graph, tree: FoundTrees, *, has_validation: bool = False
) -> int:
    """Return the number of the first part that is still free."""
    publisher = ClassPublisher(task, no_score, first_part=0, has_validation=has_validation)
    return publisher.as_baseline(graph, tree)


def grow_by_information(
    task: ClassTask, rows: Ints, held_out: Ints, n_leaves: int
) -> tuple[Graph, Ints]:
    """Greedily, and whatever the features' directions."""
    table = without_directions(task.table)
    graph = new_graph(table, task.limits, information(task), rows, held_out=held_out)
    return grow_greedily(graph, n_leaves)
