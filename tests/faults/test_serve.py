import re
import signal
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest

from tests.support.calls import get, predict
from tests.support.jobs import LONG_JOB, patients, serve_quick_tree, submit, train, upload
from tests.support.processes import Process, Service, free_port, wait_for

pytestmark = pytest.mark.slow


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def running_job(service):
    job_id = submit(service, upload(service, patients()), **LONG_JOB)
    wait_for(lambda: get(service, f"/jobs/{job_id}")["n_candidates"], "a first candidate")
    return job_id


def test_dead_parts_are_restarted_and_the_job_does_not_wait_for_its_lease(tmp_path):
    with Service(tmp_path, {"MCTREE_LEASE_S": "3000"}) as service:
        job_id, before = running_job(service), service.process.descendants()
        for part in psutil.Process(service.process.pid).children():
            part.kill()
        wait_for(lambda: not alive(before), "the parts' children to end")
        wait_for(service.health, "a new API")
        job = service.finished(job_id)
        assert (job["status"], job["attempts"]) == ("succeeded", 2)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopping_leaves_no_process_and_a_restart_finds_everything(tmp_path, how):
    service, cases = Service(tmp_path), patients(5)
    with service:
        done = serve_quick_tree(service, "triage")
        answers = predict(service, "/models/triage", cases)
        job_id, processes = running_job(service), service.process.descendants()
        service.process.signal_group(how)
        status = service.process.popen.wait(60)
        if how == signal.SIGINT:
            assert (status, alive(processes)) == (0, [])
            assert "Traceback" not in service.process.log()
        wait_for(lambda: not alive(processes), "the orphans to end")
    with service:
        assert get(service, f"/jobs/{done['id']}") == done
        assert predict(service, "/models/triage", cases) == answers
        assert service.finished(job_id)["status"] == "succeeded"


def test_of_services_that_start_on_one_port_at_once_one_wins(tmp_path):
    port = str(free_port())
    with ExitStack() as stack:
        rivals = [Process(["serve", "--port", port], tmp_path / name, {}) for name in "abc"]
        for rival in rivals:
            stack.callback(rival.stop)

        def losers():
            return [rival for rival in rivals if rival.popen.poll() is not None]

        wait_for(lambda: len(losers()) >= 2, "two to give up")
        assert ["in use" in loser.log() for loser in losers()] == [True, True]


def test_a_folder_of_any_name_is_used_whatever_celerys_variables_say(tmp_path):
    elsewhere = f"sqla+sqlite:///{tmp_path}/elsewhere.sqlite"
    env = {f"CELERY_BROKER{use}_URL": elsewhere for use in ("", "_READ", "_WRITE")}
    env |= dict.fromkeys(["CELERY_RESULT_BACKEND", "CELERY_CONFIG_MODULE", "CELERY_LOADER"], "none")
    (tmp_path / "a b" / "data").mkdir(parents=True)
    with Service(tmp_path / "a%20b?c;d#é", env) as service:
        train(service, upload(service, patients()), method="c45")
    used = {path.relative_to(tmp_path).parts for path in tmp_path.rglob("*.sqlite")}
    assert used == {("a%20b?c;d#é", "data", f"{name}.sqlite") for name in ("mctree", "broker")}


def test_the_manuals_backup_ends_while_a_job_runs_and_can_be_restored(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/deployment.md").read_text()
    statement = re.search(r'sqlite3 mctree-data/mctree.sqlite "(.+?)"', manual)[1]
    monkeypatch.chdir(tmp_path)
    with Service(tmp_path / "old", {"MCTREE_LEASE_S": "4"}) as service:
        job_id = running_job(service)
        with closing(sqlite3.connect(tmp_path / "old/data/mctree.sqlite")) as database:
            database.execute(statement)
    (tmp_path / "new/data").mkdir(parents=True)
    (tmp_path / "backup.sqlite").rename(tmp_path / "new/data/mctree.sqlite")
    with Service(tmp_path / "new") as restored:
        assert restored.finished(job_id)["status"] == "succeeded"
