"""What replies of every resource share."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, GetPydanticSchema

from mctree.options import JobOptions

Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Options = Annotated[dict[str, Any], GetPydanticSchema(lambda _, schema_of: schema_of(JobOptions))]
KeyName = Annotated[str | None, Field(description="The name of the key; null if there was none.")]
Counts = dict[str, int]


class FieldErrorJson(BaseModel):
    field: str
    message: str


class ProblemJson(BaseModel):
    """RFC 9457: `detail` names the cause, and `errors` the fields at fault."""

    status: int
    title: str
    detail: str
    errors: list[FieldErrorJson] = []
