"""Builds the Flask application."""

from flask import Flask

from mctree.settings import Settings
from mctree_service.http.access import guard
from mctree_service.http.observation import observe
from mctree_service.http.problems import report_problems
from mctree_service.routes import ALL_ROUTES
from mctree_service.routes.documentation import publish_openapi
from mctree_service.wiring import Parts


def create_app(settings: Settings, *, public: bool = False) -> Flask:
    """`public` says that the service listens beyond this machine."""
    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False  # else a malformed id is answered with a redirect
    app.config["MAX_FORM_PARTS"] = 2 * settings.max_columns  # `ignore` repeats its key
    app.extensions["mctree"] = Parts(settings)
    operations = [operation for routes in ALL_ROUTES for operation in routes.operations]
    for routes in ALL_ROUTES:
        app.register_blueprint(routes.blueprint)
    publish_openapi(app, operations)
    observe(app)
    guard(app, settings, operations, public=public)
    report_problems(app)
    return app
