"""Puts every request through the gate."""

from collections.abc import Iterable

from flask import Flask, Response, g, request

from mctree.errors import Forbidden
from mctree_service.http.gates import Denial, Gate
from mctree_service.http.operations import Operation
from mctree_service.http.problems import problem
from mctree_service.key_ring import Caller

# In the WSGI environment. The edge reads no body once it has refused, so its refusal must stand
# even if the keys change meanwhile.
DENIAL = "mctree.denial"

# They serve files, and declare no `Operation`.
_PUBLIC_BLUEPRINTS = ("documentation", "page")


def guard(app: Flask, gate: Gate, operations: Iterable[Operation]) -> None:
    needs = {operation.endpoint: operation.access for operation in operations}

    @app.before_request
    def check_access() -> Response | None:
        is_file = request.blueprint in _PUBLIC_BLUEPRINTS
        needed = "public" if is_file else needs.get(request.endpoint or "", "predict")
        model = (request.view_args or {}).get("name")
        admitted = request.environ.get(DENIAL) or gate.admit(request.environ, needed, model)
        if isinstance(admitted, Denial):
            return problem(*admitted)
        g.caller, g.observation.key = admitted, admitted.name
        return None


def caller() -> Caller:
    found: Caller = g.caller
    return found


def require_own(created_by: str | None, what: str) -> None:
    """Only the role `full` may change or delete what another key made."""
    if caller().role != "full" and created_by != caller().name:
        maker = "without a key" if created_by is None else f"by the key {created_by!r}"
        raise Forbidden(f"{what} was made {maker}, so this needs a key with the role full.")
