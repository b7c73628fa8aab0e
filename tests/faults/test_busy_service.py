"""Heavy work waits in a bounded queue, and neither it nor a slow reader holds up anything else."""

import gzip
import json
import select
from contextlib import ExitStack, contextmanager
from http.client import IncompleteRead

import psycopg
import pytest

from tests.support.calls import every_item, get, predict, publish, refused
from tests.support.jobs import as_csv, patients, serve_quick_tree
from tests.support.processes import Deployment, wait_for
from tests.support.sockets import begin_post, read_reply

pytestmark = pytest.mark.slow

N_RUNNING, N_WAITING, N_BATCHES_AT_ONCE = 2, 3, 4
JSON = {"Content-Type": "application/json"}
MODEL = "/models/triage"
BATCH = json.dumps({"records": patients(1000) * 10}).encode()


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("busy")
    env = {
        "MCTREE_DATABASE_URL": postgres.new_database(),
        "MCTREE_BROKER_URL": f"sqla+sqlite:///{folder}/broker.sqlite",
        "MCTREE_MAX_WAITING_REQUESTS": str(N_WAITING),
        "MCTREE_QUERY_TIMEOUT_S": "60",
    }
    with Deployment(folder, env) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def api(site):
    return site.api()[0]


@pytest.fixture(scope="module", autouse=True)
def job(site, api):
    worker = site.worker()
    job = serve_quick_tree(api, "triage")
    worker.stop()
    return job


def post_unread(api, path, body=b""):
    return begin_post(api, path, {**JSON, "Content-Length": len(body)}, body)


def answered(connections, seconds=0):
    return select.select(connections, [], [], seconds)[0]


@contextmanager
def full_queue(site, api):
    """Yields evaluations that cannot end meanwhile, since their rows are locked: running first."""
    blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    with psycopg.connect(site.env["MCTREE_DATABASE_URL"]) as holder:
        holder.execute("LOCK TABLE dataset_chunks")
        running = [post_unread(api, f"{MODEL}/evaluate") for _ in range(N_RUNNING)]
        wait_for(lambda: holder.execute(blocked).fetchone()[0] == N_RUNNING, "their start", 20)
        waiting = [post_unread(api, f"{MODEL}/evaluate") for _ in range(N_WAITING + 1)]
        (one_too_many,) = answered(waiting, 20)
        waiting.remove(one_too_many)
        assert read_reply(one_too_many)[0] == 429
        yield running + waiting


def test_publishing_health_and_predictions_pass_a_full_queue_which_is_then_answered(site, api):
    expected = 200, api.client.post(f"{MODEL}/evaluate").content
    with full_queue(site, api) as evaluations:
        version = publish(api, "triage", version=1)["version"]
        assert predict(api, MODEL, patients(100))["model"]["version"] == version
        assert get(api, MODEL)["version"] == version
        assert api.health()["status"] == "ready"
        assert not answered(evaluations)
    assert [read_reply(connection) for connection in evaluations] == [expected] * len(evaluations)


def test_every_heavy_route_is_refused_past_the_queue_and_does_nothing(site, api, job):
    tree, version = f"/trees/{job['recommended_tree_id']}", f"{MODEL}/versions/1"
    posts = ["/datasets", "/jobs", f"{tree}/evaluate", f"{version}/evaluate"]
    posts += [f"/jobs/{job['id']}/{end}" for end in ("trees", "trees/count", "cross-validation")]
    gets = [f"{subject}/{end}" for subject in (tree, version) for end in ("report", "export")]
    gets.append(f"/datasets/{job['dataset_id']}/values?column=ward")
    datasets = every_item(api, "/datasets")
    with full_queue(site, api) as evaluations:
        replies = [api.client.post(path, json={"records": patients(50)}) for path in posts]
        replies.append(api.client.post("/datasets", content=as_csv(patients(100) * 100)))
        for reply in [*replies, *map(api.client.get, gets)]:
            refused(reply, 429, "MCTREE_MAX_WAITING_REQUESTS")
            assert reply.headers["Retry-After"]
    assert {read_reply(connection)[0] for connection in evaluations} == {200}
    assert every_item(api, "/datasets") == datasets


def test_a_client_that_leaves_gives_up_its_place(site, api):
    left = site.log().count('"status":499')
    with full_queue(site, api) as evaluations:
        evaluations.pop().close()
        wait_for(lambda: site.log().count('"status":499') > left, "the log to say that it left")
        evaluations.append(post_unread(api, f"{MODEL}/evaluate"))
        assert not answered(evaluations, 0.3)
    assert {read_reply(connection)[0] for connection in evaluations} == {200}


@pytest.mark.parametrize("as_form", [False, True])
def test_a_small_body_that_proves_large_is_stored_once_and_whole(api, as_form):
    header = ",".join(f"x{i}" for i in range(50)) + "\n"
    file = gzip.compress((header + ("0," * 49 + "1\n") * 21_000).encode())
    n_datasets = len(every_item(api, "/datasets"))
    reply = api.client.post(
        "/datasets", **{"files": {"file": file}} if as_form else {"content": file}
    )
    assert (reply.status_code, reply.json()["n_rows"]) == (201, 21_000)
    assert len(every_item(api, "/datasets")) == n_datasets + 1


def test_slow_readers_hold_no_turn_and_get_their_whole_answers(api):
    with ExitStack() as stack:
        slow = [
            stack.enter_context(post_unread(api, f"{MODEL}/predict", BATCH))
            for _ in range(N_BATCHES_AT_ONCE + 1)
        ]
        wait_for(lambda: len(answered(slow)) == len(slow), "every answer to begin", 20)
        prompt = api.client.post(f"{MODEL}/predict", content=BATCH, headers=JSON)
        assert len(prompt.json()["predictions"]) == 10_000
        assert all(read_reply(connection) == (200, prompt.content) for connection in slow)


def test_past_the_room_for_unread_answers_one_is_visibly_cut(site, monkeypatch):
    monkeypatch.setitem(site.env, "MCTREE_MAX_UNREAD_BYTES", "1000")
    api, process = site.api()
    connection = post_unread(api, f"{MODEL}/predict", BATCH)
    wait_for(lambda: "MCTREE_MAX_UNREAD_BYTES" in process.log(), "the log to say why", 20)
    with pytest.raises((IncompleteRead, ConnectionError)):
        read_reply(connection)
    assert "Traceback" not in process.log()
