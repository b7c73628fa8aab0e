"""How a unit of work, a job or a fold, is ended from outside its worker."""

from typing import Any

import sqlalchemy as sa

from mctree.model.candidates import Progress
from mctree.store.database import Database
from mctree.store.locks import locked
from mctree.store.records import Status

WAITING = Progress("queued", 0.0, 0)
LOADING = Progress("loading", 0.0, 0)
UNFINISHED = ("queued", "running")


def ended(database: Database, work: sa.Row[Any], status: Status) -> dict[str, Any]:
    """The changes to the work's row."""
    return {
        "status": status,
        "stop_reason": "cancelled" if status == "cancelled" else None,
        "progress": {**work.progress, "phase": "done"},
        "finished_at": database.now(),
    }


def cancel_work(
    database: Database, connection: sa.Connection, queue: sa.Table, **which: Any
) -> None:
    """End queued work now, and ask the workers of running work to stop."""
    unfinished = queue.select().filter_by(**which).where(queue.c.status.in_(UNFINISHED))
    for work in connection.execute(locked(unfinished.order_by(queue.c.number))).all():
        change = ended(database, work, "cancelled") if work.status == "queued" else {}
        update = queue.update().filter_by(number=work.number)
        connection.execute(update.values(cancel_requested=True, **change))
