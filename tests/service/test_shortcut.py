import asyncio
import json

import httpx
import pytest
from flask import request_started

from mctree.settings import Settings
from mctree_service.app import create_app
from mctree_service.edge.application import Edge
from tests.support.jobs import patients, train, upload


@pytest.fixture(scope="module")
def app(service):
    return create_app(Settings(data_dir=service.folder / "data"))


@pytest.fixture(scope="module")
def path(service):
    job = train(service, upload(service, patients()), method="c45")
    return f"/api/v1/trees/{job['recommended_tree_id']}/predict"


def through_the_edge(app, path, body, headers):
    """The reply, and whether Flask had a part in it."""

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(Edge(app))) as client:
            return await client.post(f"http://localhost:80{path}", content=body, headers=headers)

    reached = []
    with request_started.connected_to(reached.append, app):
        return asyncio.run(post()), bool(reached)


@pytest.mark.parametrize(
    ("n_records", "options", "is_quick"),
    [
        (5, {}, True),
        (5, {"explain": False}, True),
        (5, {"counterfactuals": True}, False),
        (100, {}, False),
        (5, {"explian": False}, False),
    ],
)
def test_the_shortcut_takes_small_requests_and_answers_as_flask_does(
    app, path, n_records, options, is_quick
):
    body = json.dumps({"records": patients(n_records, seed=1), **options})
    headers = {"Content-Type": "application/json", "X-Request-Id": "r"}
    usual = app.test_client().post(path, data=body, headers=headers)
    reply, reached_flask = through_the_edge(app, path, body, headers)
    assert reached_flask != is_quick
    assert (reply.status_code, reply.content) == (usual.status_code, usual.data)
    assert dict(reply.headers) == {name.lower(): value for name, value in usual.headers}
