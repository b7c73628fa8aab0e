import json

import pytest

from tests.support.calls import get, refused
from tests.support.jobs import patients, train, upload
from tests.support.keys import ENVIRONMENT_KEYS, call, create_key
from tests.support.predicting import WAYS, asking
from tests.support.processes import Deployment

FULL, OTHER, PREDICT = ENVIRONMENT_KEYS


def test_a_well_formed_prediction_is_guarded_too(locked, service):
    path, body = "/api/v1/models/triage/predict", {"records": [{"age": 30}]}
    for key in (None, "wrong"):
        refused(call(locked, "POST", path, key, json=body), 401)
    job = train(service, upload(service, patients()), method="c45")
    path, foreign = f"/trees/{job['recommended_tree_id']}/predict", {"Host": "evil.example"}
    refused(service.client.post(path, json=body, headers=foreign), 403, "Host")


def test_a_predict_only_key_reaches_no_candidate_even_if_it_is_loaded(locked):
    body = {"records": patients(1)}
    job = get(locked, f"/jobs/{get(locked, '/models/triage')['job_id']}")
    path = f"/api/v1/trees/{job['baseline_tree_id']}/predict"
    assert call(locked, "POST", path, FULL, json=body).status_code == 200
    refused(call(locked, "POST", path, PREDICT, json=body), 403, "published")


@pytest.mark.parametrize("way", WAYS)
def test_a_predict_only_key_cannot_keep_its_records_out_of_the_traffic(locked, way):
    path, sent = asking(way, "triage", patients(2), trial=True)
    assert call(locked, "POST", path, FULL, **sent).status_code == 200
    reply = call(locked, "POST", path, PREDICT, **sent)
    assert (reply.status_code, "trial" in reply.json()["detail"]) == (403, True)


def test_the_pages_need_no_key(locked):
    for path in ("/", "/page/example.csv", "/docs", "/docs/swagger/js/swagger-ui-bundle.js"):
        assert call(locked, "GET", path).status_code == 200


def test_logs_hold_ids_but_neither_keys_nor_values(locked):
    path, secret = "/api/v1/models/triage/predict", "secret-ward"
    served = call(locked, "POST", path, PREDICT, json={"records": [{"ward": secret}]})
    assert served.status_code == 200
    refused(call(locked, "POST", path, PREDICT, json={"records": [{"age": secret}]}), 422, secret)
    refused(call(locked, "GET", f"/api/v1/jobs?key={FULL}", "wrong-key"), 401)
    named = create_key(locked, "predict")
    by_name = call(locked, "POST", path, named["key"], json={"records": [{"age": 30}]})
    assert call(locked, "GET", "/api/v1", OTHER).json()["key"] == "MCTREE_API_KEYS[2]"
    refused(call(locked, "DELETE", f"/api/v1/keys/{named['key']}", FULL), 404)
    log = locked.process.log()
    for private in (FULL, PREDICT, named["key"], "wrong-key", secret):
        assert private not in log
    events = [json.loads(line) for line in log.splitlines()]
    keys = {event.get("request_id"): event.get("key") for event in events}
    assert keys[served.headers["X-Request-Id"]] == "MCTREE_PREDICT_KEYS[1]"
    assert keys[by_name.headers["X-Request-Id"]] == named["name"]
    about_job = [event["event"] for event in events if "job_id" in event]
    assert {"job accepted", "job started", "job finished"} <= set(about_job)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "127.0.0.1.evil.example"},
        {"Host": "evil.example@localhost"},
        {"Origin": "http://evil.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_without_keys_a_foreign_host_or_origin_is_refused(service, headers):
    for _ in range(2):  # the gate remembers the last host that it admitted
        refused(service.client.get("/jobs", headers=headers), 403, *headers)


def test_without_keys_the_services_own_page_is_served(service):
    own = f"localhost:{service.port}"
    assert service.client.get("/jobs", headers={"Host": own, "Origin": f"http://{own}"}).is_success


@pytest.mark.slow
def test_a_proxys_name_can_be_allowed(tmp_path):
    env = {"MCTREE_DATA_DIR": str(tmp_path), "MCTREE_ALLOWED_HOSTS": "trees.example"}
    with Deployment(tmp_path, env) as deployment:
        api, _ = deployment.api()
        assert api.client.get("/jobs", headers={"Host": "Trees.example:443"}).is_success
