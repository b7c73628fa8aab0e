"""Puts every request through the gate."""

from collections.abc import Iterable

from flask import Flask, Response, g, request

from mctree_service.http.gates import Denial, Gate
from mctree_service.http.operations import Operation
from mctree_service.http.problems import problem

# They serve files, and declare no `Operation`.
_PUBLIC_BLUEPRINTS = ("documentation", "page")


def guard(app: Flask, gate: Gate, operations: Iterable[Operation]) -> None:
    needs = {operation.endpoint: operation.access for operation in operations}

    @app.before_request
    def check_access() -> Response | None:
        is_file = request.blueprint in _PUBLIC_BLUEPRINTS
        needed = "public" if is_file else needs.get(request.endpoint or "", "predict")
        g.access = gate.admit(request.environ, needed)
        return problem(*g.access) if isinstance(g.access, Denial) else None
