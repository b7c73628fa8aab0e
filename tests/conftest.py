import os
from contextlib import closing

import pytest

from mctree.store import Database, Store
from mctree_migrations import migrate
from tests.support.needs import need_postgres, need_redis
from tests.support.processes import Service
from tests.support.servers import Postgres, Redis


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
    with Postgres(need_postgres()) as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="session")
def redis_server():
    need_redis()
    with Redis() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def database_url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path}/mctree.sqlite"


@pytest.fixture
def store(database_url):
    with closing(Database(database_url)) as database:
        migrate(database)
        yield Store(database)
