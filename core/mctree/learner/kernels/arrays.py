"""The arrays that kernels share.

A *region* is a set of rows that reaches a tree node; a *split* is one test applied to one region.
Together they form a graph, in which every tree is a choice of one split for each inner region.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.learner.kernels.references import by_reference

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
RowNumbers = NDArray[np.int32]
Records = NDArray[Any]
Record = Any

NONE = -1
ROOT = 0
LEAF = -1  # in a tree written as its splits in preorder
MAX_GROWTH = 8  # a tree grown for pruning has at most this many times the leaves allowed

GAP_BIN = 0
UNSEEN_BIN = 255
N_BINS = 256

BELOW, AMONG, IS_GAP = range(3)  # what a test asks

# What a region sums for each class. Its real training rows give the first three. MASS is what the
# search learns from: their weight, and beside a teacher the made rows too.
ROWS, WEIGHT, SQUARED_WEIGHT, MASS, HELD_OUT_WEIGHT = range(5)
N_SUMS = 5

# A number or a count has two slots in place of classes, and a leaf's value is their ratio.
SIZE, AMOUNT = range(2)  # weight or exposure, and weight times the target
# Its regions have more sums: both slots of the real and of the held-out rows, and in slot 0 the
# part of the mass's loss that no leaf's value changes.
REAL_MASS, HELD_OUT_MASS, LOSS_OFFSET = range(N_SUMS, N_SUMS + 3)
N_QUANTITY_SUMS = N_SUMS + 3

# A feature's range is divided into segments, and each keeps its best cut.
RANGE_SEGMENTS = 16
GAP_SEGMENT = RANGE_SEGMENTS
N_SEGMENTS = RANGE_SEGMENTS + 1


def record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


COLUMN = record(
    is_categorical="?",
    is_ordered="?",  # its levels are cut like numbers, and then listed like categories
    is_date="?",
    is_barred="?",  # no test may ask it
    direction="i1",  # 1 if a leaf's level may only rise with it, -1 if only fall
    first_bin="i8",
    n_bins="i8",
    first_pooled_bin="i8",  # from here on, rare categories share bins
    cost="f8",
)

# A real row gives all its mass to its class. A made row shares its mass between two classes.
# The row of a number or a count has its SIZE first and its AMOUNT second.
STATISTICS = record(first="i2", second="i2", first_mass="f4", second_mass="f4")

TEST = record(
    feature="i8",
    op="i8",
    threshold="f8",
    members=("i8", (N_BINS // 64,)),  # a bit for each bin that answers yes
    gaps_yes="?",
    seen=("i8", (N_BINS // 64,)),  # of AMONG: a bit for each bin that real rows have here
)

REGION = record(
    rows_key="i8",  # the sum of its rows' keys
    path_key="i8",  # of what else its subtrees depend on: paid features, and fixed tests
    paid="f8",
    depth="i8",
    made_by="i8",  # the split that last led here
    n_real="i8",  # its list of rows has the real ones first,
    n_learned="i8",  # then made ones up to here,
    n_rows="i8",  # then those held out
    share="f8",  # the sum of its real rows' `BinnedTable.shares`
    label="i8",
    loss="f8",  # as a leaf
    level="f8",  # what directions order: its probability of the event, or its value
    min_leaves="i8",  # above 1 where its split is fixed by the start tree
    is_terminal="?",  # no test may split it
    n_ranked="i8",  # how many splits it has been asked to rank
    first_split="i8",
    rows_at="i8",  # in the arena, while `epoch` is the current one
    epoch="i8",
    histogram="i8",  # a slot, while the slot's owner is this region
    front_at="i8",
    front_size="i8",
    front_room="i8",
    visits="i8",
    completed_loss="f8",  # of its greedy tree after pruning; negative until known
    chosen="i8",  # its split in the tree being worked on
)

SPLIT = record(
    test=TEST,
    region="i8",
    gain="f8",
    cut="i8",  # which of its feature's cuts it was drafted from
    window_low="f8",  # the values among which the exact cut is still to be found
    window_high="f8",
    is_flipped="?",  # its yes side is the one that was drafted as no
    yes="i8",  # NONE until expanded
    no="i8",
    next="i8",  # the region's next split in rank order
    visits="i8",
    rolled_out="i8",  # the largest leaf budget that it has been rolled out to
)

CUT = record(gain="f8", priority="f8", ordering="i8", position="i8")

# Entry k of a region's front is about its trees of k + 1 leaves.
FRONT = record(
    loss="f8",  # with exactly that many leaves; infinite if none is known
    least_loss="f8",  # with at most that many
    split="i4",
    yes_leaves="i2",
    is_refitted="?",  # that tree's top test has been chosen anew for the subtrees below it
)

USED = record(
    regions="i8", splits="i8", fronts="i8", arena="i8", epoch="i8", histogram="i8", work="i8"
)

WRITTEN = record(trees="i8", nodes="i8")


@by_reference
class BinnedTable(NamedTuple):
    values: Floats  # [feature, row]
    bins: NDArray[np.uint8]  # [row, feature]
    statistics: Records  # [row] of STATISTICS
    weights: Floats  # [real row, (weight, its square)]; empty if every row weighs 1
    mass_step: float  # every mass is a multiple of this power of two, so that sums are exact
    count_bits: int  # enough to count the real rows
    columns: Records  # [feature] of COLUMN
    bin_low: Floats  # [first_bin + bin]: its least training value
    bin_high: Floats
    # Both are empty for classes. Any sum of either is exact.
    real_masses: Floats = np.empty((0, 2))  # [real row, (SIZE, AMOUNT)], whatever a teacher's share
    loss_offsets: Floats = np.empty(0)  # [row]
    # [real row]: what it adds to a leaf's share, in any unit. Any sum is exact.
    shares: Floats = np.empty(0)  # empty if rows are all alike, or there is no floor


@by_reference
class TreeLimits(NamedTuple):
    max_leaves: int
    max_depth: int
    min_leaf_rows: int
    terminal_rows: int
    max_feature_cost: float
    is_cautious: bool  # values that a region's rows never had must take its riskier side
    min_leaf_share: float = 0.0  # of the root. `new_graph` turns it into rows, or into this:
    least_share: float = 0.0  # of a leaf, in the unit of `BinnedTable.shares`


@by_reference
class Criterion(NamedTuple):
    """The settings of `kernels.criterion`; `classes.criteria` has the presets."""

    impurity: int  # what ranks tests
    loss: int  # of a leaf
    costs: Floats  # [actual, predicted]
    class_weights: Floats  # in losses
    split_weights: Floats  # [class]: in the ranking of tests
    prior: Floats  # [class]: the one row that smooths a leaf's rates
    event: int  # the positive class
    labels_matter: bool = True  # so two leaves with one label are no better than a single leaf
    gini_share: float = 0.0
    smoothing: float = 0.0  # what a leaf's loss adds to it: so much of `prior`, or of both slots
    confidence: float = 0.5
    deviations: float = 0.0  # the normal quantile of 1 - confidence
    n_log_n: Floats = np.empty(0)  # a table for entropy, if every mass is a whole number
    # In the ranking of a feature's cuts, where its best has 1.
    quarter_best_priority: float = 0.0
    other_cut_priority: float = 0.0
    least_size: float = 0.0  # of a leaf's real rows, in the slot SIZE


@by_reference
class Scratch(NamedTuple):
    arena: RowNumbers  # row lists; the root's is always at the start
    histograms: Ints  # [slot, bin * classes + class]
    histogram_owner: Ints
    answers: Flags  # [row of a region]
    keys: Floats  # what `order` is being sorted by
    order: Ints
    filled_bins: Ints  # a feature's bins that hold rows
    bin_mass: Floats  # [filled bin, class]
    bin_real: Ints
    bin_share: Floats  # [bin], of real rows
    total_mass: Floats  # [class]
    yes_mass: Floats
    cuts: Records  # [feature, segment] of CUT
    open_leaves: Ints
    grown: Ints  # the splits of the last growth, in order
    stack: Ints  # [entry, 2]


@by_reference
class Graph(NamedTuple):
    table: BinnedTable
    limits: TreeLimits
    criterion: Criterion
    used: Records  # one USED
    regions: Records
    sums: Floats  # [region, N_SUMS, class]
    splits: Records
    fronts: Records
    region_index: Ints  # region numbers by key
    scratch: Scratch


@by_reference
class FoundTrees(NamedTuple):
    """Trees on their way out of a search: each is its splits and LEAFs in preorder."""

    written: Records  # one WRITTEN
    nodes: Ints
    ends: Ints
