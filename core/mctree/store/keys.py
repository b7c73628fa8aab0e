"""Named keys. Only a digest of each secret is kept."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from mctree.errors import Conflict, NotFound
from mctree.store.database import Database
from mctree.store.events import record_event
from mctree.store.ids import check_name, searchable_name
from mctree.store.records import as_record
from mctree.store.sql_tables import api_keys

Role = Literal["predict", "read", "train", "full"]  # each may do all that those before it may
SECRET_PREFIX = "mctree_"  # lets a scanner of repositories recognise a leaked one
MAX_KEYS = 1000  # every API process keeps reading them all


@dataclass(frozen=True)
class Key:
    name: str
    role: Role
    models: list[str] | None
    created_by: str | None
    created_at: float


def digest_of(secret: bytes) -> str:
    """A quick hash will do: the secrets that are stored are 256 random bits."""
    return hashlib.sha256(secret).hexdigest()


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, name: str, role: Role, models: Sequence[str] | None, by: str | None
    ) -> tuple[Key, str]:
        """The key, and its secret, which cannot be had again. `by` is None on an open service."""
        check_name(name, "a key")
        for model in models or ():
            check_name(model, "a model", field="models")
        secret = f"{SECRET_PREFIX}{secrets.token_urlsafe(32)}"
        added = api_keys.insert().values(
            name=name,
            digest=digest_of(secret.encode()),
            role=role,
            models=models,
            created_by=by,
            created_at=self._database.now(),
        )
        with self._database.write() as connection:
            self._database.lock(connection, "keys")
            names = connection.scalars(sa.select(api_keys.c.name)).all()
            if name in names:
                raise Conflict(f"A key is already named {name!r}. Revoke it, or use another name.")
            if len(names) >= MAX_KEYS:
                raise Conflict(f"There are {MAX_KEYS} keys, the most allowed. Revoke some.")
            # The caller's process may not have seen the first key yet.
            if by is None and names:
                raise Conflict("The service has keys now, so only a key can create another.")
            if by is None and role != "full":
                raise Conflict(
                    "Once there is a key, every request needs one, and only the role full "
                    "manages keys. So create the first key with the role full."
                )
            key = as_record(Key, connection.execute(added.returning(api_keys)).one())
            record_event(
                self._database, connection, by, "create_key", name, role=role, models=models
            )
        return key, secret

    def exist(self) -> bool:
        """It may be asked of a database that has not been migrated."""
        with self._database.read() as connection:
            has_table = sa.inspect(connection).has_table(api_keys.name)
            return has_table and connection.scalar(sa.select(api_keys.c.name)) is not None

    def by_digest(self) -> dict[str, Key]:
        """In order of name."""
        with self._database.read() as connection:
            rows = connection.execute(api_keys.select().order_by(api_keys.c.name))
            return {row.digest: as_record(Key, row) for row in rows}

    def revoke(self, name: str, by: str | None, *, keep_a_full_key: bool) -> None:
        """Without a full key the service would be open again, or have nobody to manage it."""
        with self._database.write(essential=True) as connection:
            self._database.lock(connection, "keys")
            revoked = api_keys.delete().filter_by(name=searchable_name(name))
            if not connection.execute(revoked).rowcount:
                raise NotFound(f"No key is named {name!r}.")
            full = sa.select(api_keys.c.name).filter_by(role="full")
            if keep_a_full_key and connection.scalar(full) is None:
                raise Conflict(
                    f"{name!r} is the last key with the role full. "
                    "Create another first, or set MCTREE_API_KEYS."
                )
            record_event(self._database, connection, by, "revoke_key", name)
