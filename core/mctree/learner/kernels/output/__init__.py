"""Trees on their way out of a search: written, shared as parts, counted and measured."""
