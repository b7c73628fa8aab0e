"""The service's account of itself."""

from typing import Literal

from pydantic import BaseModel, Field

from mctree.store.keys import Role


class About(BaseModel):
    name: str
    version: str
    key: str | None = Field(description="The name of the caller's key; null without keys.")
    access: Role = Field(description="The key's role.")
    models: list[str] | None = Field(description="The only ones that the key may call.")


class Health(BaseModel):
    status: str
    checks: dict[str, Literal["up", "down"]] = {}
    workers: int | None = None
