"""The Dockerfile's and the Compose file's steps, as far as they run without a container engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from mctree_service.process import supervisor
from tests.support.jobs import serve_quick_tree
from tests.support.processes import Endpoint, Process

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def install_image(folder):
    """Installs only the files that .dockerignore lets through, beside this Python's libraries."""
    context, site = folder / "context", folder / "site"
    for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (context / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, context / name)
    [arguments] = re.findall(r"pip install (.*)", DOCKERFILE)
    here = f"--no-deps --no-index --no-build-isolation --target {site}"
    subprocess.run(
        f"{sys.executable} -m pip install {here} {arguments}", shell=True, cwd=context, check=True
    )
    return site


def test_compose_waits_longer_than_the_processes_take_to_stop():
    for name in ("api", "worker"):
        assert int(SERVICES[name]["stop_grace_period"].removesuffix("s")) > supervisor._STOP_S


def test_the_manual_shows_the_key_and_leaves_it_where_compose_reads_it(tmp_path):
    [command] = re.findall(r"^.*\.env\).*", (ROOT / "docs/deployment.md").read_text(), re.MULTILINE)
    shown = subprocess.check_output(command, shell=True, cwd=tmp_path, text=True)
    assert re.fullmatch(r"MCTREE_API_KEYS=[0-9a-f]{48}\n", shown)
    assert (tmp_path / ".env").read_text() == shown


@pytest.mark.slow
def test_the_files_of_the_image_serve_as_compose_starts_them(tmp_path, postgres_url, redis_server):
    site = install_image(tmp_path)
    [entry] = json.loads(re.search(r"^ENTRYPOINT (.*)", DOCKERFILE, re.MULTILINE)[1])
    env = {
        "MCTREE_DATABASE_URL": postgres_url,
        "MCTREE_BROKER_URL": redis_server.url.replace("/0", "/7"),
        "MCTREE_API_KEYS": "secret",
        "PYTHONPATH": str(site),
    }

    endpoint = Endpoint(env)

    def here(words):
        port = str(endpoint.port)
        return [word.replace("8000", port).replace("0.0.0.0", "127.0.0.1") for word in words]

    def start(name):
        return Process(here(SERVICES[name]["command"]), tmp_path, env, [str(site / "bin" / entry)])

    where = [sys.executable, "-c", "import mctree_service; print(mctree_service.__file__)"]
    assert str(site) in subprocess.check_output(where, env=os.environ | env, text=True)
    assert start("migrate").exit_code() == 0
    with ExitStack() as stack:
        api, worker = start("api"), start("worker")
        stack.callback(api.stop)
        stack.callback(worker.stop)
        check = [sys.executable, *here(SERVICES["api"]["healthcheck"]["test"][2:])]
        api.wait_until(lambda: not subprocess.run(check, capture_output=True).returncode, "health")
        assert serve_quick_tree(endpoint, "loans")["status"] == "succeeded"
        assert endpoint.client.get(f"{endpoint.url}/page/example.csv").status_code == 200
