"""Which trees become candidates. Each new part costs a pass over its rows, so not all do."""

import numpy as np

from mctree.learner.graph import append_tree
from mctree.learner.kernels.arrays import ROOT, Floats, FoundTrees, Graph, Ints
from mctree.learner.kernels.output.measures import Measures
from mctree.learner.niches import break_records, nodes_of, outlines
from mctree.learner.publishing import Publisher
from mctree.learner.quantities.task import QuantityTask


class QuantityPublisher(Publisher):
    """It keeps the best tree so far of each size, of each depth, and without each feature."""

    def __init__(self, task: QuantityTask, price: float, *, first_part: int) -> None:
        super().__init__(task, self._score, first_part=first_part)
        self._price, self._total_loss, self._root_loss = price, task.total_loss or 1.0, 0.0
        limits = task.limits
        n_niches = limits.max_leaves + limits.max_depth + len(task.schema.features)
        self._records = np.full(n_niches, -np.inf)

    def _start_search(self) -> None:
        self._records[:] = -np.inf

    def _score(self, measures: Measures) -> Floats:
        return self._merit(measures.summaries["loss"], measures.summaries["n_leaves"])

    def _merit(self, losses: Floats, n_leaves: Floats | Ints) -> Floats:
        """The share of the loss that is explained, less the price of the splits."""
        explained = (self._root_loss - losses) / self._total_loss
        return np.asarray(explained - self._price * (n_leaves - 1))

    def _prepare(self, graph: Graph, trees: FoundTrees) -> Floats:
        self._root_loss = float(graph.regions[ROOT]["loss"])
        found, limits = outlines(graph, trees), self._task.limits
        niches = np.hstack([found.niches(limits.max_leaves, limits.max_depth), found.lacks])
        best = break_records(self._records, niches, self._merit(found.losses, found.n_leaves))
        kept = [nodes_of(trees, tree) for tree in sorted(set(best.values()))]
        trees.written[0] = (0, 0)
        for nodes in kept:
            append_tree(trees, nodes)
        return super()._prepare(graph, trees)
