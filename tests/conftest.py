import os
import shutil

import pytest

from tests.support.needs import need
from tests.support.processes import Service
from tests.support.servers import Postgres, Redis, postgres_programs


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI must not skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    with Postgres(need(postgres_programs(), "PostgreSQL's initdb is not installed")) as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="session")
def redis_server():
    need(shutil.which("redis-server"), "redis-server is not installed")
    with Redis() as server:
        yield server
