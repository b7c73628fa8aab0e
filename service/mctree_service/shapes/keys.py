"""Keys, and the record of who did what."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from mctree.store.events import Action
from mctree.store.keys import Role
from mctree_service.shapes.common import KeyName, Time


class KeyJson(TypedDict):
    name: str
    role: Role
    models: Annotated[list[str] | None, Field(description="The only ones that it may call.")]
    created_by: KeyName
    created_at: Time


class NewKey(KeyJson):
    key: Annotated[str, Field(description="The secret. It is not stored, so keep it now.")]


class EnvironmentKey(TypedDict):
    name: Annotated[str, Field(description="Its variable and place, as in MCTREE_API_KEYS[1].")]
    role: Role


class KeyList(TypedDict):
    items: list[KeyJson]
    environment: Annotated[list[EnvironmentKey], Field(description="Only a restart changes these.")]


class EventJson(TypedDict):
    at: Time
    key: KeyName
    action: Action
    subject: Annotated[str, Field(description="The name of a model or key, or else an id.")]
    model: str | None
    details: Annotated[dict[str, Any], Field(description="Such as a version, or a key's role.")]


class EventPage(TypedDict):
    items: list[EventJson]
    next_cursor: str | None
