"""Writes the OpenAPI document from the declared operations and their types."""

import inspect
import json
import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from mctree.version import __version__
from mctree_service.http.examples import EXAMPLES
from mctree_service.http.operations import Operation
from mctree_service.http.problems import problem_type
from mctree_service.shapes import ProblemJson

_PATH_PARAMETER = re.compile(r"<(int:)?(\w+)>")
_REFERENCE = "#/components/schemas/{model}"
_JSON = "application/json"
_FILE = {"type": "string", "format": "binary"}
# openapi-python-client makes a parameter of this name hide a function that it calls.
_ONLY_IN_FORMS = ("quote",)
_ABOUT = (
    "Learns small decision trees by Monte Carlo tree search, and explains every prediction. "
    "Enums may grow, replies may gain fields and `text` may be reworded; a stored tree's label, "
    "probabilities and path never change."
)
_REFUSALS = {
    "4XX": "400: malformed JSON or file. 401: no known key. 403: a key without the right, or a "
    "foreign Host or Origin. 404: no such id or name. 408: the body stopped arriving. 409: the "
    "wrong state for this request. 412: If-Match no longer holds. 413: over a limit. 415: a format "
    "that is not read. 422: invalid or ambiguous. 429: a queue is full, and nothing was done.",
    "503": "The database is unavailable. Try again after Retry-After.",
    "507": "A disk is full, and the write was undone.",
}

Json = dict[str, Any]


class _ForClients(GenerateJsonSchema):
    """Schemas from which forms and generated clients make requests that we accept."""

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """A default goes in words. Clients send a declared one, also where it does not apply."""
        described = super().default_schema(schema)
        if (default := described.pop("default", None)) not in (None, [], {}):
            described["x-default"] = default
        return described

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name).removesuffix("Json")  # clients see nothing else

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # generators name classes by titles, which repeat

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        described = super().tuple_schema(schema)
        if (items := described.get("prefixItems")) and all(item == items[0] for item in items):
            described["items"] = described.pop("prefixItems")[0]
        return described


class _Schemas:
    def __init__(self, operations: Sequence[Operation]) -> None:
        types: dict[Any, None] = {ProblemJson: None}
        for operation in operations:
            used = (operation.query, operation.json, operation.reply, *(operation.form or ()))
            types |= dict.fromkeys(filter(None, used))
        self._references, generated = TypeAdapter.json_schemas(
            [(kind, "validation", TypeAdapter(kind)) for kind in types],
            ref_template=_REFERENCE,
            schema_generator=_ForClients,
        )
        self.by_name: Json = generated["$defs"]
        for name, schema in self.by_name.items():
            schema["title"] = name  # which is unique, unlike a class's name
            for field in schema.get("properties", {}).values():
                if "x-default" in field:
                    default = f"Default: {json.dumps(field.pop('x-default'))}."
                    field["description"] = f"{field.get('description', '')} {default}".lstrip()

    def content(self, kind: Any) -> Json:
        return {"schema": self._references[kind, "validation"]}

    def definition(self, model: type[BaseModel]) -> Json:
        found: Json = self.by_name[self.content(model)["schema"]["$ref"].rpartition("/")[2]]
        return found

    def required(self, *models: type[BaseModel]) -> list[str]:
        return [name for model in models for name in self.definition(model).get("required", ())]

    def flat_fields(self, *models: type[BaseModel]) -> Json:
        """The fields as a query or form carries them: never null, and nested ones as JSON."""
        fields = {}
        for model in models:
            for name, given in self.definition(model)["properties"].items():
                schema = {key: value for key, value in given.items() if key != "anyOf"}
                schema |= given.get("anyOf", [{}])[0]
                inner = schema.get("items", schema)
                if "$ref" in inner or inner.get("type") == "object":
                    about = f"JSON. {given.get('description', '')}".rstrip()
                    schema = {"type": "string", "description": about}
                fields[name] = schema
        return fields


def openapi_document(operations: Sequence[Operation]) -> Json:
    schemas = _Schemas(operations)
    paths: dict[str, Json] = {}
    for operation in operations:
        path = _PATH_PARAMETER.sub(r"{\2}", operation.path)
        paths.setdefault(path, {})[operation.method.lower()] = _describe(operation, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "mctree", "version": __version__, "description": _ABOUT},
        "paths": paths,
        "components": {
            "schemas": schemas.by_name,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe(operation: Operation, schemas: _Schemas) -> Json:
    summary, _, description = inspect.cleandoc(operation.text).partition("\n\n")
    content = _reply(operation, schemas)
    done = {"description": "Done", "content": content} if content else {"description": "Done"}
    problem = {problem_type(operation.path): schemas.content(ProblemJson)}
    refusals = {code: {"description": why, "content": problem} for code, why in _REFUSALS.items()}
    is_public = operation.access == "public"
    needs = "" if is_public else f"With keys, it needs at least the role `{operation.access}`."
    described = {
        "operationId": operation.endpoint.partition(".")[2],
        "tags": [operation.tag],
        "summary": summary.rstrip("."),
        "description": f"{description}\n\n{needs}".strip(),
        "security": [] if is_public else [{"key": []}, {}],
        "parameters": _parameters(operation, schemas),
        "responses": {str(operation.status): done, **refusals},
    }
    if body := _body(operation, schemas):
        is_optional = operation.json is not None and not schemas.required(operation.json)
        described["requestBody"] = {"required": not is_optional, "content": body}
    return described


def _reply(operation: Operation, schemas: _Schemas) -> Json:
    """Clients read every reply as the first type, so JSON comes first."""
    content = {} if operation.reply is None else {_JSON: schemas.content(operation.reply)}
    for media_type in operation.reply_types:
        is_text = media_type.startswith("text/")
        content.setdefault(media_type, {"schema": {"type": "string"}} if is_text else {})
    return content


def _parameters(operation: Operation, schemas: _Schemas) -> list[Json]:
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
    if operation.reply is not None and operation.reply_types:
        # A generated client sends no Accept of its own, and a file would be answered in CSV.
        accepted = {"type": "string", "default": _JSON}
        parameters.append({"name": "Accept", "in": "header", "schema": accepted})
    in_query = [operation.query] if operation.query else []
    required = schemas.required(*in_query)
    if operation.raw_file:
        in_query += operation.form or ()
    for name, schema in schemas.flat_fields(*in_query).items():
        if name not in _ONLY_IN_FORMS:
            about = {"description": schema.pop("description", ""), "required": name in required}
            parameters.append({"name": name, "in": "query", **about, "schema": schema})
    return parameters


def _body(operation: Operation, schemas: _Schemas) -> Json:
    content = {}
    if operation.json is not None:
        # Without an example, Swagger UI fills every optional field with a placeholder.
        least = {"The least that is needed": dict.fromkeys(schemas.required(operation.json), "")}
        examples = EXAMPLES.get(operation.json.__name__, least)
        content[_JSON] = schemas.content(operation.json) | {
            "examples": {title: {"value": body} for title, body in examples.items()}
        }
    if operation.form is not None:
        form = {
            "type": "object",
            "properties": {"file": _FILE, **schemas.flat_fields(*operation.form)},
            "required": ["file", *schemas.required(*operation.form)],
        }
        content["multipart/form-data"] = {"schema": form}
    if operation.raw_file:
        content["application/octet-stream"] = {"schema": _FILE}
    return content
