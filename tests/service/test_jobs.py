import json
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.support.calls import every_item, get, refused
from tests.support.jobs import ENDLESS_JOB, as_csv, patients, submit, train, upload
from tests.support.processes import wait_for


def test_one_call_trains_on_a_file(api):
    form = {
        "target": "outcome",
        "method": "uct",
        "iterations": "50",
        "ignore": ["pulse", "smoker"],
        "uct": json.dumps({"top_k": 2, "move_pruning": None}),
        "delimiter": ",",
    }
    reply = api.client.post("/jobs", files={"file": ("p.csv", as_csv(patients()))}, data=form)
    assert reply.status_code == 202, reply.text
    assert reply.headers["Location"] == f"/api/v1/jobs/{reply.json()['id']}"
    job = api.finished(reply.json()["id"])
    assert (job["status"], job["stop_reason"], job["attempts"]) == ("succeeded", "iterations", 1)
    assert job["progress"] == {"phase": "done", "fraction": 1, "iterations": 50}
    assert job["options"]["uct"]["top_k"] == 2
    assert job["options"]["objective"] == "f1_macro"
    assert sum(job["split"].values()) == 400
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    used = {
        name for tree in every_item(api, f"/jobs/{job['id']}/trees") for name in tree["features"]
    }
    assert used == {"age", "dose", "ward"}


@pytest.mark.parametrize("method", ["frontier", "uct", "greedy", "c45"])
def test_every_method_stores_a_recommended_tree_and_a_baseline(api, dataset_id, method):
    budget = {"iterations": 100} if method in ("frontier", "uct") else {}
    job = train(api, dataset_id, method=method, max_leaves=6, **budget)
    trees = get(api, f"/jobs/{job['id']}/trees", limit=1000)
    assert trees["total"] == job["n_candidates"]
    assert trees["items"][0]["id"] == job["recommended_tree_id"]
    assert trees["items"][0]["metrics"]["test"]["accuracy"] > 0.55
    baseline = get(api, f"/trees/{job['baseline_tree_id']}")
    assert baseline["score"] is None
    assert baseline["n_leaves"] <= 6
    assert baseline["id"] not in {tree["id"] for tree in trees["items"]}


def test_the_options_that_a_job_shows_repeat_it(api, dataset_id, job):
    again = train(api, dataset_id, **job["options"])
    scores = [
        [tree["score"] for tree in every_item(api, f"/jobs/{j['id']}/trees")] for j in (job, again)
    ]
    assert scores[0] == scores[1]


def test_cancelling_keeps_what_was_found(api, dataset_id):
    running, queued = submit(api, dataset_id, **ENDLESS_JOB), submit(api, dataset_id)
    wait_for(lambda: get(api, f"/jobs/{running}")["n_candidates"], "a first candidate")
    early = get(api, f"/jobs/{running}/trees", limit=1)["items"][0]
    assert early["search"]["visits"] is None
    assert queued in {job["id"] for job in every_item(api, "/jobs", status="queued")}
    assert api.client.post(f"/jobs/{queued}/cancel").json()["status"] == "cancelled"
    assert not get(api, f"/jobs/{running}")["cancel_requested"]
    assert api.client.post(f"/jobs/{running}/cancel").json()["cancel_requested"]
    job = api.finished(running)
    assert (job["status"], job["stop_reason"]) == ("cancelled", "cancelled")
    assert get(api, f"/trees/{early['id']}")["score"] == early["score"]
    assert get(api, f"/jobs/{queued}")["attempts"] == 0
    assert get(api, f"/jobs/{queued}/trees")["total"] == 0


def test_a_finished_job_cannot_be_cancelled(api, job):
    refused(api.client.post(f"/jobs/{job['id']}/cancel"), 409, "succeeded")


def test_a_job_at_its_time_limit_succeeds_with_what_it_has(api, dataset_id):
    job = train(api, dataset_id, time_limit_s=0.3, **ENDLESS_JOB)
    assert job["stop_reason"] == "time_limit"
    assert get(api, f"/trees/{job['recommended_tree_id']}")["rules"]


def test_deleting_a_running_job_frees_its_worker(api, dataset_id):
    job_id = submit(api, dataset_id, **ENDLESS_JOB)
    tree_id = wait_for(lambda: get(api, f"/jobs/{job_id}")["recommended_tree_id"], "a tree")
    call = {"url": f"/trees/{tree_id}/predict", "json": {"records": [{"age": 30}]}}
    assert api.client.post(**call).status_code == 200
    assert api.client.delete(f"/jobs/{job_id}").status_code == 204
    refused(api.client.get(f"/jobs/{job_id}"), 404)
    refused(api.client.post(**call), 404)
    train(api, dataset_id, method="c45")


def test_retries_with_one_idempotency_key_make_one_job_and_one_dataset(api):
    name, headers = f"{uuid4()}.csv", {"Idempotency-Key": str(uuid4())}

    def post(method, seed=0):
        data = {"target": "outcome", "method": method}
        files = {"file": (name, as_csv(patients(seed=seed)))}
        return api.client.post("/jobs", files=files, data=data, headers=headers)

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(post, ["c45"] * 4))
    assert {reply.status_code for reply in replies} == {202}
    assert len({reply.json()["id"] for reply in replies}) == 1
    refused(post("greedy"), 422, "Idempotency-Key")
    refused(post("c45", seed=1), 422, "Idempotency-Key")
    assert [dataset["name"] for dataset in every_item(api, "/datasets")].count(name) == 1


def test_grouped_rows_widen_the_test_intervals(api):
    records = [{**r, "patient": f"p{i}"} for i, r in enumerate(patients(150)) for _ in range(6)]
    dataset_id = upload(api, records)
    widths = []
    for grouping in ({}, {"group_column": False}):
        job = train(api, dataset_id, method="c45", max_leaves=3, **grouping)
        test = get(api, f"/trees/{job['recommended_tree_id']}")["metrics"]["test"]
        low, high = test["intervals"]["accuracy"]
        widths.append(high - low)
    assert widths[0] > 1.5 * widths[1]


def test_a_job_is_named_and_keeps_the_options_as_they_were_given(api):
    dataset_id = upload(api, patients(60))
    job = train(api, dataset_id, method="c45", job_name="first \0 <b>")
    assert job["name"] == "first \0 <b>"
    assert job["given_options"] == {"target": "outcome", "method": "c45"}
    renamed = api.client.patch(f"/jobs/{job['id']}", json={"name": "second"}).json()
    assert (
        every_item(api, "/jobs", dataset_id=dataset_id) == [renamed] == [job | {"name": "second"}]
    )
    form = {"target": "outcome", "method": "c45", "job_name": "job", "name": "data"}
    job = api.client.post("/jobs", files={"file": as_csv(patients(60))}, data=form).json()
    assert (job["name"], job["dataset_name"]) == ("job", "data")


def test_a_job_shows_the_figure_that_it_optimised(api, risk_job):
    (listed, *_) = every_item(api, "/jobs", dataset_id=risk_job["dataset_id"])[::-1]
    best = get(api, f"/jobs/{risk_job['id']}/trees", limit=1)["items"][0]
    assert (listed["metric"], listed["positive_class"]) == ("log_loss", "ill")
    assert listed["recommended"] == {"n_leaves": best["n_leaves"], "metrics": best["metrics"]}


def test_the_vocabulary_names_what_replies_hold(api, job):
    words = get(api, "/vocabulary")
    [family] = (outcome for outcome in words["outcomes"] if outcome["name"] == job["outcome"])
    assert set(family["metrics"]) <= {metric["name"] for metric in words["metrics"]}
    assert set(family["metrics"]) == job["recommended"]["metrics"]["test"].keys()
    assert job["options"]["method"] in {method["name"] for method in words["methods"]}
    assert "sql" in {export["format"] for export in words["exports"]}
