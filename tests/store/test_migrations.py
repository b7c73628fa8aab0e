import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from mctree.store.sql_tables import metadata
from tests.support.processes import Process, free_port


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
