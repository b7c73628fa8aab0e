"""A log among several processes, through an outage, and over time."""

import time
from contextlib import ExitStack, closing

import pytest

from mctree.store import Database, Store
from tests.faults.conftest import Site
from tests.support.calls import every_item, predict, refused
from tests.support.jobs import patients, serve_quick_tree
from tests.support.logs import as_cases, entry, start_log
from tests.support.processes import wait_for
from tests.support.work import row_counts

pytestmark = pytest.mark.slow

CASES = as_cases(patients(40), "outcome")


@pytest.fixture
def site(tmp_path):
    with ExitStack() as stack:
        yield Site(stack, tmp_path, "postgres", None)


def test_no_process_answers_without_storing_and_a_worker_erases_what_expired(site):
    site.deployment.worker()
    other, _ = site.deployment.api()
    for name in ("logged", "plain"):
        serve_quick_tree(site.api, name)
        predict(other, f"/models/{name}", CASES[:1])
    start_log(site.api, "logged", keep_days=1)
    [answer] = predict(other, "/models/logged", CASES[:1])["predictions"]

    site.postgres.kill()
    for records in CASES[:1], CASES:
        refused(other.client.post("/models/logged/predict", json={"records": records}), 503)
    predict(other, "/models/plain", CASES[:1])
    site.postgres.start()
    wait_for(lambda: other.client.get("/jobs").is_success, "the API to reconnect")
    decisions = every_item(other, "/models/logged/decisions")
    assert [decision["prediction"] for decision in decisions] == [answer]

    with closing(Database(site.database_url)) as database:
        store = Store(database)
        log = store.decision_logs.get("logged")
        store.decisions.add([entry(log, *["old"] * 500, at=time.time() - 90_000)])
        wait_for(lambda: row_counts(store)["decisions"] == 1, "the expired decisions to go")
        other.client.delete("/models/logged", params={"purge": True}).raise_for_status()
        assert row_counts(store)["decisions"] == 0
