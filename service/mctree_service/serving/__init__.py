"""The path of a prediction, from its request to its answer and its entry in the log."""
