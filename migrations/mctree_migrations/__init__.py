"""The database's migrations: Alembic, configured in code so that it ships in the wheel."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from mctree.errors import Conflict
from mctree.store.database import Database
from mctree.version import __version__


def migrate(database: Database, revision: str = "head") -> None:
    """Bring the schema up to date, in one transaction and one process at a time."""
    with database.write() as connection:
        database.lock(connection, "migration")
        if not _is_current(connection):
            config = _config()
            config.attributes["connection"] = connection
            command.upgrade(config, revision)


def require_current_schema(database: Database) -> None:
    with database.read() as connection:
        if not _is_current(connection):
            raise Conflict("The database's schema is absent or out of date. Run `mctree migrate`.")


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
