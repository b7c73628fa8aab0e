"""Builds the Flask application."""

from flask import Flask

from mctree.settings import Settings
from mctree_service.http.access import guard
from mctree_service.http.bodies import watch_bodies
from mctree_service.http.context import configure
from mctree_service.http.observation import observe
from mctree_service.http.prefix import prefix_locations
from mctree_service.http.problems import report_problems
from mctree_service.routes import ALL_OPERATIONS, ALL_ROUTES
from mctree_service.routes.documentation import publish_openapi
from mctree_service.wiring import Wiring


def create_app(settings: Settings, *, public: bool = False) -> Flask:
    """`public` says that the service listens beyond this machine."""
    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False  # else a malformed id is answered with a redirect
    parts = app.extensions["mctree"] = Wiring(settings, public=public)
    configure(app, settings, parts.body_limits)
    for routes in ALL_ROUTES:
        app.register_blueprint(routes.blueprint)
    publish_openapi(app, ALL_OPERATIONS)
    observe(app)
    guard(app, parts.gate, ALL_OPERATIONS)
    watch_bodies(app)
    prefix_locations(app)
    report_problems(app)
    return app
