"""Declares a route once, for Flask, for the access check and for the OpenAPI document."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from flask import Blueprint, Response, request
from pydantic import BaseModel

from mctree.validation import StrictModel
from mctree_service.http.fields import parse_fields
from mctree_service.http.gates import Access

API = "/api/v1"

# `instant` never blocks; `health` waits for nothing long; `serving` needs only a tree; `publishing`
# changes what is served; `heavy` reads a table's rows, or computes for long.
LaneKind = Literal["instant", "health", "serving", "publishing", "general", "heavy"]
View = TypeVar("View", bound=Callable[..., Response])


class NoQuery(StrictModel):
    pass


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    endpoint: str
    tag: str
    text: str  # the first line is the summary
    access: Access  # by default, `read` for a GET and `full` for the rest
    lane: LaneKind = "general"
    query: type[StrictModel] | None = None
    json: type[BaseModel] | None = None
    form: Sequence[type[StrictModel]] | None = None  # the fields that go with a `file`
    raw_file: bool = False
    long_json: bool = False  # JSON past max_json_bytes is read as a file
    headers: Mapping[str, str] = field(default_factory=dict)
    status: int = 200
    reply: Any = None  # a type that pydantic knows
    reply_types: Sequence[str] = ()  # media types that are not described further


class Routes:
    def __init__(self, tag: str, prefix: str = API) -> None:
        self.blueprint = Blueprint(tag, __name__)
        self.operations: list[Operation] = []
        self._prefix = prefix

    def add(self, method: str, path: str, **described: Any) -> Callable[[View], View]:
        """`described` holds fields of `Operation`. A `query` is parsed and passed to the view."""

        def register(view: View) -> View:
            name = view.__name__ + ("_version" if "<int:version>" in path else "")
            tag, rule = self.blueprint.name, self._prefix + path
            described.setdefault("access", "read" if method == "GET" else "full")
            operation = Operation(
                method, rule, f"{tag}.{name}", tag, view.__doc__ or "", **described
            )
            self.operations.append(operation)
            self.blueprint.add_url_rule(rule, name, _with_query(view, operation), methods=[method])
            return view

        return register


def _with_query(view: Callable[..., Response], operation: Operation) -> Callable[..., Response]:
    @functools.wraps(view)
    def checked(**arguments: Any) -> Response:
        if operation.query is not None:
            arguments["query"] = parse_fields(request.args, operation.query)
        elif request.query_string and operation.path.startswith(API) and operation.form is None:
            parse_fields(request.args, NoQuery)
        return view(**arguments)

    return checked
