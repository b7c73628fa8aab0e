"""A model's log as routes see it: its state, a period of it, and that period as a dataset."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import cache
from typing import Any

from pydantic import Field

from mctree.errors import NotFound, OverLimit
from mctree.messages import json_number, refused
from mctree.model.explain.wording import SECONDS_A_DAY
from mctree.store.decision_logs import Log
from mctree.store.decisions import Period, pack
from mctree.store.models import no_model, open_version
from mctree.store.records import WholeVersion
from mctree.tables import Table
from mctree.tables.logged.dataset import Logged, table_of_log
from mctree.tables.logged.roles import Roles
from mctree.validation import StrictModel
from mctree_service.http.workload import expect
from mctree_service.shapes.decisions import LogState
from mctree_service.uploads import Upload, UploadOptions
from mctree_service.wiring import parts

GIVE_A_MOMENT = "Give a date, such as 2026-01-31, or a time, such as 2026-01-31T09:00:00Z."


class PeriodQuery(StrictModel):
    since: str | None = Field(
        None, description="A date or a time, in UTC unless it says otherwise."
    )
    until: str | None = Field(None, description="A date, whose whole day counts, or a time.")

    def period(self) -> Period:
        period = Period(_moment("since", self.since), _moment("until", self.until))
        if period.since is not None and period.until is not None and period.until < period.since:
            raise refused("until", "It is before since.")
        return period


class _LogRequest(PeriodQuery):
    model: str
    name: str | None = Field(None, max_length=200)


def latest_version(name: str) -> WholeVersion:
    """The served one, or a stopped model's last."""
    if not (versions := parts().store.models.versions(name)):
        raise no_model(name)
    return parts().store.models.get(name, versions[-1].version)


def roles_in(version: WholeVersion, id_column: str | None) -> Roles:
    return Roles(open_version(version)[1], version.content["options"], id_column)


def log_of(name: str) -> Log:
    if (log := parts().store.decision_logs.get(name)) is None:
        latest_version(name)
        raise refused("model", f"Model {name!r} has kept no decisions. PATCH it with a log first.")
    return log


def log_state(name: str) -> LogState:
    store = parts().store
    if (log := store.decision_logs.get(name)) is None:
        return {"log": None, "has_decisions": False}
    keep_days = None if log.keep_days is None else json_number(log.keep_days)
    return {
        "log": {"id_column": log.id_column, "keep_days": keep_days} if log.is_on else None,
        "has_decisions": store.decisions.survey(log, Period(), 1)[0] > 0,
    }


def upload_of_log(members: dict[str, Any]) -> Upload | None:
    """If these members of a request name a model."""
    if members.get("model") is None:
        return None
    asked = _LogRequest.parse(members, strict=True)
    try:
        log, version = log_of(asked.model), latest_version(asked.model)
    except NotFound as error:
        raise refused("model", error.detail) from None
    roles, digest = roles_in(version, log.id_column), hashlib.sha256()
    table = _table(log, roles, asked.model, asked.period(), digest)
    name = asked.name or f"Decisions of {asked.model}"
    return Upload(name, digest.hexdigest, lambda: table, UploadOptions())


def _table(log: Log, roles: Roles, name: str, period: Period, digest: "hashlib._Hash") -> Table:
    """Two tables that `digest` does not tell apart have the same rows."""
    store, limits, schema = parts().store, parts().settings, roles.schema
    n_columns = len(schema.features) + len(schema.other_columns) + 4
    most = min(limits.max_rows, limits.max_cells // n_columns)
    n_rows, versions = store.decisions.survey(log, period, most + 1)
    if n_rows > most:
        raise OverLimit(
            f"The log has more than {most:,} decisions in that time, the most that a dataset may "
            "hold (MCTREE_MAX_ROWS, MCTREE_MAX_CELLS). Set since and until."
        )
    expect(n_cells=n_rows * n_columns)
    reader = cache(lambda version: parts().trees.model(name, version).reader)

    def decisions() -> Iterator[Logged]:
        for one in store.decisions.each(log, period):
            digest.update(pack([one.id, one.outcome]))
            record = reader(one.version).read(one.content.record, one.content.exact)
            yield Logged(one.id, one.at, one.case_id, record, one.outcome)

    earlier = [
        f for version in versions for f in parts().trees.model(name, version).schema.features
    ]
    return table_of_log(roles, earlier, decisions(), limits)


def _moment(field: str, given: str | None) -> float | None:
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(given)
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise refused(field, GIVE_A_MOMENT) from None
    return seconds + SECONDS_A_DAY if field == "until" and _is_date(given) else seconds


def _is_date(given: str) -> bool:
    try:
        return bool(date.fromisoformat(given))
    except ValueError:
        return False
