import json

import pytest
from click.testing import CliRunner

from mctree_service.cli import main


@pytest.fixture(scope="module")
def env(service):
    return {"MCTREE_URL": service.url}


@pytest.fixture(scope="module")
def run(env):
    def invoke(*arguments, code=0, input=None):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), env=env, input=input, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture(scope="module")
def answer(run):
    return lambda *arguments, **more: json.loads(run(*arguments, "--json", **more).stdout)
