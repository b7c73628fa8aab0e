"""What concerns numbers alone: a mean, and the spread around it."""
