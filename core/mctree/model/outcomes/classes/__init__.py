"""What concerns classes alone: labels, rates, the event and cut-offs."""
