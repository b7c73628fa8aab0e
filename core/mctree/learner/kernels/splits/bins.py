"""Finding the bins of a column's values."""

import math

import numpy as np
from numpy.typing import NDArray

from mctree.learner.kernels.arrays import GAP_BIN, N_BINS, Floats
from mctree.learner.kernels.compiler import kernel


@kernel
def find_bins(lows: Floats, values: Floats, bins: NDArray[np.uint8]) -> None:
    """`lows` has each bin's least value, and is filled up to N_BINS with NaN.

    This binary search has no branch to mispredict, so it is several times as fast as NumPy's.
    """
    for row in range(len(values)):
        value, found, step = values[row], 0, N_BINS // 2
        while step:
            found += step * (lows[np.uint32(found + step)] <= value)
            step //= 2
        bins[row] = GAP_BIN if math.isnan(value) else found
