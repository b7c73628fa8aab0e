"""Fixing a user's tests as the top of every tree in a graph."""

import math

import numpy as np

from mctree.learner.binning import Binned
from mctree.learner.graph import with_room
from mctree.learner.kernels.arrays import AMONG, BELOW, GAP_BIN, IS_GAP, N_BINS, NONE, ROOT, Graph
from mctree.learner.kernels.graph.fronts import back_up_grown
from mctree.learner.kernels.graph.regions import grow
from mctree.learner.kernels.search.selection import MAX_RANKED
from mctree.model.tree import SplitTest, Tree

_OPS = {"<": BELOW, "in": AMONG, "missing": IS_GAP}


def with_fixed_top(graph: Graph, top: Tree | None, binned: Binned) -> Graph:
    """Give each region along `top`, from the root of a new graph, that one split and no leaf."""
    if top is None:
        return graph
    graph = with_room(graph, len(top.nodes), len(top.nodes), top.n_leaves * (top.n_leaves + 2))
    n_leaves = [1] * len(top.nodes)
    for node_id, node in reversed(list(enumerate(top.nodes))):
        if node.test is not None:
            n_leaves[node_id] = n_leaves[node.yes] + n_leaves[node.no]
    region_of, fixed = {0: ROOT}, []
    for node_id, node in enumerate(top.nodes):
        if node.test is not None:
            fixed.append(_fix(graph, region_of[node_id], node.test, n_leaves[node_id], binned))
            region_of[node.yes], region_of[node.no] = graph.splits[fixed[-1]][["yes", "no"]].item()
    graph.scratch.grown[: len(fixed)] = fixed
    back_up_grown(graph, len(fixed))
    return graph


def _fix(graph: Graph, number: int, given: SplitTest, n_leaves: int, binned: Binned) -> int:
    split_number = int(graph.used["splits"][0])
    graph.used["splits"] += 1
    split, region = graph.splits[split_number], graph.regions[number]
    members = np.zeros(N_BINS, np.bool_)
    members[binned.bin_of_category[given.feature][list(given.categories)]] = True
    members[GAP_BIN] = given.missing_goes_yes
    words = np.packbits(members, bitorder="little").view("<i8")
    op = _OPS[given.op]
    split["test"] = (given.feature, op, given.threshold, words, given.missing_goes_yes, 0)
    split["region"], split["gain"] = number, math.inf  # so that greedy growth takes it first
    split["yes"] = split["no"] = split["next"] = NONE
    region["min_leaves"], region["first_split"] = n_leaves, split_number
    region["is_terminal"], region["n_ranked"] = False, MAX_RANKED
    graph.fronts[["loss", "least_loss"]][region["front_at"]] = (math.inf, math.inf)
    grow(graph, split_number, 2)
    return split_number
