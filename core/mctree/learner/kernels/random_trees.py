"""Extremely randomised regression trees (Geurts et al., 2006), averaged or boosted.

No tree is kept. The rows that are asked about go down a tree as it grows, and each leaf adds its
value to their scores. Libraries spend longer on calling for a small tree than this on growing it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.learner.kernels.arrays import NONE, Floats, Ints, Record, Records, record
from mctree.learner.kernels.compiler import inner, kernel
from mctree.learner.kernels.primitives import draw
from mctree.learner.kernels.references import by_reference

Matrix = NDArray[np.float32]
_Rows = NDArray[np.uint32]  # unsigned indexes spare numba's test for negative ones

LOGIT, IDENTITY, LOG = range(3)  # links: what a score is of a class's rate, a number or a count

_SLOPE, _CURVATURE = range(2)
_DRAWS_A_TRY = 4  # an input that is constant in a node is drawn in vain

# A node has a stretch of the known rows and one of the asked rows, and bounds on its values.
NODE = record(
    start="i8", end="i8", asked_start="i8", asked_end="i8", depth="i8", low="f8", high="f8"
)


@by_reference
class Growth(NamedTuple):
    inputs: Matrix
    directions: Floats
    link: int
    labels: Ints  # a class, or a number that rows with one target share
    weights: Floats  # times the exposure, for a count
    amounts: Floats  # weight times the target; empty for classes
    known: _Rows
    asked: _Rows
    scores: Floats  # [output, row]
    terms: Floats  # [output, real row, (slope, curvature)] of the loss
    totals: Floats  # [output, (slope, curvature)] of the node at hand
    stack: Records
    random: Ints
    is_boosted: bool
    max_depth: int
    min_leaf_rows: int
    max_judged_rows: int
    n_tries: int
    ridge: float
    step: float
    max_value: float  # of a leaf


@kernel
def grow_all(growth: Growth, n_trees: int) -> None:
    for tree in range(n_trees):
        if growth.is_boosted or tree == 0:
            _set_terms(growth)
        root = growth.stack[0]
        root.start = root.asked_start = root.depth = 0
        root.end, root.asked_end = len(growth.known), len(growth.asked)
        root.low, root.high = -growth.max_value, growth.max_value
        top = 0
        while top >= 0:
            node = growth.stack[top]
            feature, cut, middle = _choose_cut(growth, node)
            if feature == NONE:
                _add_leaf(growth, node)
                top -= 1
            else:
                top += 1
                _divide(growth, node, growth.stack[top], feature, cut, middle)


@inner
def _set_terms(growth: Growth) -> None:
    """Boosting lowers the link's loss of the scores so far; averaging, the squared error."""
    terms, n_outputs = growth.terms, len(growth.scores)
    if growth.link != LOGIT:
        for row in growth.known:
            score, weight = growth.scores[0, row], growth.weights[row]
            expected = weight * (math.exp(score) if growth.link == LOG else score)
            terms[0, row, _SLOPE] = growth.amounts[row] - expected
            terms[0, row, _CURVATURE] = expected if growth.link == LOG else weight
        return
    first_class = 1 if n_outputs == 1 else 0
    for row in growth.known:
        total = float(first_class)
        for output in range(n_outputs):
            terms[output, row, _SLOPE] = math.exp(growth.scores[output, row])
            total += terms[output, row, _SLOPE]
        for output in range(n_outputs):
            rate = terms[output, row, _SLOPE] / total if growth.is_boosted else 0.0
            curvature = rate * (1 - rate) if growth.is_boosted else 1.0
            is_class = growth.labels[row] == first_class + output
            terms[output, row, _SLOPE] = growth.weights[row] * (is_class - rate)
            terms[output, row, _CURVATURE] = growth.weights[row] * curvature


@inner
def _choose_cut(growth: Growth, node: Record) -> tuple[int, float, float]:
    """The best of a few random cuts, and the middle of its sides' values."""
    if not _may_split(growth, node):
        return NONE, 0.0, 0.0
    rows = growth.known[node.start : node.end]
    rows = rows[: _sample_to_front(growth, rows)]
    _set_totals(growth, rows)
    best_gain, best_feature, best_cut, best_middle = -1.0, NONE, 0.0, 0.0
    n_tried = 0
    for _ in range(_DRAWS_A_TRY * growth.n_tries):
        feature = int(draw(growth.random) * len(growth.inputs))
        cut = _draw_cut(growth, growth.inputs[feature], rows)
        if math.isnan(cut):
            continue
        gain, below, above = _judge_cut(growth, growth.inputs[feature], rows, cut)
        if gain > best_gain and growth.directions[feature] * (above - below) >= 0:
            best_gain, best_feature, best_cut, best_middle = gain, feature, cut, (below + above) / 2
        n_tried += gain >= 0
        if n_tried == growth.n_tries:
            break
    return best_feature, best_cut, best_middle


@inner
def _sample_to_front(growth: Growth, rows: _Rows) -> int:
    """A large node judges its cuts on some of its rows. Returns how many."""
    if len(rows) <= growth.max_judged_rows:
        return len(rows)
    for place in range(growth.max_judged_rows):
        other = place + int(draw(growth.random) * (len(rows) - place))
        rows[place], rows[other] = rows[other], rows[place]
    return growth.max_judged_rows


@inner
def _set_totals(growth: Growth, rows: _Rows) -> None:
    for output in range(len(growth.totals)):
        slope, curvature = 0.0, growth.ridge
        for row in rows:
            slope += growth.terms[output, row, _SLOPE]
            curvature += growth.terms[output, row, _CURVATURE]
        growth.totals[output, _SLOPE], growth.totals[output, _CURVATURE] = slope, curvature


@inner
def _may_split(growth: Growth, node: Record) -> bool:
    rows = growth.known[node.start : node.end]
    if node.depth == growth.max_depth or len(rows) < 2 * growth.min_leaf_rows:
        return False
    if growth.is_boosted:
        return True
    for row in rows:  # noqa: SIM110
        if growth.labels[row] != growth.labels[rows[0]]:
            return True
    return False


@inner
def _draw_cut(growth: Growth, values: Matrix, rows: _Rows) -> float:
    """Anywhere between the values of two random rows; NaN if all rows have one value."""
    one = values[rows[int(draw(growth.random) * len(rows))]]
    first = int(draw(growth.random) * len(rows))
    for place in range(first - len(rows), first):
        if values[rows[place]] != one:
            return float(one + (values[rows[place]] - one) * draw(growth.random))
    return math.nan


@inner
def _judge_cut(
    growth: Growth, values: Matrix, rows: _Rows, cut: float
) -> tuple[float, float, float]:
    """Its gain, which is negative if a side is too small, and each side's last output."""
    gain = below = above = 0.0
    for output in range(len(growth.totals)):
        terms, total = growth.terms[output], growth.totals[output]
        n_below, slope, curvature = 0, 0.0, 0.0
        for row in rows:
            is_below = values[row] < cut
            n_below += is_below
            slope += is_below * terms[row, _SLOPE]
            curvature += is_below * terms[row, _CURVATURE]
        if min(n_below, len(rows) - n_below) < growth.min_leaf_rows:
            return -1.0, 0.0, 0.0
        below = slope / (curvature + growth.ridge)
        above = (total[_SLOPE] - slope) / (total[_CURVATURE] - curvature)
        gain += below * slope + above * (total[_SLOPE] - slope)
    return gain, below, above


@inner
def _add_leaf(growth: Growth, node: Record) -> None:
    _set_totals(growth, growth.known[node.start : node.end])
    for output in range(len(growth.totals)):
        value = growth.totals[output, _SLOPE] / growth.totals[output, _CURVATURE]
        value, scores = growth.step * min(max(value, node.low), node.high), growth.scores[output]
        for row in growth.known[node.start : node.end]:
            scores[row] += value
        for row in growth.asked[node.asked_start : node.asked_end]:
            scores[row] += value


@inner
def _divide(
    growth: Growth, node: Record, below: Record, feature: int, cut: float, middle: float
) -> None:
    """Write the side below the cut; `node` becomes the side above."""
    values = growth.inputs[feature]
    below.start, below.asked_start = node.start, node.asked_start
    node.start += _partition(growth.known[node.start : node.end], values, cut)
    node.asked_start += _partition(growth.asked[node.asked_start : node.asked_end], values, cut)
    below.end, below.asked_end = node.start, node.asked_start
    below.depth = node.depth = node.depth + 1
    # Under a direction, every leaf on one side stays below every leaf on the other.
    below.low, below.high = node.low, node.high
    middle = min(max(middle, node.low), node.high)
    if growth.directions[feature] > 0:
        below.high = node.low = middle
    elif growth.directions[feature] < 0:
        below.low = node.high = middle


@inner
def _partition(rows: _Rows, values: Matrix, cut: float) -> int:
    """Put the rows below the cut first, without a branch to mispredict, and count them."""
    n_below = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place] = rows[np.uint64(n_below)]
        rows[np.uint64(n_below)] = row
        n_below += values[row] < cut
    return n_below
