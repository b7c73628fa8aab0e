"""A job's trees without each column, and filters that go beyond its searches."""

import re
from contextlib import closing

import numpy as np
import pytest

from mctree.store import Database, Store
from tests.support.calls import every_item, get, post, predict, publish, unused_name
from tests.support.jobs import patients, train, upload
from tests.support.outcomes import EXAMPLES

QUICK = {"iterations": 40, "teacher": "off", "max_leaves": 6}
COSTS = {"age": {"cost": 8}, "dose": {"cost": 5}, "ward": {"cost": 3}, "pulse": {"cost": 1}}


@pytest.fixture(scope="module")
def searched(api, dataset_id):
    """With the option at its default."""
    return train(api, dataset_id, alternatives=None, features=COSTS, ignore=["smoker"], **QUICK)


def coverage(api, job, **filters):
    lists = [get(api, f"/jobs/{job['id']}/{name}", **filters) for name in ("trees", "frontier")]
    [found] = {(reply["searched"], repr(reply["search_with"])) for reply in lists}
    assert found[0] == (lists[0]["search_with"] is None)
    return lists[0]["search_with"]


def held_out_rows(api, job):
    url = api.env.get("MCTREE_DATABASE_URL", f"sqlite:///{api.folder}/data/mctree.sqlite")
    with closing(Database(url)) as database:
        jobs = Store(database).jobs
        return jobs.settled(jobs.get(job["id"])).split.test.tolist()


def test_each_column_has_its_best_tree_without_it_and_what_that_costs(api, searched):
    assert searched["options"]["alternatives"] is True
    best = get(api, f"/trees/{searched['recommended_tree_id']}")
    found = get(api, f"/jobs/{searched['id']}/alternatives")
    assert found["metric"] == "f1_macro"
    assert [item["without"] for item in found["items"]] == list(best["importances"])
    held = set(held_out_rows(api, searched))
    learned = [record for row, record in enumerate(patients()) if row not in held]

    def labels(tree):
        answers = predict(api, f"/trees/{tree['id']}", learned)["predictions"]
        return np.array([answer["label"] for answer in answers])

    for item in found["items"]:
        listed = get(api, f"/jobs/{searched['id']}/trees", exclude_features=item["without"])
        assert (listed["items"][0], listed["searched"]) == (item["tree"], True)
        for rows, loss in ("train", "loss"), ("test", "test_loss"):
            ours, theirs = (tree["metrics"][rows]["f1_macro"] for tree in (best, item["tree"]))
            assert item[loss] == pytest.approx(ours - theirs)
        assert item["agreement"] == pytest.approx(np.mean(labels(best) == labels(item["tree"])))
    assert found["items"][0]["loss"] > 0.05


@pytest.mark.slow
@pytest.mark.parametrize("kind", EXAMPLES)
def test_doing_without_a_column_that_matters_is_a_loss_for_every_outcome(service, kind):
    example = EXAMPLES[kind]()
    options = {**example.options, **QUICK} | ({"objective": "log_loss"} if kind == "class" else {})
    job = train(service, upload(service, example.records), alternatives=True, **options)
    items = get(service, f"/jobs/{job['id']}/alternatives")["items"][:2]
    assert {item["without"] for item in items} == set(example.features[:2])
    for item in items:
        assert min(item["loss"], item["test_loss"]) > 0
        assert item["tree"]["n_leaves"] > 1
        assert (item["agreement"] is None) == (kind != "class")


def test_only_what_no_search_covered_is_offered_as_a_new_job(api, searched):
    like, cost = (
        {"like": searched["id"]},
        get(api, f"/trees/{searched['recommended_tree_id']}")["max_feature_cost"],
    )
    for covered in (
        {},
        {"max_leaves": 2, "max_depth": 1},
        {"exclude_features": ["smoker", "outcome"]},
        {"exclude_features": ["age"]},
        {"max_feature_cost": cost},
        {"max_feature_cost": cost / 2},
    ):
        assert coverage(api, searched, **covered) is None, covered
    both = coverage(api, searched, exclude_features=["ward", "age"])
    assert both == like | {"ignore": ["smoker", "age", "ward"]}
    assert coverage(api, searched, max_feature_cost=cost - 1) == like | {
        "max_feature_cost": cost - 1
    }
    own = get(api, f"/jobs/{searched['id']}/trees", origin="user", exclude_features=["ward", "age"])
    assert own["searched"]


def test_a_job_without_further_searches_covers_only_its_own(api, job, uct_job):
    for plain in job, uct_job:
        assert plain["options"]["alternatives"] is False
        assert get(api, f"/jobs/{plain['id']}/alternatives")["items"] == []
        body = coverage(api, plain, exclude_features=["age"])
        assert body == {"like": plain["id"], "ignore": ["age"]}


def test_posting_search_with_searches_it_on_the_same_test_rows(api, searched):
    filters = {"exclude_features": ["age"], "max_feature_cost": 4.5}
    job = api.finished(post(api, "/jobs", 202, **coverage(api, searched, **filters))["id"])
    assert held_out_rows(api, job) == held_out_rows(api, searched)
    assert coverage(api, job, **filters) is None
    best = get(api, f"/jobs/{job['id']}/trees", **filters)["items"][0]
    assert best["id"] == job["recommended_tree_id"]


def test_search_with_drops_a_start_tree_that_the_filter_forbids(api, dataset_id):
    top = {"test": {"feature": "age", "op": "<", "threshold": 50}, "yes": {}, "no": {}}
    job = train(api, dataset_id, start_tree=top, features=COSTS, **QUICK)
    assert "start_tree" not in coverage(api, job, exclude_features=["ward"])
    assert coverage(api, job, max_feature_cost=7)["start_tree"] is None
    again = post(api, "/jobs", 202, **coverage(api, job, exclude_features=["age"]))
    assert api.finished(again["id"])["status"] == "succeeded"


def test_distinct_lists_each_set_of_columns_once_across_pages(api, searched):
    path, best = f"/jobs/{searched['id']}/trees", {}
    for tree in every_item(api, path):
        best.setdefault(tuple(tree["features"]), tree)
    assert every_item(api, path, limit=3, distinct=True) == list(best.values())
    assert get(api, path, distinct=True)["total"] == len(best) < searched["n_candidates"]


def test_a_versions_report_keeps_the_alternatives_when_its_job_is_gone(api, searched):
    job = api.finished(post(api, "/jobs", 202, like=searched["id"])["id"])
    first, name = get(api, f"/jobs/{job['id']}/alternatives")["items"][0], unused_name()
    publish(api, name, tree_id=job["recommended_tree_id"])
    api.client.delete(f"/jobs/{job['id']}").raise_for_status()
    report = api.client.get(f"/models/{name}/versions/1/report").raise_for_status().text
    assert f"{100 * first['agreement']:.1f}%" in report


def test_a_report_has_a_row_for_each_alternative_and_says_what_it_is_against(api, searched):
    items = get(api, f"/jobs/{searched['id']}/alternatives")["items"]

    def section(tree_id):
        report = api.client.get(f"/trees/{tree_id}/report").raise_for_status().text
        return report.partition("<h2>What if we did without…</h2>")[2].partition("<h2")[0]

    shown = section(searched["recommended_tree_id"])
    rows = re.findall("<tr>(.*?)</tr>", shown.partition("<tbody>")[2], re.DOTALL)
    assert len(rows) == len(items) > 1
    for row, item in zip(rows, items, strict=True):
        name, *figures, columns = re.findall(r">([^<>]+)</t[hd]>", row)
        numbers = [float(text.replace("−", "-").removesuffix("%")) for text in figures]
        in_points = [100 * item[field] for field in ("loss", "test_loss", "agreement")]
        assert numbers == pytest.approx([item["tree"]["n_leaves"], *in_points], abs=0.051)
        assert name == item["without"] and name not in columns
        assert all(feature in columns for feature in item["tree"]["features"])
    assert "against this tree" in shown
    assert "which is not this one" in section(searched["baseline_tree_id"])
