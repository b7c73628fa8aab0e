"""The arrays that kernels share.

A *region* is a set of rows that reaches a tree node; a *split* is one test applied to one region.
Together they form a graph, in which every tree is a choice of one split for each inner region.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
RowNumbers = NDArray[np.int32]
Records = NDArray[Any]
Record = Any

NONE = -1
ROOT = 0
LEAF = -1  # in a tree written as its splits in preorder
MAX_DEPTH = 64
MAX_GROWTH = 8  # a tree grown for pruning has at most this many times the leaves allowed

GAP_BIN = 0
RARE_BIN = 254  # shared by the categories that have no bin of their own
UNSEEN_BIN = 255
N_BINS = 256

BELOW, AMONG, IS_GAP = range(3)  # what a test asks
GINI, ENTROPY = range(2)  # what ranks tests
BLENDED, LOGARITHMIC, PESSIMISTIC = range(3)  # what a leaf is charged

# The cuts of a feature fall into pockets along its range, and each pocket keeps its best.
RANGE_POCKETS = 16
GAP_POCKET = RANGE_POCKETS
N_POCKETS = RANGE_POCKETS + 1


def _record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


COLUMN = _record(is_categorical="?", is_date="?", first_bin="i8", n_bins="i8", cost="f8")

# A real row is one unit of its class. A row made by the teacher is shared between two classes.
SHARE = _record(first="i2", first_units="i2", second="i2", second_units="i2")

TEST = _record(
    feature="i8",
    op="i8",
    threshold="f8",
    members=("i8", (N_BINS // 64,)),  # a bit for each bin that answers yes
    gaps_yes="?",
)

REGION = _record(
    rows_key="i8",  # the sum of its rows' keys
    paid_key="i8",  # the sum of the keys of the features paid for on the way
    paid="f8",
    depth="i8",
    made_by="i8",  # the split that last led here
    n_rows="i8",
    n_real="i8",  # its first rows; the others are the teacher's, or held out
    label="i8",
    loss="f8",  # as a leaf
    is_final="?",  # no test may split it
    n_asked="i8",  # how many splits it has been asked to rank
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

SPLIT = _record(
    test=TEST,
    region="i8",
    gain="f8",
    cut="i8",  # which of its feature's cuts it was drafted from
    window_low="f8",  # the values among which the exact cut is still to be found
    window_high="f8",
    is_flipped="?",  # its yes side is the one that was drafted as no
    yes="i8",  # NONE until opened
    no="i8",
    next="i8",  # the region's next split in rank order
    visits="i8",
    rolled_out="i8",  # the largest leaf budget that it has been rolled out to
)

CUT = _record(gain="f8", priority="f8", ordering="i8", position="i8")

# Entry k of a region's front is about its trees of k + 1 leaves.
FRONT = _record(
    loss="f8",  # with exactly that many leaves; infinite if none is known
    floor="f8",  # with at most that many
    split="i4",
    yes_leaves="i2",
    is_refitted="?",  # that tree's top test has been chosen anew for the subtrees below it
)

USED = _record(
    regions="i8", splits="i8", fronts="i8", arena="i8", epoch="i8", histogram="i8", work="i8"
)

WRITTEN = _record(trees="i8", nodes="i8")


class Table(NamedTuple):
    values: Floats  # [feature, row]
    bins: NDArray[np.uint8]  # [row, feature]
    shares: Records  # [row] of SHARE
    columns: Records  # [feature] of COLUMN
    bin_low: Floats  # [first_bin + bin]: its least training value
    bin_high: Floats


class Rules(NamedTuple):
    max_leaves: int
    max_depth: int
    min_leaf_rows: int
    terminal_rows: int
    max_feature_cost: float
    criterion: int
    charge: int
    gini_share: float
    confidence: float
    deviations: float  # the normal quantile of 1 - confidence
    is_taught: bool  # the rows after the real ones are learned from, not held out
    real_mass: float  # of a real row
    taught_mass: float  # of one unit of a teacher's row
    class_weights: Floats
    costs: Floats  # [actual, predicted]


class Scratch(NamedTuple):
    arena: RowNumbers  # row lists; the root's is always at the start
    histograms: NDArray[np.int32]  # [slot, bin * sums]
    histogram_owner: Ints
    answers: NDArray[np.bool_]  # [row of a region]
    keys: Floats  # what `order` is being sorted by
    order: Ints
    filled_bins: Ints  # a feature's bins that hold rows
    bin_mass: Floats  # [filled bin, class]
    bin_real: Ints
    total_mass: Floats  # [class]
    yes_mass: Floats
    cuts: Records  # [feature, pocket] of CUT
    open_leaves: Ints
    grown: Ints  # the splits of the last growth, in order
    stack: Ints  # [entry, 2]
    n_log_n: Floats


class Graph(NamedTuple):
    table: Table
    rules: Rules
    used: Records  # one USED
    regions: Records
    sums: NDArray[np.int32]  # [region, real rows by class, then other units by class]
    splits: Records
    fronts: Records
    region_index: Ints  # region numbers by key
    scratch: Scratch


class Trees(NamedTuple):
    """Trees on their way out of a search: each is its splits and LEAFs in preorder."""

    written: Records  # one WRITTEN
    nodes: Ints
    ends: Ints
