"""The commands that run the service refuse to start where they could not work, and say why."""

import pytest

from tests.support.processes import (
    Process,
    free_port,
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "env", "named"),
    [
        ("api", {}, "mctree migrate"),
        ("worker", {}, "mctree migrate"),
        ("serve", {"MCTREE_LEASE_S": "soon"}, "MCTREE_LEASE_S"),
        ("migrate", {"MCTREE_DATABASE_URL": "mysql://x"}, "MCTREE_DATABASE_URL"),
        ("worker", {"MCTREE_BROKER_URL": "pigeon://x"}, "MCTREE_BROKER_URL"),
    ],
)
def test_a_command_that_cannot_start_says_why(tmp_path, command, env, named):
    port = ["--port", str(free_port())] if command in ("api", "serve") else []
    process = Process([command, *port], tmp_path, env)
    assert process.exit_code() == 1
    assert named in process.log()
    assert "Traceback" not in process.log()


def test_a_port_in_use_is_not_shared(tmp_path, service):
    process = Process(["serve", "--port", str(service.port)], tmp_path, {})
    assert process.exit_code() == 1
    assert "in use" in process.log()


@pytest.mark.parametrize("command", ["serve", "api"])
def test_without_keys_only_loopback_is_bound(tmp_path, command):
    process = Process([command, "--host", "0.0.0.0", "--port", str(free_port())], tmp_path, {})
    assert process.exit_code() == 1
    assert "MCTREE_API_KEYS" in process.log()
