import signal

import psutil
import pytest

from tests.service.calls import get, predict, publish
from tests.support.jobs import LONG_JOB, patients, submit, train, upload
from tests.support.processes import Service, wait_for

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
        done = train(service, upload(service, patients()), method="c45")
        publish(service, "triage", tree_id=done["recommended_tree_id"])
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
