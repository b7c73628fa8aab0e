"""How the records that a model served fell, against its training rows."""

from contextlib import suppress
from datetime import UTC, date, datetime

from flask import Response
from pydantic import Field

from mctree.errors import StoreUnavailable
from mctree.evidence.traffic import summarise_traffic
from mctree.messages import refused
from mctree.store.models import open_version
from mctree.validation import StrictModel
from mctree_service import shapes
from mctree_service.http.operations import Routes
from mctree_service.http.replies import reply
from mctree_service.model_logs import GIVE_A_MOMENT
from mctree_service.wiring import parts

routes = Routes("traffic")


class TrafficQuery(StrictModel):
    version: int | None = Field(None, ge=1, description="Default: the served one.")
    since: str | None = Field(None, description="A date, or a time whose whole day (UTC) counts.")


@routes.add("GET", "/models/<name>/traffic", query=TrafficQuery, reply=shapes.VersionTraffic)
def get_traffic(name: str, query: TrafficQuery) -> Response:
    """Show how served records fell over a version's leaves, in all and by day."""
    store, since = parts().store, None if query.since is None else _day(query.since)
    found = store.models.get(name, query.version)
    with suppress(StoreUnavailable):  # a full disk can still be read
        parts().traffic.save()
    by_day = store.traffic.by_day(name, found.version, since)
    return reply({"version": found.version, **summarise_traffic(*open_version(found), by_day)})


def _day(given: str) -> date:
    try:
        moment = datetime.fromisoformat(given)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError):
        raise refused("since", GIVE_A_MOMENT) from None
