"""The gamma distribution, which gives the interval of a rate of events."""

from typing import Any


def gamma_quantile(shape: Any, z: Any) -> Any:
    """Wilson and Hilferty's approximation, at the normal distribution's quantile `z`."""
    return shape * (1 - 1 / (9 * shape) + z / (3 * shape**0.5)) ** 3
