"""Creating, listing and revoking named keys."""

from typing import Self

from flask import Response
from pydantic import Field, model_validator

from mctree.errors import Conflict
from mctree.store.keys import Key, Role
from mctree.validation import StrictModel, refusal
from mctree_service.http.access import caller
from mctree_service.http.bodies import json_object
from mctree_service.http.operations import Routes
from mctree_service.http.replies import no_content, reply, timestamp
from mctree_service.shapes.keys import KeyJson, KeyList, NewKey
from mctree_service.wiring import parts

routes = Routes("keys")


class KeyRequest(StrictModel):
    name: str = Field(description="Shown as created_by, and in events and decisions.")
    role: Role = Field(
        description="predict calls published models. read also sees and evaluates everything. "
        "train also uploads, trains and edits, and changes or deletes what it made. full also "
        "publishes, deletes anything, and manages logs and keys."
    )
    models: list[str] | None = Field(
        None, min_length=1, max_length=100, description="The only ones that a predict key may call."
    )

    @model_validator(mode="after")
    def _limits_only_predicting(self) -> Self:
        if self.models is not None and self.role != "predict":
            raise refusal(
                "models",
                f"The role {self.role} sees everything, so models cannot limit it. "
                "Leave models out, or use the role predict.",
            )
        return self


@routes.add("POST", "/keys", json=KeyRequest, status=201, reply=NewKey, lane="publishing")
def create_key() -> Response:
    """Create a key, and show its secret this once.

    On a service without keys, the first must have the role full. Every request then needs a key.
    """
    asked = KeyRequest.parse(json_object(), strict=True)
    key, secret = parts().store.keys.create(asked.name, asked.role, asked.models, caller().name)
    parts().keys.refresh()
    return reply(NewKey(**_shown(key), key=secret), 201, {"Cache-Control": "no-store"})


@routes.add("GET", "/keys", access="full", reply=KeyList)
def list_keys() -> Response:
    """List all the keys by name, without their secrets."""
    listed: KeyList = {
        "items": [_shown(key) for key in parts().store.keys.by_digest().values()],
        "environment": [
            {"name": str(key.name), "role": key.role} for key in parts().keys.in_environment
        ],
    }
    return reply(listed)


@routes.add("DELETE", "/keys/<key_name>", status=204, lane="publishing")
def revoke_key(key_name: str) -> Response:
    """Revoke a key, within 2 s in every process.

    The last key with the role full is refused with a 409.
    """
    if any(key.name == key_name for key in parts().keys.in_environment):
        raise Conflict(f"{key_name} is in the environment. Remove it there, and restart.")
    is_needed = not parts().settings.api_keys
    parts().store.keys.revoke(key_name, caller().name, keep_a_full_key=is_needed)
    parts().keys.refresh()
    return no_content()


def _shown(key: Key) -> KeyJson:
    return {
        "name": key.name,
        "role": key.role,
        "models": key.models,
        "created_by": key.created_by,
        "created_at": timestamp(key.created_at),
    }
