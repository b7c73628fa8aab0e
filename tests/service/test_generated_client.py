"""A client that openapi-python-client makes from the document does the whole job."""

import importlib
import io
import subprocess
import sys

import pytest

from tests.support.jobs import as_csv, patients

pytestmark = pytest.mark.slow

CASES = patients(3, seed=4)


@pytest.fixture
def generated(service, tmp_path, monkeypatch):
    """Imports a module of a fresh client, by its name within the package."""
    document, settings = tmp_path / "openapi.json", tmp_path / "settings.json"
    document.write_bytes(service.client.get(f"{service.url}/openapi.json").content)
    settings.write_text('{"post_hooks": []}')
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    command += ["--path", document, "--config", settings, "--meta", "none"]
    run = subprocess.run([*command, "--output-path", tmp_path / "fresh"], capture_output=True)
    assert run.returncode == 0, (run.stdout + run.stderr).decode()
    monkeypatch.syspath_prepend(tmp_path)
    return lambda name: importlib.import_module(f"fresh.{name}")


def test_it_uploads_trains_lists_publishes_predicts_and_exports(service, generated):
    models, types = generated("models"), generated("types")
    client = generated("client").Client(service.url, raise_on_unexpected_status=True)

    def call(operation, *place, **arguments):
        reply = generated(f"api.{operation}").sync_detailed(*place, client=client, **arguments)
        assert reply.status_code < 300, reply.content
        return reply.parsed

    def file(records):
        return types.File(io.BytesIO(as_csv(records)), "patients.csv", "text/csv")

    for body in (
        models.DatasetRequest.from_dict({"records": patients()}),
        file(patients()),
        models.UploadDatasetFilesBody(file=file(patients()), missing_values=["?"]),
    ):
        dataset = call("datasets.upload_dataset", body=body)
        assert dataset.n_rows == 400
    for body in (
        models.SubmitJobFilesBody(file=file(patients()), target="outcome", iterations=50),
        models.JobRequest(dataset_id=dataset.id, target="outcome", iterations=50),
    ):
        job_id = call("jobs.submit_job", body=body).id
    service.finished(job_id)
    tree_id = call("jobs.get_job", job_id).recommended_tree_id
    assert job_id in [job.id for job in call("jobs.list_jobs").items]
    assert call("trees.list_trees", job_id, max_leaves=3).items[0].n_leaves <= 3
    assert call("trees.get_tree", tree_id).metrics.test.n == 80
    assert call("evaluation.evaluate_tree", tree_id, body=models.EvaluateRequest()).metrics.n == 80
    call("models.publish_model", "fresh", body=models.PublishRequest(tree_id=tree_id))

    expected = service.client.post("/models/fresh/predict", json={"records": CASES}).json()
    for body in (
        models.PredictRequest.from_dict({"records": CASES}),
        models.PredictWithModelFilesBody(file=file(CASES)),
        file(CASES),
    ):
        assert call("predictions.predict_with_model", "fresh", body=body).to_dict() == expected
    for kind in ("text", "sql", "json"):
        exported = call("trees.export_tree", tree_id, format_=models.ExportTreeFormat(kind))
        assert exported == service.client.get(f"/trees/{tree_id}/export?format={kind}").text
