"""Runs a job: load the data, search, and store what is found."""

from mctree.learner import learn
from mctree.model.candidates import CandidateBatch, Ending, Progress
from mctree.problems import settled_problem
from mctree.settings import Settings
from mctree.store import Store
from mctree.store.attempts import Claim
from mctree.store.records import RowSplit
from mctree.store.run_writer import RunWriter
from mctree.tables import Table
from mctree.tables.training.out_of_time import start_of_test_rows
from mctree_worker.agreements import agreements
from mctree_worker.lease import Lease


def load_table(store: Store, dataset_id: str, lease: Lease) -> Table:
    """Its columns are read as they are needed, each only if the work is still wanted."""
    header, read_column = lease.patiently(store.datasets.open, dataset_id)

    def load_column(index: int) -> bytes:
        lease.check_uncancelled()
        return lease.patiently(read_column, index)

    return Table.restore(header, load_column)


def train(store: Store, settings: Settings, claim: Claim, lease: Lease) -> Ending:
    options, table = claim.job.options, load_table(store, claim.job.dataset_id, lease)
    settled = lease.patiently(store.jobs.settled, claim.job)
    problem, warnings = settled_problem(
        table,
        settled,
        settings,
        load_table(store, options.test_dataset_id, lease) if options.test_dataset_id else None,
    )
    writer = RunWriter(store.database, claim)
    lease.patiently(writer.begin, problem, warnings)
    recorder = _Recorder(writer, lease, start_of_test_rows(table, settled))
    further = bool(options.alternatives)
    outcome = learn(problem, options, recorder, threads=settings.threads, alternatives=further)
    agreeing = lease.patiently(agreements, store, writer.job, problem, outcome.further)
    warnings = [*warnings, *outcome.warnings]
    lease.patiently(writer.finish, outcome, warnings, lease.progress.fraction, agreeing)
    return outcome


class _Recorder:
    """The search's observer."""

    def __init__(self, writer: RunWriter, lease: Lease, test_from: str | float | None) -> None:
        self._writer = writer
        self._lease = lease
        self._test_from = test_from

    def split(self, n_train: int, n_validation: int, n_test: int) -> None:
        sizes = RowSplit(n_train=n_train, n_validation=n_validation, n_test=n_test)
        if self._test_from is not None:
            sizes["test_from"] = self._test_from
        self._lease.patiently(self._writer.set_split, sizes)

    def baseline(self, tree: CandidateBatch) -> None:
        self._lease.patiently(self._writer.add_baseline, tree)

    def candidates(self, batch: CandidateBatch) -> None:
        self._lease.patiently(self._writer.add_candidates, batch)

    def progress(self, progress: Progress) -> None:
        self._lease.progress = progress

    def cancelled(self) -> bool:
        self._lease.check()
        return self._lease.orders.cancel
