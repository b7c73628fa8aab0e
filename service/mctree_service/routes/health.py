"""Routes for operators: what this is, whether it is healthy, and its metrics."""

from typing import Any

from flask import Response, g
from prometheus_client import CONTENT_TYPE_LATEST

from mctree.version import __version__
from mctree_service import metrics, shapes
from mctree_service.http.operations import API, Routes
from mctree_service.http.problems import problem
from mctree_service.http.replies import reply
from mctree_service.wiring import parts

routes = Routes("operations", prefix="")


@routes.add("GET", API, access="predict", reply=shapes.About)
def about() -> Response:
    """Give the service's version, and what the caller may do."""
    return reply({"name": "mctree", "version": __version__, "access": g.access})


@routes.add("GET", "/health/live", access="public", reply=shapes.Health)
def live() -> Response:
    """Say that the process answers."""
    return reply({"status": "live"})


@routes.add("GET", "/health/ready", access="public", reply=shapes.Health)
def ready() -> Response:
    """Check the database and the broker, and name what is down."""
    answers = parts().readiness.check()
    checks = {name: "up" if name in answers else "down" for name in ("database", "broker")}
    found: dict[str, Any] = {"checks": checks, "workers": answers.get("database")}
    if down := [name for name, state in checks.items() if state == "down"]:
        return problem(503, f"Not answering: the {' and the '.join(down)}.", **found)
    return reply({"status": "ready", **found})


@routes.add("GET", "/metrics", reply_types=["text/plain"])
def get_metrics() -> Response:
    """Give Prometheus metrics."""
    return Response(metrics.exposition(parts().store), content_type=CONTENT_TYPE_LATEST)
