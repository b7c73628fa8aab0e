from contextlib import closing

import pytest

from mctree.store import Database, Store
from mctree_migrations import migrate


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def database_url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path}/mctree.sqlite"


@pytest.fixture
def store(database_url):
    with closing(Database(database_url, stall_s=1)) as database:
        migrate(database)
        yield Store(database)
