"""What concerns times to an event alone: censoring, curves and the horizon."""
