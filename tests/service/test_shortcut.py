import json

import pytest
from flask import request_started

from mctree.settings import Settings
from mctree_service.app import create_app
from tests.support.jobs import patients, train, upload


@pytest.fixture(scope="module")
def app(service):
    return create_app(Settings(data_dir=service.folder / "data"))


@pytest.fixture(scope="module")
def path(service):
    job = train(service, upload(service, patients()), method="c45")
    return f"/api/v1/trees/{job['recommended_tree_id']}/predict"


@pytest.mark.parametrize("options", [{}, {"explain": False}, {"counterfactuals": True}])
def test_the_shortcut_answers_without_flask_and_exactly_as_flask_does(app, path, options):
    body, reached_flask = json.dumps({"records": patients(5, seed=1), **options}), []

    def post(kind):
        headers = {"Content-Type": kind, "X-Request-Id": "r"}
        with request_started.connected_to(lambda _: reached_flask.append(kind), app):
            return app.test_client().post(path, data=body, headers=headers)

    quick, usual = post("application/json"), post("application/json; charset=utf-8")
    assert reached_flask == ["application/json; charset=utf-8"]
    assert quick.status_code == 200
    assert (quick.data, dict(quick.headers)) == (usual.data, dict(usual.headers))
