import sqlite3
from contextlib import closing

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from mctree.errors import Conflict
from mctree.store import Database, Store
from mctree.store.sql_tables import metadata
from mctree_migrations import migrate
from tests.support.processes import Process, free_port
from tests.support.work import queue


def test_the_migrations_make_the_tables_that_the_code_expects(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


@pytest.mark.slow
def test_processes_that_migrate_at_once_all_succeed(database_url, tmp_path):
    env = {"MCTREE_DATABASE_URL": database_url}
    processes = [Process(["migrate"], tmp_path, env) for _ in range(4)]
    assert [p.exit_code() for p in processes] == [0] * 4, [p.log() for p in processes]


@pytest.mark.parametrize(
    "command",
    ["migrate", *(pytest.param(c, marks=pytest.mark.slow) for c in ("worker", "api", "serve"))],
)
def test_a_schema_from_the_future_is_refused(store, database_url, tmp_path, command):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    port = ["--port", str(free_port())] if command in ("api", "serve") else []
    process = Process([command, *port], tmp_path, {"MCTREE_DATABASE_URL": database_url})
    assert process.exit_code() == 1
    assert "newer" in process.log()


def test_a_sqlite_that_is_too_old_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Conflict, match=r"3\.35 or later"):
        Database(f"sqlite:///{tmp_path}/mctree.sqlite")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_in_another_encoding_keeps_any_text(postgres, encoding):
    url = postgres.new_database(f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    with closing(Database(url)) as database:
        migrate(database)
        store = Store(database)
        job = store.jobs.rename(queue(store).id, "crème 男")
        assert store.jobs.get(job.id).name == "crème 男"


@pytest.mark.slow
def test_a_user_who_may_not_create_tables_is_told_what_to_grant(postgres_url, tmp_path):
    env = {"MCTREE_DATABASE_URL": postgres_url.replace("mctree@", "guest@")}
    with psycopg.connect(postgres_url, autocommit=True) as owner:
        owner.execute("CREATE USER guest; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        refused = Process(["migrate"], tmp_path, env)
        assert refused.exit_code() == 1
        assert "Traceback" not in refused.log()
        advice = refused.log().partition("run: ")[2].strip(".\n")
        owner.execute(advice.replace("this_user", "guest"))
    assert Process(["migrate"], tmp_path, env).exit_code() == 0
