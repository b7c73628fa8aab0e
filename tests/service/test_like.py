"""A job shows the values that it used, and `like` repeats them."""

import pytest

from tests.support.calls import cross_validated, get, post, refused, unused_name
from tests.support.jobs import as_csv, train, two_classes, upload

QUICK = {"objective": "log_loss", "max_leaves": 4, "iterations": 10, "teacher": "off"}
MOSTLY_ILL = [r for i, r in enumerate(two_classes(900, 1)) if r["outcome"] == "ill" or i % 5 == 0]


@pytest.fixture(scope="module")
def first(api):
    records = [r for i, r in enumerate(two_classes(900)) if r["outcome"] == "well" or i % 2]
    reading = {"missing_values": ["north"], "merge_spellings": False, "latest_year": 2030}
    dataset = post(api, "/datasets", 201, records=records, utc_offset=2, **reading)
    return train(api, dataset["id"], seed=3, ignore=["dose"], **QUICK)


def test_a_jobs_options_show_the_event_and_the_least_leaf(api, first):
    assert (first["options"]["positive_class"], first["options"]["min_leaf_rows"]) == ("ill", 20)
    assert "positive_class" not in first["given_options"]


def test_a_direction_needs_a_named_event(api, first):
    body = {"dataset_id": first["dataset_id"], "target": "outcome"}
    body["features"] = {"age": {"monotone": "increasing"}}
    refused(api.client.post("/jobs", json=body), 422, "positive_class", "'ill' (", "% of rows")


def test_like_keeps_the_options_and_the_test_rows(api, first):
    job = api.finished(post(api, "/jobs", 202, like=first["id"], max_leaves=2, ignore=None)["id"])
    assert job["dataset_id"] == first["dataset_id"]
    assert job["options"] == first["options"] | {"max_leaves": 2, "ignore": []}
    against = job["recommended_tree_id"]
    compared = post(api, f"/trees/{first['recommended_tree_id']}/evaluate", against=against)
    assert compared["n"] == first["split"]["n_test"] == job["split"]["n_test"]


@pytest.mark.parametrize("sent_as", ["dataset", "records", "file"])
def test_like_keeps_the_event_where_it_has_become_the_commoner_class(api, first, sent_as):
    assert sum(r["outcome"] == "ill" for r in MOSTLY_ILL) > len(MOSTLY_ILL) / 2
    like = {"like": first["id"]}
    if sent_as == "file":
        sent = {"data": like, "files": {"file": ("later.csv", as_csv(MOSTLY_ILL))}}
    elif sent_as == "records":
        sent = {"json": like | {"records": MOSTLY_ILL}}
    else:
        sent = {"json": like | {"dataset_id": upload(api, MOSTLY_ILL)}}
    job = api.finished(api.client.post("/jobs", **sent).raise_for_status().json()["id"])
    assert job["positive_class"] == "ill"
    assert job["options"] == first["options"] | {"min_leaf_rows": job["options"]["min_leaf_rows"]}
    assert job["dataset_overrides"] == ({} if sent_as == "dataset" else first["dataset_overrides"])


def test_like_names_a_job_that_is_not_there(api):
    refused(api.client.post("/jobs", json={"like": "job_gone"}), 422, "like", "job_gone")


def test_a_form_can_split_by_row(api):
    fields = {"target": "outcome", "method": "c45", "group_column": "false"}
    reply = api.client.post("/jobs", data=fields, files={"file": as_csv(MOSTLY_ILL)})
    assert reply.json()["options"]["group_column"] is False


def test_a_cross_tabulation_gives_the_risk_of_its_cases(api):
    cells = [{"site": "a", "outcome": "bad", "n": 40}, {"site": "a", "outcome": "good", "n": 960}]
    body = {"dataset_id": upload(api, cells), "target": "outcome"}
    refused(api.client.post("/jobs", json=body | {"weight_column": "n"}), 422, "count_column")
    job = train(api, body["dataset_id"], count_column="n", **QUICK)
    path = f"/trees/{job['recommended_tree_id']}"
    [prediction] = post(api, f"{path}/predict", records=[{"site": "a"}])["predictions"]
    assert prediction["probabilities"]["bad"] == pytest.approx(0.04, abs=0.002)
    assert post(api, f"{path}/evaluate")["n"] == get(api, path)["metrics"]["test"]["n"] == 200


def test_like_keeps_a_split_by_time_and_the_report_gives_its_date(api):
    records = [r | {"seen": f"{2015 + i % 10}-06-30"} for i, r in enumerate(two_classes(200))]
    job = train(api, upload(api, records), order_column="seen", **QUICK)
    split = {"n_train": 160, "n_validation": 0, "n_test": 40, "test_from": "2023-06-30"}
    assert job["split"] == split
    again = api.finished(post(api, "/jobs", 202, like=job["id"], ignore=["age"], seed=5)["id"])
    assert again["split"] == split
    compared = {"against": again["recommended_tree_id"]}
    assert post(api, f"/trees/{job['recommended_tree_id']}/evaluate", **compared)["n"] == 40
    assert cross_validated(api, job["id"], folds=2)["n_done"] == 2
    assert "2023-06-30" in api.client.get(f"/trees/{job['recommended_tree_id']}/report").text


def test_a_repeated_request_with_like_is_one_job(api, first):
    sent = {"json": {"like": first["id"]}, "headers": {"Idempotency-Key": unused_name()}}
    once, twice = (api.client.post("/jobs", **sent).json()["id"] for _ in range(2))
    assert once == twice == api.finished(once)["id"]
