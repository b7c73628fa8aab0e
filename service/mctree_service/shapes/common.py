"""What replies of every resource share."""

from pydantic import BaseModel

Counts = dict[str, int]


class FieldError(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    status: int
    title: str
    detail: str
    errors: list[FieldError] = []


class Notice(BaseModel):
    code: str
    message: str
    column: str | None = None
