"""The service's account of itself."""

from typing import Literal

from pydantic import BaseModel, Field

from mctree.store.keys import Role


class About(BaseModel):
    name: str
    version: str
    key: str | None = Field(description="The name of the caller's key; null without keys.")
    role: Role
    models: list[str] | None = Field(description="The only ones that the key may call.")
    access: Role = Field(description="The same as role.")


class Health(BaseModel):
    status: str
    checks: dict[str, Literal["up", "down"]] = {}
    workers: int | None = None
