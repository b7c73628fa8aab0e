"""Runs a fold of a cross-validation: the whole job again, on part of its training rows."""

from functools import partial

from mctree.evidence.cross_validation import fold_problem, score_fold, summarise_folds
from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.model.candidates import Ending, Progress
from mctree.model.schema import Problem
from mctree.problems import settled_problem
from mctree.settings import Settings
from mctree.store import Store
from mctree.store.attempts import Claim
from mctree.tables.training.settling import for_folds
from mctree_worker.lease import Lease
from mctree_worker.training import load_table


def run_fold(store: Store, settings: Settings, claim: Claim, lease: Lease) -> Ending:
    job, fold = claim.job, claim.fold
    assert fold is not None
    table = load_table(store, job.dataset_id, lease)
    settled = for_folds(table, lease.patiently(store.jobs.settled, job), settings)
    whole, _ = settled_problem(table, settled, settings)
    part = fold_problem(whole, fold.folds, job.options.seed, fold.place)
    found = _FoldTrees(part, lease)
    outcome = learn(part, job.options, found, threads=settings.threads)
    result = score_fold(whole, part, *found.choices())
    summarise = partial(summarise_folds, schema=whole.schema, folds=fold.folds)
    lease.patiently(store.cross_validations.finish_fold, claim, result, summarise)
    return outcome


class _FoldTrees(Collector):
    """Keeps the search's trees in memory, since only their figures are stored."""

    def __init__(self, part: Problem, lease: Lease) -> None:
        super().__init__(part)
        self._lease = lease

    def progress(self, progress: Progress) -> None:
        self._lease.progress = progress

    def cancelled(self) -> bool:
        self._lease.check_uncancelled()
        return False
