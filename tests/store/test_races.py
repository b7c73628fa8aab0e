"""Pairs of writers on PostgreSQL, the second let in after each statement of the first.

That is all that a deadlock between two statements needs, so none is left to chance.
"""

import itertools
from contextlib import closing
from datetime import date
from functools import partial
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from mctree.errors import Conflict, NotFound
from mctree.learner import learn
from mctree.limits import Limits
from mctree.model.storage.schemas import schema_to_stored
from mctree.model.storage.stored import tree_to_stored
from mctree.options import JobOptions
from mctree.problems import build_problem
from mctree.store import Database, Store
from mctree.store.attempts import MAX_LOSSES, LeaseLost
from mctree.store.models import PublishTerms
from mctree.store.records import NO_EDIT
from mctree.store.run_writer import RunWriter
from mctree.store.sql_tables import (
    api_keys,
    cross_validations,
    dataset_chunks,
    decision_logs,
    folds,
    jobs,
    model_versions,
    runs,
    workers,
)
from mctree.store.traffic import VersionDay
from mctree.store.work import LOADING
from mctree_migrations import migrate
from tests.support.interleaving import interleave, save_point
from tests.support.logs import entry
from tests.support.work import EXPIRED, TABLE, Stuttering, row_counts, settled

pytestmark = pytest.mark.slow

TRAFFIC = {VersionDay("m", version, date(2026, 1, 1)): {0: 1} for version in (1, 2)}
OUTCOMES = {"b": {"y": 1}, "a": None}
REFUSALS = (Conflict, NotFound, LeaseLost)  # what the loser of a race may be told

OF_JOBS = {
    "rename dataset": lambda store, s: store.datasets.rename(s.dataset, "renamed"),
    "delete dataset": lambda store, s: store.datasets.delete(s.unused_dataset),
    "submit": lambda store, s: submit(store, s.dataset, test_dataset_id=s.unused_dataset),
    "rename job": lambda store, s: store.jobs.rename(s.running.job.id, "renamed"),
    "cancel job": lambda store, s: store.jobs.cancel(s.running.job.id),
    "cancel queued job": lambda store, s: store.jobs.cancel(s.queued),
    "delete running job": lambda store, s: store.jobs.delete(s.running.job.id),
    "delete finished job": lambda store, s: store.jobs.delete(s.tree.job.id),
    "claim job, then fold": lambda store, _: [claim(store), claim(store)],
    "begin run": lambda store, s: RunWriter(store.database, s.running).begin(s.problem, []),
    "add trees": lambda store, s: RunWriter(store.database, s.running).add_candidates(s.batch),
    "finish job": lambda store, s: RunWriter(store.database, s.running).finish(s.outcome, [], 1),
    "hand job back": lambda store, s: store.attempts.hand_back(s.running),
    "recover": lambda store, _: store.attempts.recover_expired(),
    "collect garbage": lambda store, _: store.jobs.collect_garbage(),
    "cross-validate": lambda store, s: start_other_folds(store, s.tree.job.id),
    "cancel folds": lambda store, s: store.cross_validations.cancel(s.tree.job.id),
    "renew fold": lambda store, s: store.attempts.renew(s.fold, LOADING),
    "finish fold": lambda store, s: finish_fold(store, s.fold),
    "hand fold back": lambda store, s: store.attempts.hand_back(s.fold),
    "fail fold": lambda store, s: store.attempts.fail(s.fold, "why"),
    "add user tree": lambda store, s: add_user_tree(store, s.tree),
    "delete user tree": lambda store, s: store.trees.delete(s.user_tree),
    "count traffic": lambda store, _: store.traffic.record(str(id(store)), TRAFFIC),
    "report worker": lambda store, _: store.workers.report(str(id(store))),
}
OF_MODELS = {
    "publish": lambda store, s: publish(store, s.tree, s.tree.summary["id"]),
    "replace note": lambda store, s: publish(store, s.tree, s.user_tree, note="new"),
    "purge model": lambda store, _: store.models.delete("m", purge=True),
    "stop model": lambda store, _: store.models.delete("m", purge=False),
    "roll back if latest": lambda store, _: store.models.roll_back(
        "m", 1, PublishTerms(if_latest={2})
    ),
}
OF_LOGS = {
    "change log": lambda store, _: store.decision_logs.start("m", "other", 2),
    "stop log": lambda store, _: store.decision_logs.stop("m"),
    "add decisions": lambda store, s: store.decisions.add([entry(s.log, "a", key=b"k")]),
    "add outcomes": lambda store, s: store.decisions.set_outcomes(s.log, OUTCOMES, {}),
    "erase case": lambda store, s: store.decisions.erase_case(s.log, "a"),
    "expire decisions": lambda store, _: store.decision_logs.collect_garbage(1),
}
OF_KEYS = {
    "create key": lambda store, _: store.keys.create("new", "read", None, "ana"),
    "revoke key": lambda store, _: store.keys.revoke("ana", "ben", keep_a_full_key=True),
    "revoke other key": lambda store, _: store.keys.revoke("ben", "ana", keep_a_full_key=True),
}
# Writers race within each group. The only table that others share is that of events, to which
# all only add.
GROUPS = [OF_JOBS | OF_MODELS, OF_MODELS | OF_LOGS, OF_KEYS]
WRITERS = OF_JOBS | OF_MODELS | OF_LOGS | OF_KEYS


def submit(store, dataset_id, **options):
    options = JobOptions(target="outcome", method="c45", max_leaves=2, **options)
    return store.jobs.submit(dataset_id, options, settled(options), None, 100)


def claim(store, lease_s=3600):
    return store.attempts.claim_oldest("w", 1, lease_s)


def start_other_folds(store, job_id):
    store.cross_validations.cancel(job_id)
    store.cross_validations.start(job_id, 2, 1, 9)


def finish_fold(store, fold):
    store.cross_validations.finish_fold(fold, {}, lambda _: {})


def add_user_tree(store, stored):
    return store.user_trees.add(stored.job, stored.schema, stored.tree, NO_EDIT).summary["id"]


def publish(store, stored, tree_id, note=None):
    content = {
        "tree": tree_to_stored(stored.tree),
        "schema": schema_to_stored(stored.schema),
        "description": stored.summary,
        "options": stored.job.options.model_dump(mode="json"),
    }
    store.models.publish("m", tree_id, content, PublishTerms(note=note))


@pytest.fixture(scope="module")
def stores(postgres):
    url = f"{postgres.new_database()}?options=-csynchronous_commit=off"
    with closing(Database(url)) as first, closing(Database(url)) as second:
        migrate(first)
        yield Store(first), Store(second)


@pytest.fixture(scope="module")
def scene(stores):
    """One dataset with a job in each state. The finished one has trees, folds and a model."""
    store, s = stores[0], SimpleNamespace()
    s.dataset, s.unused_dataset = (store.datasets.add(TABLE, "d", "", {}).id for _ in range(2))

    finished = submit(store, s.dataset)
    s.problem, _ = build_problem(TABLE, finished.options, Limits())
    observer = Stuttering(RunWriter(store.database, claim(store)))
    observer.writer.begin(s.problem, [])
    s.outcome, s.batch = learn(s.problem, finished.options, observer), observer.last_batch
    observer.writer.finish(s.outcome, [], 1)
    s.tree = store.candidates.find(store.jobs.get(finished.id), 0)
    s.user_tree = add_user_tree(store, s.tree)
    for tree_id in (s.tree.summary["id"], s.user_tree):
        publish(store, s.tree, tree_id)
    store.traffic.record("earlier", TRAFFIC)
    store.decision_logs.start("m", "case", 1)
    s.log = store.decision_logs.get("m")
    store.decisions.add([entry(s.log, "a", "b"), entry(s.log, "a", "b", at=1, key=b"old")])
    store.keys.create("ana", "full", None, None)
    store.keys.create("ben", "full", None, "ana")

    store.cross_validations.start(finished.id, 2, 1, 9)
    finish_fold(store, claim(store))
    finish_fold(store, claim(store))
    store.cross_validations.start(finished.id, 3, 1, 9)
    s.fold, _lost_fold = claim(store), claim(store, EXPIRED)

    submit(store, s.dataset)
    s.running = claim(store, EXPIRED)
    s.queued = submit(store, s.dataset).id
    with store.database.write() as connection:
        for queue in (jobs, folds):  # recovery then also fails the work, which writes the most
            connection.execute(queue.update().values(losses=MAX_LOSSES - 1))
        connection.execute(runs.insert())
        connection.execute(workers.insert().values(name="gone", seen_at=0))
    s.restore = save_point(store.database)
    return s


def left_wrong(store, scene):
    job_id = cross_validations.c.job_id
    owners = sa.union(sa.select(jobs.c.id), sa.select(model_versions.c.job_id))
    version, log = model_versions.c, decision_logs.c
    faults = {
        "a cross-validation is kept for nothing": sa.exists().where(job_id.not_in(owners)),
        "no full key is left": ~sa.exists().where(api_keys.c.role == "full"),
        "a rollback ignored its If-Match": sa.exists().where(
            version.restores == 1, version.version != 3
        ),
        "a purged model has a log": sa.exists().where(log.name == "m")
        & ~sa.exists().where(version.name == "m"),
    }
    with store.database.read() as connection:
        yield from itertools.compress(faults, connection.execute(sa.select(*faults.values())).one())
        names = set(connection.scalars(sa.select(jobs.c.dataset_name)))
    if names != {store.datasets.get(scene.dataset).name}:
        yield f"jobs call their dataset {names}"


@pytest.mark.parametrize("first", WRITERS)
def test_no_writer_is_upset_by_another(stores, scene, first):
    paused = partial(WRITERS[first], stores[0], scene)
    scene.restore()
    paused()  # alone, it is not refused
    faults = []
    rivals = {name: writer for group in GROUPS if first in group for name, writer in group.items()}
    for second, writer in rivals.items():
        for after in itertools.count(1):
            scene.restore()
            ends = interleave(stores[0].database, paused, partial(writer, stores[1], scene), after)
            if ends is None:
                assert after > 1
                break
            errors = [end.exception() for end in ends if end.exception()]
            found = [repr(error) for error in errors if not isinstance(error, REFUSALS)]
            found += left_wrong(stores[0], scene)
            faults += [f"{second}, after statement {after}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("after", [1, 2, 3, 4])
def test_each_of_two_that_erase_in_steps_returns_with_nothing_left(stores, scene, after):
    def erase(store):
        store.database.delete_in_steps(dataset_chunks, sa.true(), 2)
        return row_counts(store)["dataset_chunks"]

    scene.restore()
    ends = interleave(stores[0].database, *(partial(erase, store) for store in stores), after)
    assert [end.result() for end in ends] == [0, 0]
