"""The four methods. Each has a `run` that takes a task and reports trees to its observer."""
