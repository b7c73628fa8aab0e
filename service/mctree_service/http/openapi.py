"""Writes the OpenAPI document from the declared operations and their pydantic models."""

import inspect
import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from mctree.version import __version__
from mctree_service.http.operations import Operation
from mctree_service.http.problems import PROBLEM_TYPE
from mctree_service.shapes import Problem

_PATH_PARAMETER = re.compile(r"<(int:)?(\w+)>")
_REFERENCE = "#/components/schemas/{model}"
_FILE = {"type": "string", "format": "binary"}
_RAW_FILE_TYPES = ("text/csv", "application/octet-stream")
_ABOUT = (
    "Learns small decision trees by Monte Carlo tree search, and explains every prediction. "
    "Enums may grow, replies may gain fields and `text` may be reworded; a stored tree's label, "
    "probabilities and path never change."
)

Json = dict[str, Any]


def openapi_document(operations: Sequence[Operation]) -> Json:
    models: dict[type[BaseModel], None] = {Problem: None}
    for operation in operations:
        used = (operation.query, operation.json, operation.reply, *(operation.form or ()))
        models |= dict.fromkeys(filter(None, used))
    _, generated = models_json_schema([(m, "validation") for m in models], ref_template=_REFERENCE)
    schemas = generated["$defs"]
    paths: dict[str, Json] = {}
    for operation in operations:
        path = _PATH_PARAMETER.sub(r"{\2}", operation.path)
        paths.setdefault(path, {})[operation.method.lower()] = _describe(operation, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "mctree", "version": __version__, "description": _ABOUT},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe(operation: Operation, schemas: Json) -> Json:
    summary, _, description = inspect.cleandoc(operation.text).partition("\n\n")
    content: Json = {media_type: {} for media_type in operation.reply_types}
    if operation.reply is not None:
        content["application/json"] = _content(operation.reply)
    refusal = {"description": "A problem", "content": {PROBLEM_TYPE: _content(Problem)}}
    described = {
        "operationId": operation.endpoint.partition(".")[2],
        "tags": [operation.tag],
        "summary": summary.rstrip("."),
        "description": description,
        "security": [] if operation.access == "public" else [{"key": []}, {}],
        "parameters": _parameters(operation, schemas),
        "responses": {
            str(operation.status): {"description": "Done", "content": content},
            "4XX": refusal,
            "503": refusal,
        },
    }
    if body := _body(operation, schemas):
        described["requestBody"] = {"required": True, "content": body}
    return described


def _parameters(operation: Operation, schemas: Json) -> list[Json]:
    parameters = [
        {
            "name": name,
            "in": "path",
            "required": True,
            "schema": {"type": "integer", "minimum": 1} if is_number else {"type": "string"},
        }
        for is_number, name in _PATH_PARAMETER.findall(operation.path)
    ]
    parameters += [
        {"name": name, "in": "header", "description": text, "schema": {"type": "string"}}
        for name, text in operation.headers.items()
    ]
    in_query = [operation.query] if operation.query else []
    if operation.raw_file:
        in_query += operation.form or ()
    parameters += [
        {"name": name, "in": "query", "schema": schema}
        for name, schema in _flat_fields(in_query, schemas).items()
    ]
    return parameters


def _body(operation: Operation, schemas: Json) -> Json:
    content = {}
    if operation.json is not None:
        content["application/json"] = _content(operation.json)
    if operation.form is not None:
        required = [
            name for m in operation.form for name in schemas[m.__name__].get("required", ())
        ]
        form = {
            "type": "object",
            "properties": {"file": _FILE, **_flat_fields(operation.form, schemas)},
            "required": ["file", *required],
        }
        content["multipart/form-data"] = {"schema": form}
    if operation.raw_file:
        content |= {media_type: {"schema": _FILE} for media_type in _RAW_FILE_TYPES}
    return content


def _flat_fields(models: Sequence[type[BaseModel]], schemas: Json) -> Json:
    """The models' fields as a query or form carries them: never null, and nested ones as JSON."""
    fields = {}
    for model in models:
        for name, given in schemas[model.__name__]["properties"].items():
            schema = {k: v for k, v in given.items() if k != "anyOf" and v is not None}
            schema |= given.get("anyOf", [{}])[0]
            inner = schema.get("items", schema)
            if "$ref" in inner or inner.get("type") == "object":
                schema = {"type": "string", "description": f"JSON. {given.get('description', '')}"}
            fields[name] = schema
    return fields


def _content(model: type[BaseModel]) -> Json:
    return {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}
