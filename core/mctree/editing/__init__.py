"""A user's own tree: read from JSON, counted on a job's rows, and held against its constraints."""

from mctree.editing.constraints import broken_constraints
from mctree.editing.recount import own_tree, with_cut_off, with_event, with_overrides_marked

__all__ = ["broken_constraints", "own_tree", "with_cut_off", "with_event", "with_overrides_marked"]
