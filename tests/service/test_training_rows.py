"""Evaluation leaves out the rows that a tree learned from, wherever they turn up."""

import pytest

from tests.support.calls import get, post, publish, refused, unused_name
from tests.support.jobs import train, two_classes, upload
from tests.tables.samples import codes


def evaluated(api, job, records, **asked):
    path = f"/trees/{job['recommended_tree_id']}/evaluate"
    return post(api, path, dataset_id=upload(api, records), **asked)


@pytest.mark.parametrize("step", [1, -1], ids=["uploaded again", "in another order"])
def test_the_training_file_gives_the_test_figures(api, risk_job, step):
    test = get(api, f"/trees/{risk_job['recommended_tree_id']}")["metrics"]["test"]
    found = evaluated(api, risk_job, two_classes()[::step])
    assert (found["n"], found["n_left_out"]) == (80, 320)
    assert found["metrics"]["confusion"] == test["confusion"]
    whole = evaluated(api, risk_job, two_classes()[::step], include_training_rows=True)
    assert (whole["n"], whole["n_left_out"]) == (400, 0)
    assert codes(whole["warnings"]) == ["training_rows"]


def test_a_file_that_has_grown_is_scored_on_its_new_rows_and_new_outcomes(api):
    book = two_classes(300)
    early = [r | {"outcome": None} if i >= 200 else r for i, r in enumerate(book)]
    job = train(api, upload(api, early), method="c45", test_fraction=0)
    found = evaluated(api, job, book + two_classes(50, seed=1))
    assert (found["n"], found["n_left_out"]) == (150, 200)


def test_rows_that_are_alike_by_chance_are_new(api):
    coarse = [{k: r[k] for k in ("ward", "smoker", "outcome")} for r in two_classes(400)]
    job = train(api, upload(api, coarse[:300]), method="c45")
    found = evaluated(api, job, coarse[300:])
    assert (found["n"], found["n_left_out"]) == (100, 0)


def test_training_rows_alone_are_refused_also_once_the_job_is_gone(api):
    records, name = two_classes(100, seed=7), unused_name()
    job = train(api, upload(api, records), method="c45", test_fraction=0)
    publish(api, name, tree_id=job["recommended_tree_id"])
    path, asked = f"/models/{name}/evaluate", {"dataset_id": upload(api, records)}
    refused(api.client.post(path, json=asked), 422, "include_training_rows")
    api.client.delete(f"/jobs/{job['id']}").raise_for_status()
    refused(api.client.post(path, json=asked), 422, "include_training_rows")
    assert post(api, path, include_training_rows=True, **asked)["n"] == 100
    report = f"/models/{name}/versions/1/report"
    refused(api.client.get(report, params=asked), 422, "include_training_rows")
    included = api.client.get(report, params=asked | {"include_training_rows": True})
    assert "100 rows that the tree learned from" in included.text
