"""Builds the Flask application."""

from flask import Flask

from mctree.settings import Settings
from mctree_service.http.access import guard, make_gate
from mctree_service.http.bodies import close_if_unread
from mctree_service.http.observation import observe
from mctree_service.http.problems import report_problems
from mctree_service.routes import ALL_ROUTES
from mctree_service.routes.documentation import publish_openapi
from mctree_service.serving.shortcut import PredictionShortcut
from mctree_service.wiring import Parts


def create_app(settings: Settings, *, public: bool = False) -> Flask:
    """`public` says that the service listens beyond this machine."""
    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False  # else a malformed id is answered with a redirect
    app.config["MAX_FORM_PARTS"] = 2 * settings.max_columns  # `ignore` repeats its key
    parts = app.extensions["mctree"] = Parts(settings)
    gate = make_gate(settings, public=public)
    operations = [operation for routes in ALL_ROUTES for operation in routes.operations]
    for routes in ALL_ROUTES:
        app.register_blueprint(routes.blueprint)
    publish_openapi(app, operations)
    observe(app)
    app.after_request(close_if_unread)
    guard(app, gate, operations)
    report_problems(app)
    app.wsgi_app = PredictionShortcut(app, parts, gate)  # type: ignore[method-assign]
    return app
