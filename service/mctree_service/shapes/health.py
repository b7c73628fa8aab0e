"""The service's account of itself."""

from typing import Literal

from pydantic import BaseModel


class About(BaseModel):
    name: str
    version: str
    access: Literal["full", "predict"]


class Health(BaseModel):
    status: str
    checks: dict[str, Literal["up", "down"]] = {}
    workers: int | None = None
