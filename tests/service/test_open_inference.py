import csv
import json

import httpx
import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.support.calls import predict, publish, unused_name
from tests.support.jobs import as_csv, patients, serve_quick_tree, train, upload
from tests.support.outcomes import claims

RECORDS = [{k: v for k, v in r.items() if k != "outcome"} for r in patients(50, seed=3)]
COMPLETE = [record for record in RECORDS if record["dose"] is not None]


@pytest.fixture(scope="module")
def client(service):
    serve_quick_tree(service, "triage")
    with triton.InferenceServerClient(f"127.0.0.1:{service.port}") as connected:
        yield connected


def tensors(records, binary, number=np.float64):
    for name in records[0]:
        values = [record[name] for record in records]
        column = np.array(values, dtype=object if isinstance(values[0], str) else number)
        tensor = triton.InferInput(name, [len(values)], np_to_triton_dtype(column.dtype))
        yield tensor.set_data_from_numpy(column, binary_data=binary)


def test_tritons_client_reads_health_and_metadata(client):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.is_model_ready("triage", "1")
    assert not client.is_model_ready("absent")
    assert client.get_server_metadata()["name"] == "mctree"
    metadata = client.get_model_metadata("triage")
    assert metadata["versions"] == ["1"]
    assert {"name": "dose", "datatype": "FP64", "shape": [-1]} in metadata["inputs"]
    assert [output["name"] for output in metadata["outputs"]] == [
        "label",
        "probabilities",
        "explanation",
    ]


@pytest.mark.parametrize(
    ("records", "binary", "number"),
    [(COMPLETE, False, np.float64), (RECORDS, True, np.float64), (RECORDS, True, np.float32)],
    ids=["json", "binary", "binary-fp32"],
)
def test_tritons_client_gets_the_native_answers(service, client, records, binary, number):
    expected = predict(service, "/models/triage", records)["predictions"]
    result = client.infer("triage", list(tensors(records, binary, number)), request_id="r1")
    assert result.get_response()["id"] == "r1"
    assert result.as_numpy("label").tolist() == [p["label"] for p in expected]
    assert result.as_numpy("explanation").tolist() == [p["explanation"]["text"] for p in expected]
    rates = [list(p["probabilities"].values()) for p in expected]
    assert result.as_numpy("probabilities").tolist() == rates


def test_null_is_a_gap_and_outputs_can_be_chosen(service, client):
    age = {"name": "age", "datatype": "FP64", "shape": [2, 1], "data": [[None], [80]]}
    body = {"inputs": [age], "outputs": [{"name": "label"}]}
    reply = httpx.post(f"{service.url}/v2/models/triage/versions/1/infer", json=body).json()
    expected = predict(service, "/models/triage", [{"age": None}, {"age": 80}])["predictions"]
    assert [output["data"] for output in reply["outputs"]] == [[p["label"] for p in expected]]
    assert json.loads(reply["parameters"]["warnings"])["0"] == expected[0]["warnings"]


def test_errors_reach_the_client_with_their_cause(client):
    ragged = [*tensors([{"age": 1}], True), *tensors([{"pulse": 1}, {"pulse": 2}], True)]
    with pytest.raises(InferenceServerException, match="'pulse' has 2 rows"):
        client.infer("triage", ragged)
    with pytest.raises(InferenceServerException, match="No model is named 'absent'"):
        client.get_model_metadata("absent")


def infer(service, **body):
    return service.client.post(f"{service.url}/v2/models/triage/infer", json=body)


def test_an_error_is_plain_json_as_kserves_client_needs(service, client):
    reply = infer(service, inputs=[])
    assert (reply.status_code, reply.headers["Content-Type"]) == (422, "application/json")
    assert "inputs" in reply.json()["error"]


AGE = {"name": "age", "datatype": "FP64", "shape": [1], "data": [30]}


@pytest.mark.parametrize(
    "body",
    [
        {"inputs": [1] * 300_000},
        {"inputs": [{}] * 1000},
        {"inputs": [AGE | {"shape": ["x"] * 100_000}]},
        {"inputs": [AGE | {"name": "n" * 100_000, "shape": [2]}]},
        {"inputs": [AGE], "outputs": [1] * 100_000},
    ],
)
def test_an_error_does_not_grow_with_the_request(service, client, body):
    reply = infer(service, **body)
    assert reply.status_code in (413, 422)
    assert len(reply.content) < 20_000


def test_an_output_that_is_named_again_is_given_once(service, client):
    reply = infer(service, inputs=[AGE], outputs=[{"name": "explanation"}] * 1000)
    assert [output["name"] for output in reply.json()["outputs"]] == ["explanation"]


@pytest.mark.parametrize("coding", ["gzip", "deflate"])
def test_a_long_compressed_request_gets_the_native_answers(service, client, coding):
    records = RECORDS * 120
    expected = predict(service, "/models/triage", records)["predictions"]
    inputs = list(tensors(records, binary=True))
    result = client.infer("triage", inputs, request_compression_algorithm=coding)
    assert result.as_numpy("explanation").tolist() == [p["explanation"]["text"] for p in expected]
    assert result.as_numpy("probabilities").shape == (len(records), 3)
    warned = {str(row): p["warnings"] for row, p in enumerate(expected) if p["warnings"]}
    assert json.loads(result.get_response()["parameters"]["warnings"]) == warned


@pytest.mark.slow
def test_tensors_and_files_give_a_counts_fields_as_records_do(service):
    example, name = claims(), unused_name()
    quick = {"iterations": 20, "teacher": "off", "max_leaves": 3}
    job = train(service, upload(service, example.records), **example.options, **quick)
    publish(service, name, tree_id=job["recommended_tree_id"])
    records = [{"power": 50, "region": "east", "years": 0.5}]
    records += [{"power": 150, "region": "west", "years": None}]
    served = predict(service, f"/models/{name}", records, strict=True)["predictions"]
    fields = ["value", "low", "high", "relativity", "expected"]
    wanted = {field: [prediction.get(field) for prediction in served] for field in fields}
    assert wanted["expected"] == [wanted["value"][0] / 2, None]

    def outputs(*columns):
        inputs = [
            {"name": c, "datatype": "BYTES", "shape": [2], "data": [r[c] for r in records]}
            for c in columns
        ]
        reply = service.client.post(
            f"{service.url}/v2/models/{name}/infer", json={"inputs": inputs}
        )
        return {output["name"]: output["data"] for output in reply.json()["outputs"][:-1]}

    assert outputs("power", "region", "years") == wanted
    assert list(outputs("power", "region")) == fields[:-1]
    sent = {"content": as_csv(records), "headers": {"Content-Type": "text/csv"}}
    reply = service.client.post(f"/models/{name}/predict", **sent)
    rows = list(csv.DictReader(reply.text.splitlines()))
    assert {f: [float(row[f]) if row[f] else None for row in rows] for f in fields} == wanted
