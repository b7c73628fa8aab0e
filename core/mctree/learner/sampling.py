"""A sample of a large table, on which a search finds nearly the same trees far sooner.

A row that matters more, such as one of a rare class or one near such rows, is likelier to be drawn.
It is weighted by the rows that it stands for, so a region's sums estimate those of all its rows.
"""

import math
from dataclasses import replace

import numpy as np

from mctree.learner.graph import answers, grow_greedily, new_graph, split_gains
from mctree.learner.kernels.arrays import MASS, ROOT, BinnedTable, Floats, Graph, Ints
from mctree.learner.space import Space
from mctree.learner.tuning import SAMPLE
from mctree.model.counting import on_grid


def sampled(space: Space) -> Space | None:
    """None unless the table is large and has only real rows."""
    table, n_rows = space.table, space.n_real
    n_wanted = max(
        SAMPLE.rows_a_leaf * space.limits.max_leaves,
        SAMPLE.least_rows,
        SAMPLE.least_cells // max(len(table.columns), 1),
    )
    if n_wanted > SAMPLE.most_share * n_rows or len(table.statistics) > n_rows:
        return None
    influence, rng = space.task.influence(), space.task.random("sample")
    pilot, grown = _greedy_tree(_draw(space, influence, n_wanted, rng))
    residuals = _residuals(table, pilot, grown)
    if residuals.any():
        influence = influence / influence.sum() + SAMPLE.residual_odds * residuals / residuals.sum()
    n_needed = min(n_wanted * _growth(pilot, grown), SAMPLE.most_share * n_rows)
    return _draw(space, influence, int(n_needed), rng)


def _greedy_tree(sample: Space) -> tuple[Graph, Ints]:
    limits = sample.limits._replace(max_leaves=SAMPLE.pilot_leaves)
    graph = new_graph(sample.table, limits, sample.criterion, np.arange(sample.n_real))
    return grow_greedily(graph, SAMPLE.pilot_leaves)


def _growth(graph: Graph, grown: Ints) -> float:
    """The less that a tree explains, the more rows it takes to tell its tests from noise."""
    losses = graph.regions["loss"]
    saved, enough = split_gains(graph, grown, losses).sum(), SAMPLE.clear_share * losses[ROOT]
    return 1.0 if saved >= enough else float(enough / max(saved, enough / SAMPLE.most_growth))


def _residuals(table: BinnedTable, graph: Graph, grown: Ints) -> Floats:
    """Of all the table's rows, in the tree of these splits."""
    regions = np.full(len(table.statistics), ROOT)
    reaching: dict[int, Ints] = {ROOT: np.arange(len(regions))}
    for split in graph.splits[grown]:
        is_yes = answers(table, rows := reaching.pop(split["region"]), split["test"])
        reaching[split["yes"]], reaching[split["no"]] = rows[is_yes], rows[~is_yes]
    for leaf, rows in reaching.items():
        regions[rows] = leaf
    masses, own = graph.sums[:, MASS], table.statistics
    rates = masses / np.maximum(masses.sum(axis=1, keepdims=True), table.mass_step)
    expected = rates[regions, own["first"]] * (own["first_mass"] + own["second_mass"])
    return np.asarray(np.abs(own["first_mass"] - expected))


def _draw(space: Space, influence: Floats, n_wanted: int, rng: np.random.Generator) -> Space:
    table, chances = space.table, _chances(influence, n_wanted)
    rows = np.flatnonzero(rng.random(len(chances)) < chances)
    stands_for = 1 / chances[rows]
    tuning = replace(space.tuning, least_movement=SAMPLE.least_movement)
    sample = replace(
        space, table=_weighted(table, rows, stands_for), n_real=len(rows), tuning=tuning
    )
    return _with_floors(sample, rows, stands_for)


def _chances(influence: Floats, n_wanted: int) -> Floats:
    """In proportion to influence. What rows that are certain cannot use goes to the others."""
    chances = influence * (n_wanted / influence.sum())
    is_certain = chances >= 1
    if uncertain := chances[~is_certain].sum():
        chances *= (n_wanted - is_certain.sum()) / uncertain
    return np.asarray(np.minimum(chances, 1.0))


def _weighted(table: BinnedTable, rows: Ints, stands_for: Floats) -> BinnedTable:
    def scaled(pairs: Floats) -> Floats:
        return np.column_stack([on_grid(column * stands_for) for column in pairs.T])

    statistics, step = table.statistics[rows], table.mass_step
    for mass in "first_mass", "second_mass":
        statistics[mass] = np.rint(statistics[mass] * stands_for / step) * step
    sample = table._replace(
        values=np.take(table.values, rows, axis=1),
        bins=table.bins[rows],
        statistics=statistics,
        weights=scaled(table.weights[rows] if len(table.weights) else np.ones((len(rows), 2))),
        count_bits=len(rows).bit_length(),
        shares=np.empty(0),
    )
    if not len(table.loss_offsets):
        return sample
    offsets = on_grid(table.loss_offsets[rows] * stands_for)
    return sample._replace(real_masses=scaled(table.real_masses[rows]), loss_offsets=offsets)


def _with_floors(sample: Space, rows: Ints, stands_for: Floats) -> Space:
    """The limits on a leaf's rows and share, as the sample can best tell them."""
    task, limits = sample.task, sample.limits
    share, of_rows = limits.min_leaf_share, limits.min_leaf_rows / task.n_rows
    if len(task.table.shares):
        shares = stands_for * task.table.shares[rows]
    else:
        shares, share = stands_for, max(share, of_rows)
    limits = limits._replace(min_leaf_rows=math.ceil(of_rows * len(rows)), min_leaf_share=0.0)
    if (leaf_rows := share * len(rows)) < SAMPLE.least_leaf_rows:
        return replace(sample, limits=limits)
    if share >= of_rows and not len(task.table.shares):
        limits = limits._replace(min_leaf_rows=1)
    share *= 1 + SAMPLE.floor_deviations / math.sqrt(leaf_rows)
    table = sample.table._replace(shares=on_grid(shares))
    return replace(sample, table=table, limits=limits._replace(min_leaf_share=share))
