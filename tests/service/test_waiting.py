"""`GET /jobs/{id}?wait=`. No worker runs, so a job ends only when the test ends it."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.calls import refused
from tests.support.jobs import patients, submit, upload
from tests.support.keys import bearer
from tests.support.processes import Deployment
from tests.support.work import queue

LONG = {"wait": 600}


async def all_waiting(api, job_id, n, **sent):
    """The requests, once all of them wait."""
    asked = []
    for _ in range(n):
        asked.append(asyncio.create_task(api.client.get(f"/jobs/{job_id}", params=LONG, **sent)))
        while len(api.edge.job_watch) < len(asked):
            assert not asked[-1].done()
            await asyncio.sleep(0.001)
    return asked


def test_waiters_hold_no_thread_and_are_answered_when_the_job_ends(store, start_api):
    async def scene():
        asked = await all_waiting(api, job_id, 32)
        assert threading.active_count() - n_threads < 16
        refused(await api.client.get(f"/jobs/{job_id}", params=LONG), 429, "waiting for jobs")
        assert (await api.client.post(f"/jobs/{job_id}/cancel")).status_code == 200
        return await asyncio.gather(*asked)

    api, job_id = start_api(max_waiting_requests=1), queue(store).id
    n_threads = threading.active_count()
    assert {reply.json()["status"] for reply in asyncio.run(scene())} == {"cancelled"}
    assert api.call("GET", f"/jobs/{job_id}?wait=600").json()["status"] == "cancelled"


def test_a_wait_ends_with_its_time_its_job_or_its_key(store, start_api):
    async def scene(change, key):
        (asked,) = await all_waiting(api, job_id, 1, headers=bearer(key))
        change()
        return await asked

    def revoke_and_stop():
        store.keys.revoke("ana", None, keep_a_full_key=False)
        api.parts.keys.refresh()
        api.edge.job_watch.close()

    _, key = store.keys.create("ana", "full", None, None)
    api, job_id = start_api(), queue(store).id
    assert api.call("GET", f"/jobs/{job_id}?wait=0.05", key).json()["status"] == "queued"
    for seconds in ("-1", "3601", "nan", "soon"):
        refused(api.call("GET", f"/jobs/{job_id}?wait={seconds}", key), 422, "wait")
    refused(api.call("GET", "/jobs/job_none?wait=600", key), 404)
    api = start_api()
    refused(asyncio.run(scene(lambda: store.jobs.delete(job_id), key)), 404)
    api, job_id = start_api(), queue(store).id
    refused(asyncio.run(scene(revoke_and_stop, key)), 401)


@pytest.mark.slow
def test_a_process_that_stops_answers_its_waiters(tmp_path):
    env = {"MCTREE_DATA_DIR": str(tmp_path), "MCTREE_CLIENT_TIMEOUT_S": "1"}
    with Deployment(tmp_path, env) as deployment, ThreadPoolExecutor(1) as pool:
        api, process = deployment.api()
        path = f"/jobs/{submit(api, upload(api, patients(60)))}"
        waiting = pool.submit(api.client.get, path, params=LONG)
        # Longer than a client may stall, and long enough for the other request to have arrived.
        assert api.client.get(path, params={"wait": 2}).json()["status"] == "queued"
        assert not waiting.done()
        process.popen.terminate()
        assert waiting.result().json()["status"] == "queued"
