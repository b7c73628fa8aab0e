"""What each role may do. A route that is not in the table of rights fails the first test."""

import re

import pytest

from mctree.settings import Settings
from mctree_service.app import create_app
from tests.support.calls import get, refused, unused_name
from tests.support.jobs import patients
from tests.support.keys import ENVIRONMENT_KEYS, call, create_key
from tests.support.predicting import WAYS, asking

# The least role that each route needs. Each role may do all that those before it may.
RIGHTS = {
    "public": """
        GET /
        GET /page/<path:file>
        GET /page/example.csv
        GET /docs
        GET /docs/<any('start.js'):file>
        GET /docs/swagger/<path:file>
        GET /openapi.json
        GET /health/live
        GET /health/ready
        GET /v2/health/live
        GET /v2/health/ready
    """,
    "predict": """
        GET /api/v1
        POST /api/v1/models/<name>/predict
        POST /api/v1/models/<name>/versions/<int:version>/predict
        GET /v2
        GET /v2/models/<name>
        GET /v2/models/<name>/ready
        POST /v2/models/<name>/infer
        GET /v2/models/<name>/versions/<int:version>
        GET /v2/models/<name>/versions/<int:version>/ready
        POST /v2/models/<name>/versions/<int:version>/infer
    """,
    "read": """
        GET /metrics
        GET /api/v1/vocabulary
        GET /api/v1/events
        GET /api/v1/datasets
        GET /api/v1/datasets/<dataset_id>
        GET /api/v1/datasets/<dataset_id>/values
        GET /api/v1/jobs
        GET /api/v1/jobs/<job_id>
        GET /api/v1/jobs/<job_id>/alternatives
        GET /api/v1/jobs/<job_id>/cross-validation
        GET /api/v1/jobs/<job_id>/features
        GET /api/v1/jobs/<job_id>/frontier
        GET /api/v1/jobs/<job_id>/trees
        POST /api/v1/jobs/<job_id>/trees/count
        GET /api/v1/trees/<tree_id>
        GET /api/v1/trees/<tree_id>/export
        GET /api/v1/trees/<tree_id>/report
        POST /api/v1/trees/<tree_id>/evaluate
        POST /api/v1/trees/<tree_id>/predict
        GET /api/v1/models
        GET /api/v1/models/<name>
        GET /api/v1/models/<name>/traffic
        GET /api/v1/models/<name>/decisions
        POST /api/v1/models/<name>/evaluate
        GET /api/v1/models/<name>/versions/<int:version>
        GET /api/v1/models/<name>/versions/<int:version>/export
        GET /api/v1/models/<name>/versions/<int:version>/report
        POST /api/v1/models/<name>/versions/<int:version>/evaluate
        GET /api/v1/decisions/<decision_id>
    """,
    "train": """
        POST /api/v1/datasets
        PATCH /api/v1/datasets/<dataset_id>
        DELETE /api/v1/datasets/<dataset_id>
        POST /api/v1/jobs
        PATCH /api/v1/jobs/<job_id>
        DELETE /api/v1/jobs/<job_id>
        POST /api/v1/jobs/<job_id>/cancel
        POST /api/v1/jobs/<job_id>/cross-validation
        POST /api/v1/jobs/<job_id>/cross-validation/cancel
        POST /api/v1/jobs/<job_id>/trees
        DELETE /api/v1/trees/<tree_id>
        POST /api/v1/models/<name>/outcomes
    """,
    "full": """
        PUT /api/v1/models/<name>
        PATCH /api/v1/models/<name>
        DELETE /api/v1/models/<name>
        DELETE /api/v1/models/<name>/decisions
        GET /api/v1/keys
        POST /api/v1/keys
        DELETE /api/v1/keys/<key_name>
    """,
}
RANKS = list(RIGHTS)
NEEDS = {
    tuple(line.split()): role for role, text in RIGHTS.items() for line in text.strip().splitlines()
}
FULL, _, PREDICT = ENVIRONMENT_KEYS


@pytest.fixture(scope="module")
def keys(locked):
    return {role: create_key(locked, role) for role in RANKS[1:]}


def denial(service, method, rule, key, model="1"):
    """The status if it is one of refusal. Nothing has the id 1, so nothing is changed."""
    path = re.sub(
        r"<.+?>", "1", rule.replace("<name>", model).replace("<any('start.js'):file>", "start.js")
    )
    status = call(service, method, path, key).status_code
    assert status < 500, (method, rule)
    return status if status in (401, 403) else None


def test_the_table_has_every_route(locked):
    app = create_app(Settings(data_dir=locked.folder / "data"))
    app.extensions["mctree"].close()
    rules = app.url_map.iter_rules()
    routes = {(method, r.rule) for r in rules for method in r.methods - {"HEAD", "OPTIONS"}}
    assert routes == set(NEEDS)


def test_every_role_may_do_what_the_table_says_and_no_more(locked, keys):
    callers = [(key["key"], role) for role, key in keys.items()]
    callers += [(FULL, "full"), (PREDICT, "predict"), (None, "public"), (FULL[:-1], "public")]
    wrong = []
    for (method, rule), needed in NEEDS.items():
        for key, role in callers:
            is_allowed = RANKS.index(role) >= RANKS.index(needed)
            expected = None if is_allowed else 401 if role == "public" else 403
            if (found := denial(locked, method, rule, key)) != expected:
                wrong.append(f"{method} {rule} with {role}: {found}, not {expected}")
    assert not wrong, "\n".join(wrong)


def test_a_key_with_models_reaches_no_other(locked):
    own, other = (create_key(locked, "predict", models=[m, "x"])["key"] for m in ("triage", "y"))
    for (method, rule), needed in NEEDS.items():
        if needed == "predict" and "<name>" in rule:
            found = [denial(locked, method, rule, key, "triage") for key in (own, other)]
            assert found == [None, 403], rule
    for way in WAYS:
        path, sent = asking(way, "triage", patients(2))
        assert call(locked, "POST", path, own, **sent).status_code == 200
        assert call(locked, "POST", path, other, **sent).status_code == 403


def test_a_key_learns_what_it_may_do(locked, keys, service):
    for role, key in keys.items():
        about = call(locked, "GET", "/api/v1", key["key"]).json()
        assert (about["key"], about["access"], about["models"]) == (key["name"], role, None)
    about = service.client.get(f"{service.url}/api/v1").json()
    assert (about["key"], about["access"]) == (None, "full")
    path, sent = asking("records", "triage", patients(2), trial=True)
    assert call(locked, "POST", path, keys["read"]["key"], **sent).status_code == 200


def test_a_trainer_changes_only_what_it_made_and_deletions_are_recorded(locked, keys):
    def ask(key, method, path, /, **body):
        return call(locked, method, f"/api/v1{path}", key["key"], json=body or None)

    maker, other = keys["train"], create_key(locked, "train")
    job = ask(maker, "POST", "/jobs", records=patients(60), target="outcome", method="c45").json()
    job = locked.finished(job["id"])
    job_path, dataset_path = f"/jobs/{job['id']}", f"/datasets/{job['dataset_id']}"
    tree = ask(other, "POST", f"{job_path}/trees", parent_id=job["recommended_tree_id"]).json()
    assert job["created_by"] == get(locked, dataset_path)["created_by"] == maker["name"]
    assert tree["created_by"] == get(locked, f"/trees/{tree['id']}")["created_by"] == other["name"]

    for action in ("cancel", "cross-validation", "cross-validation/cancel"):
        refused(ask(other, "POST", f"{job_path}/{action}"), 403, maker["name"])
    assert ask(maker, "POST", f"{job_path}/cross-validation", folds=2).status_code == 202
    assert ask(maker, "POST", f"{job_path}/cross-validation/cancel").status_code != 403
    for path in (job_path, dataset_path):
        refused(ask(other, "PATCH", path, name="mine"), 403, maker["name"])
        refused(ask(other, "DELETE", path), 403, maker["name"])
        assert ask(maker, "PATCH", path, name="mine").status_code == 200
    refused(ask(maker, "DELETE", f"/trees/{tree['id']}"), 403, other["name"])

    deletions = [(other, f"/trees/{tree['id']}"), (maker, job_path), (keys["full"], dataset_path)]
    for key, path in deletions:
        assert ask(key, "DELETE", path).status_code == 204
    events = get(locked, "/events", limit=3)["items"]
    assert [(event["key"], event["action"], event["subject"]) for event in events] == [
        (keys["full"]["name"], "delete_dataset", job["dataset_id"]),
        (maker["name"], "delete_job", job["id"]),
        (other["name"], "delete_tree", tree["id"]),
    ]


def test_a_models_events_say_who_did_what_and_outlive_it(locked, keys):
    name, key, triage = unused_name(), keys["full"], get(locked, "/models/triage")
    path, first = f"/api/v1/models/{name}", triage["tree_id"]
    second = get(locked, f"/jobs/{triage['job_id']}")["baseline_tree_id"]
    assert call(locked, "PUT", path, FULL, json={"tree_id": first}).is_success
    for body in ({"tree_id": second}, {"version": 1}, {"version": 1}, {"version": 3, "note": "n"}):
        assert call(locked, "PUT", path, key["key"], json=body).json()["created_by"] == key["name"]
    refused(call(locked, "PUT", path, key["key"], json={"version": 9}), 404)
    for query in ("", "", "?purge=true"):
        assert call(locked, "DELETE", path + query, key["key"]).status_code == 204

    newest = get(locked, "/events", model=name, limit=4)
    events = (
        newest["items"] + get(locked, "/events", model=name, cursor=newest["next_cursor"])["items"]
    )
    assert [(event["key"], event["action"], event["details"]) for event in reversed(events)] == [
        ("MCTREE_API_KEYS[1]", "publish", {"version": 1, "tree_id": first}),
        (key["name"], "publish", {"version": 2, "tree_id": second}),
        (key["name"], "rollback", {"version": 3, "tree_id": first, "restores": 1}),
        (key["name"], "change_note", {"version": 3}),
        (key["name"], "stop", {"version": 3}),
        (key["name"], "purge", {"version": 3}),
    ]
    assert {event["subject"] for event in events} == {name}
    assert get(locked, "/events", model="no\0name")["items"] == []
