"""Cross-validation, evaluation and reports, through a real worker."""

from collections import Counter

import pytest

from tests.support.calls import cross_validated, get, post, predict, publish, refused, unused_name
from tests.support.jobs import (
    FOLD_FIGURES,
    LONG_JOB,
    RISK_JOB,
    patients,
    submit,
    train,
    two_classes,
    upload,
)
from tests.support.processes import wait_for


def test_folds_give_held_out_figures_that_ignore_the_test_rows(api):
    dataset_id, found = upload(api, two_classes()), []
    for seed in (1, 2):
        job = train(api, dataset_id, test_dataset_id=upload(api, two_classes(50, seed)), **RISK_JOB)
        refused(api.client.get(f"/jobs/{job['id']}/cross-validation"), 404)
        found.append(cross_validated(api, job["id"], folds=3))
    assert [found[0][name] for name in FOLD_FIGURES] == [found[1][name] for name in FOLD_FIGURES]
    assert (found[0]["folds"], found[0]["repeats"], found[0]["n_done"]) == (3, 1, 3)
    auc = {size["n_leaves"]: size["metrics"]["auc"] for size in found[0]["by_leaves"]}
    assert auc[1]["mean"] == 0.5
    assert auc[4]["low"] < auc[4]["mean"] > 0.75
    assert {f["feature"]: f["share"] for f in found[0]["stability"]["features"]}["age"] == 1
    after = get(api, f"/jobs/{job['id']}")
    assert after == job | {"cross_validation": "succeeded"}


def test_a_cross_validation_needs_a_finished_job_and_enough_groups(api):
    dataset_id = upload(api, patients(60))
    job = train(api, dataset_id, method="c45", group_column="ward", test_fraction=0)
    refused(api.client.post(f"/jobs/{job['id']}/cross-validation"), 422, "4 training groups")
    job_id = submit(api, dataset_id, **LONG_JOB)
    api.client.post(f"/jobs/{job_id}/cancel").raise_for_status()
    refused(api.client.post(f"/jobs/{job_id}/cross-validation"), 409, "succeeded")


def test_a_job_overtakes_folds_and_cancelling_them_frees_the_worker(api, dataset_id):
    slow = train(api, dataset_id, time_limit_s=0.3, **LONG_JOB)
    path = f"/jobs/{slow['id']}/cross-validation"
    post(api, path, 202, folds=20, repeats=10)
    wait_for(lambda: get(api, path)["status"] == "running", "a fold")
    train(api, dataset_id, method="c45")
    assert post(api, f"{path}/cancel")["status"] == "cancelled"
    ended = wait_for(lambda: (found := get(api, path))["finished_at"] and found, "the folds' end")
    assert (ended["status"], ended["recommended"]) == ("cancelled", None)


@pytest.mark.parametrize("split", [{}, {"group_column": "pulse"}, {"weight_column": "pulse"}])
def test_evaluation_defaults_to_exactly_the_jobs_test_rows(api, split):
    job = train(api, upload(api, two_classes()), ignore=["smoker"], **RISK_JOB, **split)
    tree = get(api, f"/trees/{job['recommended_tree_id']}")
    found = post(api, f"/trees/{tree['id']}/evaluate", by="smoker")
    test = tree["metrics"]["test"]
    assert found["metrics"]["confusion"] == test["confusion"]
    assert found["metrics"]["auc"] == pytest.approx(test["auc"])
    assert found["metrics"]["intervals"]["auc"] == pytest.approx(test["intervals"]["auc"], abs=0.01)
    assert {group["value"] for group in found["groups"]} == {"yes", "no"}
    assert sum(group["n"] for group in found["groups"]) == job["split"]["n_test"]


def test_rows_without_outcomes_are_broken_down_as_they_are_served(api, risk_job):
    records = [{k: v for k, v in r.items() if k != "outcome"} for r in two_classes(80, 4)]
    name = unused_name()
    publish(api, name, tree_id=risk_job["recommended_tree_id"])
    body = {"dataset_id": upload(api, records), "by": "ward"}
    found = post(api, f"/trees/{risk_job['recommended_tree_id']}/evaluate", **body)
    assert found["metrics"] is None
    labels = (p["label"] for p in predict(api, f"/models/{name}", records)["predictions"])
    flagged = Counter(r["ward"] for r, label in zip(records, labels, strict=True) if label == "ill")
    assert {g["value"]: round(g["positive_rate"] * g["n"]) for g in found["groups"]} == flagged
    for path in (f"/models/{name}", f"/models/{name}/versions/1"):
        assert post(api, f"{path}/evaluate", **body) == found


def test_two_trees_are_compared_on_the_same_rows(api, risk_job):
    other = train(api, risk_job["dataset_id"], method="c45", max_leaves=2, ignore=["dose"])
    trees = [get(api, f"/trees/{job['recommended_tree_id']}") for job in (risk_job, other)]
    path = f"/trees/{trees[0]['id']}/evaluate"
    found = post(api, path, against=trees[1]["id"])
    ours, theirs = (tree["metrics"]["test"]["auc"] for tree in trees)
    assert found["difference"]["auc"]["value"] == pytest.approx(ours - theirs)
    reshuffled = train(api, risk_job["dataset_id"], method="c45", seed=1)
    rival = reshuffled["recommended_tree_id"]
    fair = post(api, path, against=rival)
    assert 0 < fair["n"] == found["n"] - fair["n_left_out"] < found["n"] / 2
    on_the_file = post(api, path, against=rival, dataset_id=risk_job["dataset_id"])
    assert on_the_file["difference"] == fair["difference"]
    assert post(api, path, against=rival, include_training_rows=True)["n"] == found["n"]


def test_evaluation_names_what_it_lacks(api, job, risk_job):
    path = f"/trees/{risk_job['recommended_tree_id']}/evaluate"
    refused(api.client.post(path, json={"by": "wardd"}), 422, "'ward'")
    refused(api.client.post(path, json={"against": "tree_1"}), 422, "against")
    refused(api.client.post(path, json={"against": job["recommended_tree_id"]}), 422, "against")
    untested = train(api, job["dataset_id"], method="c45", test_fraction=0)
    reply = api.client.post(f"/trees/{untested['recommended_tree_id']}/evaluate")
    refused(reply, 422, "dataset_id", "no test rows")


def test_a_versions_report_outlives_its_job_with_later_folds_and_warnings(api):
    records = [r | {"outcome": None} if i == 7 else r for i, r in enumerate(two_classes())]
    job, name = train(api, upload(api, records), **RISK_JOB), unused_name()
    publish(api, name, tree_id=job["recommended_tree_id"], note="<script>signed</script>")
    path = f"/models/{name}/versions/1/report"
    before = api.client.get(path)
    assert before.headers["Content-Type"].startswith("text/html")
    assert "no label" in before.text
    assert "&lt;script&gt;signed" in before.text
    cross_validated(api, job["id"], folds=2)
    validated = api.client.get(path).text
    assert len(validated) > len(before.text)
    for report in (path, f"/trees/{job['recommended_tree_id']}/report"):
        plain, by_ward = (api.client.get(report, params=by).text for by in ({}, {"by": "ward"}))
        assert by_ward.count("north") > plain.count("north")
    api.client.delete(f"/jobs/{job['id']}").raise_for_status()
    api.client.delete(f"/datasets/{job['dataset_id']}").raise_for_status()
    assert api.client.get(path).text == validated
    refused(api.client.get(path, params={"by": "pulse"}), 422, "dataset_id")
    new_rows = {"by": "ward", "dataset_id": upload(api, two_classes(50, 1))}
    assert len(api.client.get(path, params=new_rows).raise_for_status().text) > len(validated)


def test_a_version_without_its_job_measures_shift_and_can_be_the_rival(api):
    job, name = train(api, upload(api, two_classes()), method="greedy"), unused_name()
    other = train(api, job["dataset_id"], method="greedy", max_leaves=2)["recommended_tree_id"]
    publish(api, name, tree_id=job["recommended_tree_id"])
    later = upload(api, [record | {"age": 20 + record["age"]} for record in two_classes(200, 1)])
    before = post(api, f"/trees/{job['recommended_tree_id']}/evaluate", dataset_id=later)
    compared = {"dataset_id": later, "against": job["recommended_tree_id"]}
    by_id = post(api, f"/trees/{other}/evaluate", **compared)
    api.client.delete(f"/jobs/{job['id']}").raise_for_status()
    after = post(api, f"/models/{name}/evaluate", dataset_id=later)
    assert after["columns"] == before["columns"]
    assert [column["name"] for column in after["columns"] if column["shifted"]] == ["age"]
    by_name = post(api, f"/trees/{other}/evaluate", **compared | {"against": name})
    assert by_name["difference"] == by_id["difference"]
    refused(api.client.post(f"/trees/{other}/evaluate", json={"against": "none"}), 422, "against")
