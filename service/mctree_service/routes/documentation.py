"""Serves the OpenAPI document, and Swagger UI from files that are installed with us."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from flask import Blueprint, Flask, Response, send_from_directory

from mctree_service.http.openapi import openapi_document
from mctree_service.http.operations import Operation
from mctree_service.http.prefix import path_prefix
from mctree_service.http.replies import reply
from mctree_service.routes.page import CONTENT_POLICY

_OUR_FILES = Path(__file__).parent.parent / "docs_page"
_POLICY = CONTENT_POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'")


def publish_openapi(app: Flask, operations: Sequence[Operation]) -> None:
    blueprint = Blueprint("documentation", __name__)
    document = cache(lambda: openapi_document(operations))

    @blueprint.get("/openapi.json")
    def openapi() -> Response:
        prefix = path_prefix()
        return reply(document() | ({"servers": [{"url": prefix}]} if prefix else {}))

    @blueprint.get("/docs")
    @blueprint.get("/docs/<any('start.js'):file>")
    def docs(file: str = "index.html") -> Response:
        response = send_from_directory(_OUR_FILES, file)
        response.headers["Content-Security-Policy"] = _POLICY
        return response

    @blueprint.get("/docs/swagger/<path:file>")
    def swagger_file(file: str) -> Response:
        package = find_spec("flask_openapi3_swagger")
        assert package is not None and package.origin is not None
        return send_from_directory(Path(package.origin).parent / "templates" / "swagger", file)

    app.register_blueprint(blueprint)
