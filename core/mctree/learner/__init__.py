"""Learns trees from a problem, and hands them to an observer as it goes."""

from mctree.learner.methods import is_compiled, learn, warm_up

__all__ = ["is_compiled", "learn", "warm_up"]
