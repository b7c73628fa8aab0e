"""Which trees become candidates. Each new part costs a pass over its rows, so not all do."""

import numpy as np

from mctree.learner.kernels.arrays import LEAF, ROOT, Floats, FoundTrees, Graph
from mctree.learner.kernels.output.measures import Measures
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

    def _score(self, measures: Measures) -> Floats:
        return self._merit(measures.summaries["loss"], measures.summaries["n_leaves"])

    def _merit(self, losses: Floats, n_leaves: Floats) -> Floats:
        """The share of the loss that is explained, less the price of the splits."""
        explained = (self._root_loss - losses) / self._total_loss
        return np.asarray(explained - self._price * (n_leaves - 1))

    def _prepare(self, graph: Graph, trees: FoundTrees) -> Floats:
        self._root_loss = float(graph.regions[ROOT]["loss"])
        ends = trees.ends[: trees.written[0]["trees"]]
        nodes, lengths = trees.nodes[: ends[-1]], np.diff(ends, prepend=0)
        tree_of_node = np.repeat(np.arange(len(ends)), lengths)
        owners, splits = tree_of_node[nodes != LEAF], nodes[nodes != LEAF]
        parent, yes, no = (graph.splits[field][splits] for field in ("region", "yes", "no"))
        losses, n_leaves = graph.regions["loss"], (lengths + 1) // 2
        saved = np.bincount(owners, losses[parent] - losses[yes] - losses[no], len(ends))
        depths = np.zeros(len(ends), np.int64)
        np.maximum.at(depths, owners, graph.regions["depth"][yes])
        lacks = np.ones((len(ends), len(graph.table.columns)), np.bool_)
        lacks[owners, graph.splits["test"]["feature"][splits]] = False
        niches = np.hstack(
            [
                n_leaves[:, None] == np.arange(1, graph.limits.max_leaves + 1),
                depths[:, None] <= np.arange(1, graph.limits.max_depth + 1),
                lacks,
            ]
        )
        merit = self._merit(np.asarray(self._root_loss - saved), n_leaves)
        merits = np.where(niches, merit[:, None], -np.inf)
        is_kept = np.zeros(len(ends), np.bool_)
        is_kept[merits.argmax(axis=0)[merits.max(axis=0) > self._records]] = True
        self._records = np.maximum(self._records, merits.max(axis=0))
        kept = nodes[is_kept[tree_of_node]]
        trees.nodes[: len(kept)], trees.ends[: is_kept.sum()] = kept, np.cumsum(lengths[is_kept])
        trees.written[0] = (is_kept.sum(), len(kept))
        return super()._prepare(graph, trees)
