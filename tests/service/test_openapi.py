"""schemathesis calls every documented route, and finds no 5xx and no reply off its schema."""

import json
import subprocess
import sys

import pytest
import schemathesis

from tests.support.calls import publish
from tests.support.jobs import patients, train, upload
from tests.support.processes import Service

pytestmark = pytest.mark.slow

KEY = "fuzzer"
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)


@pytest.fixture(params=["sqlite", "postgres"])
def disposable(request, tmp_path):
    env = {"MCTREE_API_KEYS": KEY}  # or the first key that is created would lock the fuzzer out
    if request.param == "postgres":
        env["MCTREE_DATABASE_URL"] = request.getfixturevalue("postgres_url")
    with Service(tmp_path, env) as running:
        yield running


def fuzz(service, parameters, *options):
    settings = "".join(f"{json.dumps(k)} = {json.dumps(v)}\n" for k, v in parameters.items())
    (service.folder / "schemathesis.toml").write_text(f"[parameters]\n{settings}")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    command += ["--checks", CHECKS, "--seed", "1", "--max-examples", "15", "--no-color"]
    command += ["--phases", "coverage,fuzzing", "--suppress-health-check", "all", *options]
    command += ["--header", f"Authorization: Bearer {KEY}"]
    run = subprocess.run(command, cwd=service.folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr
    assert "passed" in run.stdout


@pytest.mark.timeout(1800)
def test_the_service_keeps_to_its_openapi_document(disposable):
    dataset_id = upload(disposable, patients())
    job = train(disposable, dataset_id, method="uct", iterations=50)
    publish(disposable, "triage", tree_id=job["recommended_tree_id"])
    real = {
        "path.dataset_id": dataset_id,
        "path.job_id": job["id"],
        "path.tree_id": job["recommended_tree_id"],
        "path.name": "triage",
        "path.version": 1,
    }
    # Real ids, or nearly every call would end at a 404; deletions last, or they would too.
    fuzz(disposable, real, "--exclude-method", "DELETE")
    fuzz(disposable, real, "--include-method", "DELETE")


def test_replies_that_fuzzing_rarely_reaches_keep_to_it_too(api, dataset_id, job):
    schema = schemathesis.openapi.from_url(f"{api.url}/openapi.json")
    tree = {"tree_id": job["recommended_tree_id"]}
    records = [*patients(20, seed=5), {"ward": "annex"}]
    calls = [
        ("/api/v1/trees/{tree_id}/predict", tree, {"records": records, "counterfactuals": True}),
        ("/api/v1/trees/{tree_id}/evaluate", tree, {"dataset_id": dataset_id}),
        ("/api/v1/jobs", {}, {"dataset_id": dataset_id, "target": "outcome", "method": "c45"}),
    ]
    for path, place, body in calls:
        case = schema[path]["POST"].Case(
            path_parameters=place, body=body, media_type="application/json"
        )
        reply = case.call()
        assert reply.status_code < 300
        schema[path]["POST"].validate_response(reply)
