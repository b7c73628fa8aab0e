"""What a cell's text means: a number, a date, a category or a gap."""
