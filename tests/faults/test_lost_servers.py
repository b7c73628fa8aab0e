import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.calls import get, predict, publish, refused
from tests.support.jobs import as_csv, patients, serve_quick_tree, train
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow

CASES = patients(5, seed=9)

on_redis = pytest.mark.parametrize("site", ["sqlite+redis", "postgres+redis"], indirect=True)
on_postgres = pytest.mark.parametrize("site", ["postgres+redis"], indirect=True)


@on_redis
def test_a_redis_restart_loses_no_job(site):
    site.deployment.worker()
    running, queued = site.submit(), site.submit()
    site.midway(running)
    site.redis.kill()
    site.redis.start()
    for job_id in (running, queued):
        site.assert_finishes_undisturbed(job_id, attempts=[1])
    train(site.api, site.dataset_id, method="c45")


@on_redis
def test_without_redis_jobs_are_accepted_and_predictions_go_on(site):
    worker = site.deployment.worker()
    serve_quick_tree(site.api, "triage")
    worker.stop()
    site.redis.kill()
    job_id = site.submit()
    site.deployment.worker()
    assert len(predict(site.api, "/models/triage", CASES)["predictions"]) == 5
    health = site.api.health()
    assert (health["status"], health["checks"]) == (503, {"database": "up", "broker": "down"})
    site.redis.start()
    site.assert_finishes_undisturbed(job_id, attempts=[1])


@on_postgres
def test_a_frozen_redis_holds_up_no_request(site):
    site.deployment.worker()
    site.redis.process.send_signal(signal.SIGSTOP)
    job_id = site.submit()
    assert "broker" in site.api.health()["detail"]
    site.redis.process.send_signal(signal.SIGCONT)
    site.assert_finishes_undisturbed(job_id, attempts=[1])


@on_postgres
def test_a_database_crash_loses_no_job_and_loaded_models_serve_through_it(site):
    site.deployment.worker()
    serve_quick_tree(site.api, "triage")
    answers = predict(site.api, "/models/triage", CASES)
    running, queued = site.submit(), site.submit()
    site.midway(running)
    site.postgres.kill()
    refused(site.api.client.get("/jobs"), 503, "database")
    assert site.api.health()["checks"] == {"database": "down", "broker": "up"}
    assert "mctree_database_up 0" in site.api.client.get(f"{site.api.url}/metrics").text
    wait_for(lambda: site.api_process.log().count("database unavailable"), "the log to say so")
    assert predict(site.api, "/models/triage", CASES) == answers
    for path in ("triage", "triage/versions/1"):
        assert get(site.api, f"{site.api.url}/v2/models/{path}")["versions"] == ["1"]
    site.postgres.start()
    site.assert_finishes_undisturbed(running, attempts=[1, 2])
    site.assert_finishes_undisturbed(queued, attempts=[1])


@on_postgres
def test_a_frozen_database_stops_neither_health_nor_predictions_and_queries_give_up(site):
    site.deployment.worker()
    serve_quick_tree(site.api, "triage")
    site.deployment.env["MCTREE_QUERY_TIMEOUT_S"] = "3"
    api, _ = site.deployment.api()
    answers, file = predict(api, "/models/triage", CASES), {"file": as_csv(CASES)}
    with ThreadPoolExecutor(24) as pool, site.postgres.frozen():
        listings = [pool.submit(api.client.get, "/jobs") for _ in range(24)]
        time.sleep(0.5)
        assert api.health("live") == {"status": "live"}
        assert predict(api, "/models/triage", CASES) == answers
        assert api.client.post("/models/triage/predict", files=file).status_code == 200
        assert api.health()["checks"]["database"] == "down"
        assert not all(listing.done() for listing in listings)
        for listing in listings:
            refused(listing.result(), 503, "database")
    train(api, site.dataset_id, method="c45")


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_a_sqlite_file_that_is_locked_for_longer_than_the_lease_loses_no_job(site):
    site.deployment.worker()
    serve_quick_tree(site.api, "triage")
    job_id = site.submit()
    site.midway(job_id)
    with site.sqlite_locked():
        time.sleep(5)
        assert len(predict(site.api, "/models/triage", CASES)["predictions"]) == 5
    site.assert_finishes_undisturbed(job_id, attempts=[1, 2])


def test_a_killed_api_loses_no_accepted_job(site):
    job_id = site.submit()
    site.api_process.signal_group(signal.SIGKILL)
    site.api, _ = site.deployment.api()
    site.deployment.worker()
    site.assert_finishes_undisturbed(job_id, attempts=[1])


def test_changes_to_a_model_reach_the_other_api_processes(site):
    site.deployment.worker()
    job, (other, _) = serve_quick_tree(site.api, "triage"), site.deployment.api()

    def served():
        reply = other.client.post("/models/triage/predict", json={"records": CASES})
        return reply.json().get("model", {}).get("version")

    assert served() == 1
    publish(site.api, "triage", tree_id=job["baseline_tree_id"])
    wait_for(lambda: served() == 2, "the new version")
    site.api.client.delete("/models/triage")
    wait_for(lambda: served() is None, "the deletion")
