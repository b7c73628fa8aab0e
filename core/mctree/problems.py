"""From a table and a job's options to what the learner is given."""

from mctree.tables.training.problem import build_problem, settle_job, settled_problem

__all__ = ["build_problem", "settle_job", "settled_problem"]
