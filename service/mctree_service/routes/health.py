"""Routes for operators: what this is, whether it is healthy, and its metrics."""

from typing import Any

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST

from mctree.version import __version__
from mctree_service import metrics, shapes
from mctree_service.http.access import caller
from mctree_service.http.operations import API, Routes
from mctree_service.http.problems import problem
from mctree_service.http.replies import reply
from mctree_service.wiring import parts

routes = Routes("operations", prefix="")


@routes.add("GET", API, access="predict", lane="instant", reply=shapes.About)
def about() -> Response:
    """Give the service's version, and what the caller may do."""
    name, role, models = caller()
    who = {"key": name, "access": role, "models": models}
    return reply({"name": "mctree", "version": __version__, **who})


@routes.add("GET", "/health/live", access="public", lane="instant", reply=shapes.Health)
def live() -> Response:
    """Say that the process answers."""
    return reply({"status": "live"})


@routes.add("GET", "/health/ready", access="public", lane="health", reply=shapes.Health)
def ready() -> Response:
    """Check the database, the broker and the disks, and name what is wrong."""
    answers = parts().readiness.check()
    checks = {name: "up" if name in answers else "down" for name in ("database", "broker")}
    down = [name for name, state in checks.items() if state == "down"]
    faults = [f"Not answering: the {' and the '.join(down)}."] if down else []
    for name, fault in parts().readiness.full_disks().items():
        checks[name] = "down"
        faults.append(fault)
    found: dict[str, Any] = {"checks": checks, "workers": answers.get("database")}
    if faults:
        return problem(503, " ".join(faults), **found)
    return reply({"status": "ready", **found})


@routes.add("GET", "/metrics", lane="health", reply_types=["text/plain"])
def get_metrics() -> Response:
    """Give Prometheus metrics."""
    # Asked first, since readiness gives up on a frozen database sooner than a query does.
    is_up = "database" in parts().readiness.check("database")
    text = metrics.exposition(parts().store if is_up else None)
    return Response(text, content_type=CONTENT_TYPE_LATEST)
