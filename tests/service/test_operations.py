import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.calls import every_item, refused
from tests.support.jobs import as_csv, patients, submit, upload
from tests.support.processes import Deployment, environment, plain_client

UNPOOLED = plain_client(headers={"Connection": "close"})


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    """Two API processes with low limits, and no worker."""
    folder = tmp_path_factory.mktemp("limited")
    env = {
        "MCTREE_DATA_DIR": str(folder),
        "MCTREE_MAX_QUEUED_JOBS": "3",
        "MCTREE_MAX_UPLOAD_BYTES": "5000",
        "MCTREE_MAX_JSON_BYTES": "9000",
    }
    with Deployment(folder, env) as deployment:
        yield deployment.api("--workers", "2")[0]


def samples(api):
    text = UNPOOLED.get(f"{api.url}/metrics").text
    return {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_a_full_queue_is_a_429_until_a_job_leaves_it(limited):
    def post(_):
        body = {"records": patients(40), "target": "outcome"}
        return UNPOOLED.post(f"{limited.url}/api/v1/jobs", json=body)

    with ThreadPoolExecutor(6) as pool:
        replies = sorted(pool.map(post, range(6)), key=lambda reply: reply.status_code)
    assert [reply.status_code for reply in replies] == [202] * 3 + [429] * 3
    refused(replies[-1], 429, "MCTREE_MAX_QUEUED_JOBS")
    assert replies[-1].headers["Retry-After"]
    assert len(every_item(limited, "/datasets")) == 3
    assert samples(limited)["mctree_jobs", "queued"] == 3
    limited.client.post(f"/jobs/{replies[0].json()['id']}/cancel")
    submit(limited, upload(limited, patients(40)))


def test_metrics_count_the_requests_of_every_process(limited):
    for _ in range(40):
        UNPOOLED.get(f"{limited.url}/v2")  # a new connection each, so that both processes get some
    for _ in range(6):
        assert samples(limited)["mctree_http_requests_total", "/v2", "200", "GET"] == 40


@pytest.mark.parametrize(
    ("sent", "limit"),
    [
        ({"content": as_csv(patients(300))}, "MCTREE_MAX_UPLOAD_BYTES"),
        ({"content": [as_csv(patients(300))]}, "MCTREE_MAX_UPLOAD_BYTES"),
        ({"files": {"file": as_csv(patients(300))}}, "MCTREE_MAX_UPLOAD_BYTES"),
        ({"json": {"records": patients(300)}}, "MCTREE_MAX_UPLOAD_BYTES"),
        (
            {"content": [b"[]", b" " * 9000], "headers": {"Content-Type": "application/json"}},
            "MCTREE_MAX_JSON_BYTES",
        ),
    ],
    ids=["raw", "chunked", "form", "json", "chunked-json"],
)
def test_a_body_over_a_limit_is_refused_not_cut_short(limited, sent, limit):
    refused(UNPOOLED.post(f"{limited.url}/api/v1/datasets", **sent), 413, limit)


def test_readiness_counts_the_workers(limited, service):
    assert limited.health() == {
        "status": "ready",
        "checks": {"database": "up", "broker": "up"},
        "workers": 0,
    }
    assert service.health()["workers"] == 1


def test_the_api_loads_neither_numba_nor_scikit_learn(tmp_path):
    program = """
import io, sys
from mctree.settings import load_settings
from mctree.store import Database
from mctree_migrations import migrate
from mctree_service.app import create_app
migrate(Database(load_settings().database()))
form = {"file": (io.BytesIO(sys.stdin.buffer.read()), "p.csv"), "target": "outcome"}
status = create_app(load_settings()).test_client().post("/api/v1/jobs", data=form).status_code
print(status, sorted({"numba", "sklearn"} & set(sys.modules)))
"""
    run = subprocess.run(
        [sys.executable, "-c", program],
        input=as_csv(patients()),
        env=environment({"MCTREE_DATA_DIR": str(tmp_path)}),
        stdout=subprocess.PIPE,
        check=True,
    )
    assert run.stdout.splitlines()[-1] == b"202 []"
