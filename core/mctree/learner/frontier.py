"""The default method: sets up the search over regions, and runs it in slices."""

import math
from concurrent.futures import Future

import numpy as np

from mctree.learner.c45 import publish_usual_baseline
from mctree.learner.graph import MEMORY_NOTICE, is_full, new_graph, new_trees, with_room
from mctree.learner.kernels import frontier as kernels
from mctree.learner.kernels.layout import BLENDED, GINI, LOGARITHMIC, MAX_DEPTH, Floats, Graph
from mctree.learner.kernels.parts import Measures
from mctree.learner.ledger import Ledger
from mctree.learner.task import SLICE_WORK, Task
from mctree.model.candidates import Outcome, StopReason

KNOBS = [0.2, 1.0, 0.25, 0.0, 0.0, 1.0]
_GINI_SHARE = 0.3
_TWO_LANE_CELLS = 1_000_000
_ITERATIONS_OF_ROOM = 4


class _Lane:
    """A search of its own among some of the root's splits. Lanes share nothing that changes."""

    def __init__(self, graph: Graph, number: int, n_lanes: int, iterations: int, seed: int) -> None:
        max_leaves = graph.rules.max_leaves
        self.graph, self.trees = graph, new_trees(max_leaves)
        self._iterations = iterations
        self._search = kernels.Search(
            tally=np.zeros(1, kernels.TALLY),
            random=np.array([seed], np.int64),
            path=np.zeros(MAX_DEPTH, kernels.STEP),
            reported=np.full(max_leaves, math.inf),
            lane=number,
            n_lanes=n_lanes,
            knobs=np.array(KNOBS),
        )

    @property
    def iterations_done(self) -> int:
        return int(self._search.tally[0]["iterations"])

    @property
    def is_finished(self) -> bool:
        is_idle = self._search.tally[0]["idle"] >= kernels.IDLE_DESCENTS
        return self.iterations_done >= self._iterations or is_idle or is_full(self.graph)

    def run_slice(self) -> None:
        room = kernels.room_for_iteration(self.graph.rules.max_leaves)
        self.graph = with_room(self.graph, *(_ITERATIONS_OF_ROOM * n for n in room))
        kernels.run_frontier(self.graph, self._search, self.trees, self._iterations, SLICE_WORK)


def run(task: Task) -> Outcome:
    task.observer.split(task.n_rows, 0, task.n_test)
    first_part = publish_usual_baseline(task)
    rules = task.rules()._replace(
        criterion=GINI,
        charge=LOGARITHMIC if task.objective == "log_loss" else BLENDED,
        gini_share=_GINI_SHARE,
    )
    leaf_price = 0.08 / math.sqrt(task.n_rows)

    def score(measures: Measures) -> Floats:
        summaries = measures.summaries
        return np.asarray(-summaries["loss"] / task.n_rows - leaf_price * summaries["n_leaves"])

    iterations = task.options.iterations or 1
    n_lanes = min(2 if task.table.values.size >= _TWO_LANE_CELLS else 1, iterations)
    seeds = task.random("search").integers(2**62, size=n_lanes).tolist()
    lanes = [
        _Lane(
            new_graph(task.table, rules, np.arange(task.n_rows)),
            number,
            n_lanes,
            len(range(number, iterations, n_lanes)),
            seed,
        )
        for number, seed in enumerate(seeds)
    ]
    stop = _search(task, lanes, Ledger(task, score, first_part=first_part))
    warnings = [MEMORY_NOTICE] if any(is_full(lane.graph) for lane in lanes) else []
    return Outcome(stop, sum(lane.iterations_done for lane in lanes), warnings=warnings)


def _search(task: Task, lanes: list[_Lane], ledger: Ledger) -> StopReason:
    """Lanes take turns to publish, so the order of candidates owes nothing to the threads."""
    iterations = task.options.iterations or 1
    running: list[tuple[_Lane, Future[None]]] = [
        (lane, task.pool.submit(lane.run_slice)) for lane in lanes
    ]
    done = dict.fromkeys(lanes, 0)
    interruption = None
    while running:
        lane, future = running.pop(0)
        future.result()
        ledger.publish(lane.graph, lane.trees)
        done[lane] = lane.iterations_done
        task.report("searching", sum(done.values()) / iterations, sum(done.values()))
        if not lane.is_finished and not (interruption := interruption or task.interruption()):
            running.append((lane, task.pool.submit(lane.run_slice)))
    return interruption or ("iterations" if sum(done.values()) >= iterations else "exhausted")
