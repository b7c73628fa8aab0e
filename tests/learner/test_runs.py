"""The observer protocol, stopping, groups, and tables at the edge of what can be learned."""

import threading

import numpy as np
import pytest

from mctree.learner import folds, graph
from mctree.learner.classes import uct
from mctree.learner.collect import Collector
from mctree.learner.tuning import CLASSIC, SEARCH
from tests.learner.problems import METHODS, mixed_problem, predict, problem_of, quick, retune, run

every_method = pytest.mark.parametrize("method", METHODS)
searches = pytest.mark.parametrize("method", ["frontier", "uct"])


class Recorder(Collector):
    def __init__(self, cancel_after_batches=None):
        super().__init__()
        self.calls, self.batches, self.reports, self.threads = [], [], [], set()
        self.cancel_after_batches = cancel_after_batches

    def note(self, call):
        self.calls.append(call)
        self.threads.add(threading.get_ident())

    def split(self, *sizes):
        self.note("split")
        super().split(*sizes)

    def baseline(self, tree):
        self.note("baseline")
        super().baseline(tree)

    def candidates(self, batch):
        self.note("candidates")
        assert batch.first_seq == len(self)
        self.batches.append(batch)
        super().candidates(batch)
        self.tree(len(self) - 1)  # its blocks have arrived

    def progress(self, progress):
        self.reports.append(progress)

    def cancelled(self):
        limit = self.cancel_after_batches
        return limit is not None and len(self.batches) >= limit


@every_method
def test_the_observer_hears_of_the_split_then_the_baseline_then_candidates(method):
    seen = run(mixed_problem(0), Recorder(), **quick(method))
    assert seen.calls == ["split", "baseline"] + ["candidates"] * len(seen.batches)
    assert seen.threads == {threading.get_ident()}
    assert (seen.n_train + seen.n_validation, seen.n_test) == (300, 150)
    fractions = [report.fraction for report in seen.reports]
    assert fractions == sorted(fractions) and 0 <= fractions[0] <= fractions[-1] <= 1
    assert np.isfinite(seen.score).all()


def test_batches_are_bounded_and_trees_are_compact():
    options = {"move_pruning": None, "confidence": 0.5}
    seen = run(
        mixed_problem(0, n_rows=900), Recorder(), method="uct", iterations=30_000, uct=options
    )
    assert len(seen) == 30_001
    assert max(len(batch.shapes) for batch in seen.batches) <= 5000
    n_bytes = sum(map(len, seen.shapes)) + sum(len(block.packed) for block in seen.blocks)
    assert n_bytes / len(seen) < 100


@searches
@pytest.mark.parametrize("batches", [0, 2])
def test_cancelling_keeps_the_candidates_so_far(method, batches):
    problem = mixed_problem(0, n_rows=3000)
    seen = run(problem, Recorder(batches), **quick(method, iterations=2_000_000))
    assert seen.outcome.stop_reason == "cancelled"
    assert len(seen.batches) == max(batches, 1)


@every_method
def test_even_no_time_at_all_gives_a_usable_tree(method):
    problem = mixed_problem(0, n_rows=3000)
    collector = run(problem, method=method, time_limit_s=1e-6)
    assert collector.outcome.stop_reason == "time_limit"
    tree = collector.baseline_tree() if method == "uct" else collector.tree(collector.best())
    assert len(collector) > 0
    assert (predict(tree, problem.test.values) == problem.test.labels).mean() > 0.65


def test_uct_says_so_when_the_time_limit_cut_only_its_tuning_short(monkeypatch):
    retune(monkeypatch, CLASSIC, uct_time_share=0.0)
    outcome = run(mixed_problem(0), method="uct", iterations=20).outcome
    assert (outcome.stop_reason, outcome.iterations) == ("time_limit", 20)


@searches
def test_a_search_that_fills_its_memory_stops_and_says_so(method, monkeypatch):
    monkeypatch.setattr(graph, "MAX_GRAPH_BYTES", 100_000)
    collector = run(mixed_problem(0, n_rows=3000), **quick(method, iterations=2_000_000))
    assert collector.outcome.stop_reason == "memory"
    assert [notice["code"] for notice in collector.outcome.warnings] == ["search_memory"]


def test_an_observers_exception_ends_the_search_and_its_threads(monkeypatch):
    class Failing(Collector):
        def candidates(self, batch):
            raise ConnectionError

    retune(monkeypatch, SEARCH, two_shard_cells=1)
    before = threading.active_count()
    with pytest.raises(ConnectionError):
        run(mixed_problem(0), Failing(), **quick("frontier", iterations=2_000_000))
    assert threading.active_count() == before


@pytest.mark.parametrize("options", [*map(quick, METHODS), quick("frontier", teacher="auto")])
def test_no_group_straddles_a_fold_or_the_validation_split(options, monkeypatch):
    groups = np.random.default_rng(0).integers(0, 40, 300).astype(np.int32)
    parted = []

    def spy(real):
        def split(labels, *arguments):
            parted.append(real(labels, *arguments))
            return parted[-1]

        return split

    monkeypatch.setattr(folds, "folds", spy(folds.folds))
    monkeypatch.setattr(uct, "validation_rows", spy(uct.validation_rows))
    run(mixed_problem(0, groups=groups), **options)
    assert parted
    for side in parted:
        assert len(set(side)) > 1
        assert len(set(zip(groups, side, strict=True))) == len(set(groups))


ALTERNATING = np.arange(80) % 2
AWKWARD = {
    "no features": problem_of([], ALTERNATING),
    "constant": problem_of([np.ones(80)], ALTERNATING),
    "all gaps": problem_of([np.full(80, np.nan)], ALTERNATING),
    "one row a class": problem_of([[1, 2]], [0, 1]),
    "a class of one row": problem_of([np.arange(80)], np.arange(80) == 3),
    "a class of no rows": problem_of([ALTERNATING], 2 * ALTERNATING),
    "one group": problem_of([ALTERNATING], ALTERNATING, groups=np.zeros(80, np.int32)),
    "a group a class": problem_of([ALTERNATING], ALTERNATING, groups=ALTERNATING.astype(np.int32)),
    "huge values": problem_of([np.where(ALTERNATING, 1.7e308, -1.7e308)], ALTERNATING),
    "many classes": problem_of([np.arange(200)], np.arange(200) // 2),
}


@every_method
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_still_give_a_tree(name, method):
    problem = AWKWARD[name]
    collector = run(problem, method=method, **({"iterations": 50} if method in METHODS[:2] else {}))
    tree = collector.tree(collector.best())
    assert tree.nodes[0].train.n == collector.n_train
    assert np.isfinite(collector.score).all() and np.isfinite(collector.error_bound).all()
    if name in ("a class of no rows", "one group", "huge values"):
        assert (predict(tree, problem.train.values) == problem.train.labels).all()
