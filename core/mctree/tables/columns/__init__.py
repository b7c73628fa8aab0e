"""A sheet to a table: the kind of each column."""
