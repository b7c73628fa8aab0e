"""The database's migrations: Alembic, configured in code so that it ships in the wheel."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from psycopg.errors import InsufficientPrivilege, InvalidSchemaName
from sqlalchemy import Connection
from sqlalchemy.exc import ProgrammingError

from mctree.errors import Conflict
from mctree.store.database import Database
from mctree.version import __version__


def migrate(database: Database, revision: str = "head") -> None:
    """Bring the schema up to date, in one transaction and one process at a time."""
    with _naming_missing_rights(), database.write() as connection:
        database.lock(connection, "migration")
        if not _is_current(connection):
            config = _config()
            config.attributes["connection"] = connection
            command.upgrade(config, revision)


def require_current_schema(database: Database) -> None:
    with _naming_missing_rights(), database.read() as connection:
        if not _is_current(connection):
            raise Conflict("The database's schema is absent or out of date. Run `mctree migrate`.")


@contextmanager
def _naming_missing_rights() -> Iterator[None]:
    """Since PostgreSQL 15, only a database's owner may create tables in its schema public."""
    try:
        yield
    except ProgrammingError as error:
        if not isinstance(error.orig, InsufficientPrivilege | InvalidSchemaName):
            raise
        raise Conflict(
            f"PostgreSQL refused this user: {error.orig.diag.message_primary}. Connect as the "
            "owner of mctree's tables. In a new database, have an administrator run: "
            "GRANT USAGE, CREATE ON SCHEMA public TO this_user."
        ) from None


def _is_current(connection: Connection) -> bool:
    scripts = ScriptDirectory.from_config(_config())
    stored = MigrationContext.configure(connection).get_current_revision()
    if stored is not None and stored not in {s.revision for s in scripts.walk_revisions()}:
        raise Conflict(
            f"The database has schema {stored}, which is newer than mctree {__version__} knows "
            f"({scripts.get_current_head()}). Upgrade mctree, or restore a backup."
        )
    return stored == scripts.get_current_head()


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config
