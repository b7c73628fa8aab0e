"""Moved: import these from where they are now."""

from mctree.tables.binding.columns import find_columns
from mctree.tables.training.labelled import all_cases

__all__ = ["all_cases", "find_columns"]
