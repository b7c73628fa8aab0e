import asyncio
import json

import httpx
import pytest
from flask import request_started

from mctree.settings import Settings
from mctree_service.app import create_app
from mctree_service.edge.application import Edge
from tests.support.jobs import patients, serve_quick_tree

AGES = {"name": "age", "datatype": "FP64"}
PREDICT, INFER = "/api/v1/models/quick/predict", "/v2/models/quick/infer"


@pytest.fixture(scope="module")
def app(service):
    serve_quick_tree(service, "quick")
    return create_app(Settings(data_dir=service.folder / "data"))


def through_the_edge(app, path, body, headers):
    """The reply, and whether Flask had a part in it."""

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(Edge(app))) as client:
            return await client.post(f"http://localhost:80{path}", content=body, headers=headers)

    reached = []
    with request_started.connected_to(reached.append, app):
        return asyncio.run(post()), bool(reached)


@pytest.mark.parametrize(
    ("path", "asked", "is_quick"),
    [
        (PREDICT, {"records": patients(5)}, True),
        (PREDICT, {"records": patients(5), "explain": False}, True),
        (PREDICT, {"records": patients(5), "reasons_for": "ill"}, True),
        (PREDICT, {"records": patients(5), "counterfactuals": True}, False),
        (PREDICT, {"records": patients(100)}, False),
        (f"{PREDICT}?explain=false", {"records": patients(5)}, False),
        (PREDICT, {"records": patients(5), "explian": False}, False),
        (PREDICT, {"records": [patients(1)[0] | {"case": 7}]}, True),
        (PREDICT, {"records": [patients(1)[0] | {f"u{i}": 1 for i in range(300)}]}, False),
        (INFER, {"inputs": [{**AGES, "shape": [2], "data": [30, 80]}]}, True),
        (INFER, {"inputs": [{**AGES, "shape": [100], "data": [30] * 100}]}, False),
    ],
)
def test_the_shortcut_takes_small_requests_and_answers_as_flask_does(app, path, asked, is_quick):
    body = json.dumps(asked)
    headers = {"Content-Type": "application/json", "X-Request-Id": "r"}
    usual = app.test_client().post(path, data=body, headers=headers)
    reply, reached_flask = through_the_edge(app, path, body, headers)
    assert reached_flask != is_quick
    assert (reply.status_code, reply.content) == (usual.status_code, usual.data)
    assert dict(reply.headers) == {name.lower(): value for name, value in usual.headers}
