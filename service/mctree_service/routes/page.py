"""Serves the web page's files."""

from pathlib import Path

from flask import Response, send_file, send_from_directory

from mctree_service.http.operations import Routes

CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

_FOLDER = Path(__file__).parent.parent / "page"
# The wheel carries the example beside the page; a checkout has it in examples/.
_EXAMPLES = (_FOLDER / "example.csv", _FOLDER.parents[2] / "examples" / "loans.csv")

routes = Routes("page")


@routes.blueprint.get("/")
@routes.blueprint.get("/page/<path:file>")
def page_file(file: str = "index.html") -> Response:
    # Some systems' tables of media types call a script plain text, which browsers then refuse.
    media_type = "text/javascript" if file.endswith(".js") else None
    response = send_from_directory(_FOLDER, file, mimetype=media_type)
    response.headers["Content-Security-Policy"] = CONTENT_POLICY
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


@routes.blueprint.get("/page/example.csv")
def example() -> Response:
    return send_file(next(path for path in _EXAMPLES if path.exists()), "text/csv")
