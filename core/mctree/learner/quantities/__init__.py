"""Learning numbers, counts and times, whose leaves give an amount for each unit of size."""
