"""Learns trees from a problem, and hands them to an observer as it goes."""

from mctree.learner.compiling import is_compiled, warm_up
from mctree.learner.learning import learn

__all__ = ["is_compiled", "learn", "warm_up"]
