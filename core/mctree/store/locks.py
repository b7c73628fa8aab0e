"""Row locks, which PostgreSQL needs and SQLite, with its one writer, ignores.

So that no two writers deadlock, each takes what it needs in this order: a name
(`Database.lock`), datasets, jobs, folds, model versions. Folds and versions go by their keys.
"""

from typing import Any

import sqlalchemy as sa


def locked(query: sa.Select[Any], *, skip_held: bool = False) -> sa.Select[Any]:
    """Its rows, kept from other writers until this write ends.

    FOR NO KEY UPDATE, since FOR UPDATE also stops the checks of foreign keys. Those run out of
    order: a row's second update in a transaction checks its parent again.
    """
    return query.with_for_update(key_share=True, skip_locked=skip_held)


def kept(query: sa.Select[Any]) -> sa.Select[Any]:
    """Its rows, kept only from deletion: FOR KEY SHARE."""
    return query.with_for_update(read=True, key_share=True)


def locked_for_deletion(query: sa.Select[Any]) -> sa.Select[Any]:
    """Its rows, locked as a DELETE would, but in the query's order."""
    return query.with_for_update()
