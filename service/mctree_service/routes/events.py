"""Reading who did what."""

from flask import Response
from pydantic import Field

from mctree_service.http.operations import Routes
from mctree_service.http.replies import Paging, page_reply, timestamp
from mctree_service.shapes.keys import EventPage
from mctree_service.wiring import parts

routes = Routes("events")


class EventQuery(Paging):
    model: str | None = Field(None, description="Only this model's, also after it was purged.")


@routes.add("GET", "/events", query=EventQuery, reply=EventPage)
def list_events(query: EventQuery) -> Response:
    """List who did what, newest first.

    Every publish, rollback, stop, deletion and change of a key or a log. Nothing erases one.
    """
    page = parts().store.events.page(query.limit, query.cursor, query.model)
    return page_reply(page, lambda event: vars(event) | {"at": timestamp(event.at)})
