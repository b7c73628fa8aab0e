"""The service runs with small file systems of its own, which only it and the test can see."""

import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from tests.support.calls import every_item, get, predict, refused
from tests.support.jobs import (
    ENDLESS_JOB,
    LONG_JOB,
    as_csv,
    patients,
    serve_quick_tree,
    submit,
    train,
    upload,
)
from tests.support.needs import need
from tests.support.processes import MCTREE, Service, wait_for

pytestmark = pytest.mark.slow

UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]
MOUNT = 'mount -t tmpfs -o size=40m none data && mount -t tmpfs -o size=60m none tmp && exec "$@"'
CASES = patients(5)


@pytest.fixture
def cramped(tmp_path):
    can_mount = shutil.which("unshare") and subprocess.run([*UNSHARE, "true"]).returncode == 0
    need(can_mount, "unshare cannot make a mount namespace")
    for name in ("data", "tmp"):
        (tmp_path / name).mkdir()
    env = {"TMPDIR": str(tmp_path / "tmp")}
    with Service(tmp_path, env, [*UNSHARE, "sh", "-c", MOUNT, "sh", *MCTREE]) as service:
        service.dataset_id = serve_quick_tree(service, "triage")["dataset_id"]
        yield service


def inside(service, name):
    return Path(f"/proc/{service.process.pid}/root{service.folder}/{name}")


@contextmanager
def filled(service, name):
    filler = inside(service, name) / "filler"
    with filler.open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(4096))
    yield
    filler.unlink()


def noise(n_rows, seed=0):
    rows = np.random.default_rng(seed).integers(10**8, size=(n_rows, 10)) / 1000
    lines = [",".join(f"x{i}" for i in range(10)), *(",".join(map(str, r)) for r in rows.tolist())]
    return "\n".join(lines).encode()


def test_uploads_that_fill_the_disk_are_undone_and_deleting_makes_room(cramped):
    table, stored = noise(40_000), []
    while (reply := cramped.client.post("/datasets", content=table)).status_code == 201:
        stored.append(reply.json()["id"])
    refused(reply, 507, "disk")
    assert len(every_item(cramped, "/datasets")) == len(stored) + 1 > 2
    for dataset_id in stored[:2]:
        assert cramped.client.delete(f"/datasets/{dataset_id}").status_code == 204
    assert cramped.client.post("/datasets", content=table).status_code == 201
    assert cramped.health()["status"] == "ready"


def test_a_disk_that_another_program_fills_is_named_and_can_be_cleared(cramped):
    large = cramped.client.post("/datasets", content=noise(60_000)).json()["id"]
    running = submit(cramped, cramped.dataset_id, **ENDLESS_JOB)
    queued = submit(cramped, cramped.dataset_id, **LONG_JOB)
    wait_for(lambda: get(cramped, f"/jobs/{running}")["n_candidates"], "a first candidate")
    with filled(cramped, "data"):
        assert cramped.client.post(f"/jobs/{queued}/cancel").status_code in (200, 409)
        job = cramped.finished(running)
        assert (job["status"], "disk" in job["error"]) == ("failed", True)
        refused(cramped.client.post("/datasets", json={"records": CASES}), 507, "disk")
        health = cramped.health()
        assert (health["status"], health["checks"]["disk"]) == (503, "down")
        assert len(predict(cramped, "/models/triage", CASES)["predictions"]) == 5
        for path in (f"/jobs/{running}", f"/datasets/{large}"):
            assert cramped.client.delete(path).status_code == 204
        train(cramped, upload(cramped, patients()), method="c45")
        assert cramped.health()["status"] == "ready"


def test_a_full_temporary_folder_is_named_and_small_requests_go_on(cramped):
    table = as_csv(patients(1000) * 30)
    with filled(cramped, "tmp"):
        for sent in ({"content": table}, {"files": {"file": table}}):
            refused(cramped.client.post("/datasets", **sent), 507, "temporary folder")
        assert "temporary folder" in cramped.health()["detail"]
        assert len(predict(cramped, "/models/triage", CASES)["predictions"]) == 5
        upload(cramped, CASES)
    assert cramped.client.post("/datasets", content=table).status_code == 201
    assert cramped.health()["status"] == "ready"


def test_a_log_that_cannot_be_written_fails_no_request(tmp_path):
    with Service(tmp_path, {}, ["sh", "-c", 'exec "$@" 2>/dev/full', "sh", *MCTREE]) as service:
        train(service, upload(service, patients()), method="c45")
