"""Learning numbers and counts, whose leaves give an amount for each unit of size."""
