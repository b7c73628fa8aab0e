"""The memory behind a graph of regions. Kernels fill it; only Python allocates."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Notice
from mctree.learner.kernels.arrays import (
    AMONG,
    BELOW,
    CUT,
    FRONT,
    LEAF,
    MAX_GROWTH,
    N_BINS,
    N_QUANTITY_SUMS,
    N_SEGMENTS,
    N_SUMS,
    NONE,
    REGION,
    ROOT,
    SPLIT,
    USED,
    WRITTEN,
    BinnedTable,
    Criterion,
    Flags,
    Floats,
    FoundTrees,
    Graph,
    Ints,
    Record,
    Records,
    Scratch,
    TreeLimits,
)
from mctree.learner.kernels.graph.regions import grow, plant
from mctree.learner.kernels.output.trees import write_best
from mctree.learner.kernels.primitives import copy_index
from mctree.learner.kernels.splits.ranking import rank
from mctree.options import MAX_DEPTH

NO_ROWS = np.empty(0, np.int64)
MAX_BATCH = 5000
MAX_GRAPH_BYTES = 512 << 20
_HISTOGRAM_BYTES = 64 << 20
_SHARE_ROUNDING = 1 - 1e-12  # lets 7 rows of 100 be a share of 0.07

MEMORY_NOTICE = Notice(
    code="search_memory",
    message="The search filled the memory set aside for it and stopped early. Its trees are kept.",
)


def new_graph(
    table: BinnedTable,
    limits: TreeLimits,
    criterion: Criterion,
    real: Ints,
    *,
    made: Ints = NO_ROWS,
    held_out: Ints = NO_ROWS,
) -> Graph:
    """A graph of the root alone. It learns from real and made rows, and only counts the others."""
    rows, n_classes = np.concatenate([real, made, held_out]), len(criterion.costs)
    graph = Graph(
        table,
        _with_least_leaf(limits, table, real),
        criterion,
        used=np.zeros(1, USED),
        regions=np.zeros(2, REGION),
        sums=np.zeros((2, N_QUANTITY_SUMS if len(table.loss_offsets) else N_SUMS, n_classes)),
        splits=np.zeros(2, SPLIT),
        fronts=np.zeros(2, FRONT),
        region_index=new_index(2),
        scratch=_new_scratch(table, limits, n_classes, len(rows)),
    )
    graph.scratch.arena[: len(rows)] = rows
    plant(graph, len(real), len(real) + len(made), len(rows))
    return graph


def _with_least_leaf(limits: TreeLimits, table: BinnedTable, real: Ints) -> TreeLimits:
    """A share is of the rows that this graph learns from, which may be a fold's."""
    share = limits.min_leaf_share * _SHARE_ROUNDING
    if len(table.shares):
        return limits._replace(least_share=share * float(table.shares[real].sum()))
    return limits._replace(min_leaf_rows=max(limits.min_leaf_rows, math.ceil(share * len(real))))


def _new_scratch(table: BinnedTable, limits: TreeLimits, n_classes: int, n_rows: int) -> Scratch:
    n_cells = len(table.bin_low) * n_classes
    n_slots = max(min(_HISTOGRAM_BYTES // (8 * n_cells + 1), 2 * limits.max_leaves), 4)
    n_sorted = max(n_rows + 1, N_BINS, limits.max_leaves)
    return Scratch(
        arena=np.empty(max(8 * n_rows, min(64 * n_rows, 1 << 22)), np.int32),
        histograms=np.empty((n_slots, n_cells), np.int64),
        histogram_owner=np.full(n_slots, NONE, np.int64),
        answers=np.empty(n_rows, np.bool_),
        keys=np.empty(n_sorted),
        order=np.empty(n_sorted, np.int64),
        filled_bins=np.empty(N_BINS, np.int64),
        bin_mass=np.empty((N_BINS, n_classes)),
        bin_real=np.empty(N_BINS, np.int64),
        bin_share=np.zeros(N_BINS),
        total_mass=np.empty(n_classes),
        yes_mass=np.empty(n_classes),
        cuts=np.zeros((len(table.columns), N_SEGMENTS), CUT),
        open_leaves=np.empty(MAX_GROWTH * limits.max_leaves, np.int64),
        grown=np.empty(MAX_GROWTH * limits.max_leaves, np.int64),
        stack=np.empty((MAX_DEPTH + 2, 2), np.int64),
    )


def with_room(graph: Graph, n_regions: int, n_splits: int, n_fronts: int) -> Graph:
    """The same graph, with space for so many more of each."""
    used = graph.used[0]
    regions = lengthened(graph.regions, used["regions"] + n_regions + 2)
    return graph._replace(
        regions=regions,
        sums=lengthened(graph.sums, len(regions)),
        splits=lengthened(graph.splits, used["splits"] + n_splits + 2),
        fronts=lengthened(graph.fronts, used["fronts"] + n_fronts + 2),
        region_index=widened(graph.region_index, len(regions)),
    )


def without_directions(table: BinnedTable) -> BinnedTable:
    columns = table.columns.copy()
    columns["direction"] = 0
    return table._replace(columns=columns)


def is_full(graph: Graph) -> bool:
    used = graph.used[0]
    region_bytes = graph.regions.itemsize + graph.sums[ROOT].nbytes
    n_bytes = used["regions"] * region_bytes + used["splits"] * graph.splits.itemsize
    return bool(n_bytes + used["fronts"] * graph.fronts.itemsize > MAX_GRAPH_BYTES)


def grow_greedily(graph: Graph, n_leaves: int) -> tuple[Graph, Ints]:
    """Grow best first from the root; also return the splits made, in order."""
    graph = with_room(graph, 2 * n_leaves, 2 * n_leaves, 2 * n_leaves)
    rank(graph, ROOT, 1)
    first = int(graph.regions[ROOT]["first_split"])
    n_grown = 0 if first == NONE else grow(graph, first, n_leaves)
    return graph, graph.scratch.grown[:n_grown].copy()


def root_front(graph: Graph) -> Records:
    root = graph.regions[ROOT]
    return graph.fronts[root["front_at"] :][: root["front_size"]]


def new_trees(max_leaves: int, n_trees: int = MAX_BATCH) -> FoundTrees:
    nodes = np.empty(n_trees * 2 * max_leaves, np.int64)
    return FoundTrees(np.zeros(1, WRITTEN), nodes, np.empty(n_trees, np.int64))


def append_tree(trees: FoundTrees, nodes: Ints) -> None:
    n_trees, start = trees.written[0].item()
    trees.ends[n_trees] = end = start + len(nodes)
    trees.nodes[start:end], trees.written[0] = nodes, (n_trees + 1, end)


def best_trees(graph: Graph, sizes: list[int]) -> FoundTrees:
    trees = new_trees(graph.limits.max_leaves, len(sizes))
    for n_leaves in sizes:
        write_best(graph, n_leaves, trees)
    return trees


def best_leaves(graph: Graph, n_leaves: int) -> list[int]:
    """The regions that are the leaves of the best tree of that size."""
    nodes = best_trees(graph, [n_leaves]).nodes[: 2 * n_leaves - 1]
    return leaves_of(graph, nodes[nodes != LEAF])


def leaves_of(graph: Graph, inner: Ints) -> list[int]:
    """The regions that are the leaves of the tree with these splits."""
    yes, no, split = (graph.splits[field][inner].tolist() for field in ("yes", "no", "region"))
    return sorted({ROOT, *yes, *no}.difference(split))


def split_gains(graph: Graph, numbers: Ints, losses: Floats) -> Floats:
    """What each of these splits saves of its region's loss."""
    parent, yes, no = (graph.splits[field][numbers] for field in ("region", "yes", "no"))
    return np.asarray(losses[parent] - losses[yes] - losses[no])


def answers(table: BinnedTable, rows: Ints, test: Record) -> Flags:
    """Which of the rows answer yes."""
    feature, op, threshold, members, gaps_yes, _ = test.item()
    if op == AMONG:
        by_bin = np.unpackbits(members.astype("<i8").view(np.uint8), bitorder="little")
        return by_bin.view(np.bool_)[table.bins[:, feature][rows]]
    values: Floats = table.values[feature][rows]
    if op == BELOW:
        return np.asarray(~(values >= threshold) if gaps_yes else values < threshold)
    return np.isnan(values)


def lengthened(array: NDArray[Any], n_needed: int) -> NDArray[Any]:
    """The array itself if it is long enough, else a copy at least twice as long, zero-filled."""
    if n_needed <= len(array):
        return array
    longer = np.zeros((max(n_needed, 2 * len(array)), *array.shape[1:]), array.dtype)
    # As bytes, because NumPy copies records field by field.
    longer[: len(array)].view(np.uint8)[...] = array.view(np.uint8)
    return longer


def new_index(n_keys: int) -> Ints:
    return np.zeros((1 << int(3 * n_keys // 2).bit_length(), 2), np.int64)


def widened(index: Ints, n_keys: int) -> Ints:
    if 3 * n_keys // 2 < len(index):
        return index
    wider = new_index(n_keys)
    copy_index(index, wider)
    return wider
