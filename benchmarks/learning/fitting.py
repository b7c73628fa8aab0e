"""What every learner in the benchmarks looks like."""

import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import pandas as pd
from numpy.typing import NDArray

from benchmarks.learning.datasets import Part

SIZES = (4, 8, 16, 32)

T = TypeVar("T")


class Fitted(NamedTuple):
    predict: Callable[[pd.DataFrame], NDArray[Any]]
    leaves: int | None


# A learner takes a seed. It may give several trees, keyed by a suffix to its name; "" is the one
# that it recommends.
Learner = Callable[[Part, int], dict[str, Fitted]]


def ignore_data_warnings() -> None:
    """Rare classes and the like, which would be repeated for every split and learner."""
    warnings.filterwarnings("ignore", category=UserWarning)


def timed(work: Callable[..., T], *arguments: Any) -> tuple[T, float, float]:
    """The result, the seconds on the clock, and the processor seconds of all threads."""
    clock, processor = time.perf_counter(), time.process_time()
    result = work(*arguments)
    return result, time.perf_counter() - clock, time.process_time() - processor
