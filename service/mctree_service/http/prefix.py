"""The path under which a proxy offers the service, and which it strips from requests."""

import re

from flask import Flask, Response, request

from mctree.settings import PATH_PREFIX
from mctree_service.http.context import current_settings


def path_prefix() -> str:
    """Empty, or as in `/trees`. It is only ever a path, so no caller can point it at a host."""
    forwarded = request.headers.get("X-Forwarded-Prefix", "")
    if not re.fullmatch(PATH_PREFIX, forwarded):
        forwarded = ""
    return (current_settings().path_prefix or request.script_root or forwarded).rstrip("/")


def prefix_locations(app: Flask) -> None:
    @app.after_request
    def add_prefix(response: Response) -> Response:
        if (location := response.headers.get("Location", "")).startswith("/"):
            response.headers["Location"] = path_prefix() + location
        return response
