"""The four methods. Each has a `run` that takes a task and reports trees to its observer."""

from mctree.learner.methods import c45, frontier, greedy, uct

RUN = {"frontier": frontier.run, "uct": uct.run, "greedy": greedy.run, "c45": c45.run}
