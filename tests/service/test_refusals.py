"""Bad requests get a problem document that names the cause, and leave nothing behind."""

import pytest

from tests.support.calls import every_item, refused
from tests.support.jobs import as_csv, patients

RECORDS = patients(40)
JSON = {"Content-Type": "application/json"}


@pytest.fixture(autouse=True)
def nothing_is_left_behind(api, job):
    def stored():
        return [len(every_item(api, path)) for path in ("/datasets", "/jobs", "/models")]

    before = stored()
    yield
    assert stored() == before


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"target": "outcom"}, ["outcom", "'outcome'"]),
        ({"target": None}, ["target"]),
        ({"max_leafs": 4}, ["max_leafs", "'max_leaves'"]),
        ({"max_leaves": 0}, ["max_leaves"]),
        ({"max_leaves": True}, ["max_leaves"]),
        ({"method": "forest"}, ["method", "frontier"]),
        ({"method": "c45", "iterations": 5}, ["iterations", "c45"]),
        ({"uct": {"top_k": 2}}, ["uct", "frontier"]),
        ({"method": "uct", "uct": {"topk": 2}}, ["uct.topk", "'top_k'"]),
        ({"method": "greedy", "objective": "accuracy"}, ["objective", "log_loss"]),
        ({"objective": "cost"}, ["error_costs"]),
        ({"error_costs": [{"actual": "dead", "predicted": "well", "cost": 2}]}, ["dead"]),
        ({"ignore": ["wart"]}, ["wart", "'ward'"]),
        ({"test_fraction": 1}, ["test_fraction"]),
        ({"dataset_id": "also"}, ["dataset_id", "records"]),
        ({"records": [{"x": i % 3, "outcome": "same"} for i in range(20)]}, ["outcome"]),
        ({"records": {"age": 1}}, ["records"]),
    ],
)
def test_a_bad_job_is_refused(api, options, named):
    reply = api.client.post("/jobs", json={"records": RECORDS, "target": "outcome", **options})
    assert refused(reply, 422, *named)["errors"][0]["field"]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"target": "nope"}, ["nope"]),
        ({"delimeter": ";"}, ["'delimiter'"]),
        ({"seed": ["1", "2"]}, ["seed", "once"]),
        ({"features": "{oops"}, ["features", "JSON"]),
        ({"features": '{"age" : {}, "age" : {}}'}, ["features", "twice"]),
        ({"time_limit_s": "nan"}, ["time_limit_s"]),
    ],
)
def test_a_bad_form_is_refused(api, fields, named):
    data = {"target": "outcome", **fields}
    refused(api.client.post("/jobs", files={"file": as_csv(RECORDS)}, data=data), 422, *named)


def test_a_form_needs_its_file(api):
    reply = api.client.post("/jobs", files={"table": b"a,b"}, data={"target": "b"})
    refused(reply, 422, "file=@")


@pytest.mark.parametrize(
    "body", [b'{"target": ', b'{"seed": NaN}', b"", b"\xff{}", b'{"name" : "a", "name" : "b"}']
)
@pytest.mark.parametrize("path", ["/jobs", "/datasets"])
def test_malformed_json_is_a_400(api, path, body):
    refused(api.client.post(path, content=body, headers=JSON), 400, "JSON")


def test_json_that_is_not_called_json_is_a_415(api, job):
    for path in ("/jobs", f"/trees/{job['recommended_tree_id']}/predict"):
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        reply = api.client.post(path, content=b'{"records": []}', headers=headers)
        refused(reply, 415, "Content-Type: application/json")


@pytest.mark.parametrize("unknown", ["nope", "%00", "job_" + "0" * 20, "tree_" + "0" * 20 + "_1"])
@pytest.mark.parametrize(
    "call",
    [
        "GET /datasets/{}",
        "DELETE /datasets/{}",
        "GET /jobs/{}",
        "GET /jobs/{}/trees",
        "POST /jobs/{}/cancel",
        "GET /trees/{}/export",
        "POST /trees/{}/predict",
        "GET /models/{}/versions/99999999999999999999",
        "POST /models/{}/predict",
        "DELETE /models/{}",
    ],
)
def test_an_unknown_id_is_a_404(api, call, unknown):
    refused(api.client.request(*call.format(unknown).split()), 404)


def test_a_job_on_an_unknown_dataset_is_a_404(api):
    refused(api.client.post("/jobs", json={"dataset_id": "gone", "target": "y"}), 404, "gone")


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("max_leafs=3", "'max_leaves'"),
        ("limit=1001", "limit"),
        ("leaves=few", "leaves"),
        ("cursor=zzz", "cursor"),
        ("cursor=99999999", "cursor"),
        ("exclude_features=wart", "'ward'"),
        ("min_recall=ill", "colon"),
        ("min_recall=ill:90", "0 to 1"),
        ("min_recall=il:0.5", "'ill'"),
        ("parent_id=nope", "parent_id"),
    ],
)
def test_a_bad_filter_is_refused(api, job, query, named):
    refused(api.client.get(f"/jobs/{job['id']}/trees?{query}"), 422, named)


def test_a_route_without_parameters_takes_none(api, job):
    refused(api.client.get(f"/jobs/{job['id']}?verbose=1"), 422, "verbose")


def test_unknown_routes_and_methods_are_problems_too(api):
    refused(api.client.get("/forests"), 404, "/docs")
    refused(api.client.patch("/jobs"), 405, "POST")


@pytest.mark.parametrize("size", [10, 3_000_000])
def test_a_refusal_before_the_body_is_read_reaches_the_client_and_spares_its_next_call(api, size):
    for _ in range(20):
        reply = api.client.post("/models/absent/predict", content=b"x" * size)
        refused(reply, 404, "absent")
        assert reply.headers["Connection"] == "close"
