"""Folds and traffic counts, when workers, APIs and the database come and go."""

import signal

import pytest
import sqlalchemy as sa

from mctree.store import Database
from mctree.store.sql_tables import folds
from tests.support.calls import counted_leaves, cross_validated, get, post, served_leaves
from tests.support.jobs import FOLD_FIGURES, LONG_JOB, serve_quick_tree, train
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow


def test_a_worker_killed_mid_fold_costs_one_attempt_and_changes_no_figure(site):
    worker = site.deployment.worker()
    job = train(site.api, site.dataset_id, **LONG_JOB)
    undisturbed = cross_validated(site.api, job["id"], folds=2)
    path, database = f"/jobs/{job['id']}/cross-validation", Database(site.database_url)

    def latest(column):
        with database.read() as connection:
            return connection.scalars(sa.select(column).order_by(folds.c.number)).all()[-2:]

    post(site.api, path, 202, folds=2)
    wait_for(lambda: latest(folds.c.status)[0] == "running", "a fold to start", pause_s=0.005)
    site.freeze(worker)
    assert latest(folds.c.status)[0] == "running"
    worker.signal_group(signal.SIGKILL)
    site.deployment.worker()
    wait_for(lambda: get(site.api, path)["finished_at"], "the folds")
    found = get(site.api, path)
    assert [found[name] for name in FOLD_FIGURES] == [undisturbed[name] for name in FOLD_FIGURES]
    assert latest(folds.c.attempts) == [2, 1]


@pytest.fixture
def published(site):
    site.deployment.worker()
    serve_quick_tree(site.api, "m")


@pytest.mark.usefixtures("published")
@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_traffic_adds_up_over_processes_and_a_clean_restart(site):
    other, process = site.deployment.api()
    served = served_leaves(site.api, "/models/m") + served_leaves(other, "/models/m")
    wait_for(lambda: counted_leaves(site.api, "m") == served, "the other's counts")
    served += served_leaves(other, "/models/m")
    process.stop()
    restarted, _ = site.deployment.api()
    served += served_leaves(restarted, "/models/m")
    assert counted_leaves(restarted, "m") == served


@pytest.mark.usefixtures("published")
@pytest.mark.parametrize("site", ["postgres"], indirect=True)
def test_records_served_while_the_database_is_down_are_counted_later(site):
    served = served_leaves(site.api, "/models/m")
    site.postgres.kill()
    served += served_leaves(site.api, "/models/m")
    assert site.api.client.get("/models/m/traffic").status_code == 503
    site.postgres.start()
    wait_for(lambda: site.api.client.get("/models/m").is_success, "the database")
    assert counted_leaves(site.api, "m") == served
