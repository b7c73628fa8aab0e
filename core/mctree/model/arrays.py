"""Names for the types of NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
