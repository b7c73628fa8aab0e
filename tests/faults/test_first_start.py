import signal

import pytest

from tests.support.calls import get
from tests.support.jobs import patients, submit, upload
from tests.support.processes import Deployment, wait_for

pytestmark = pytest.mark.slow


def test_a_job_that_waits_for_the_first_compilation_says_so(tmp_path):
    env = {"MCTREE_DATA_DIR": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    with Deployment(tmp_path, env) as deployment:
        api, _ = deployment.api()
        path = f"/jobs/{submit(api, upload(api, patients()))}"
        assert get(api, path)["progress"]["phase"] == "queued"
        worker = deployment.start("worker")
        try:
            job = wait_for(lambda: (j := get(api, path))["progress"]["fraction"] and j, "progress")
            assert (job["status"], job["progress"]["phase"]) == ("queued", "compiling")
            assert api.health()["workers"] == 0
        finally:
            worker.signal_group(signal.SIGKILL)
