"""What the service stores and shows of jobs and versions whose outcome is no class."""

import pytest

from tests.support.calls import get, post, predict, publish, refused, unused_name
from tests.support.jobs import train, upload
from tests.support.outcomes import claims, relapses

QUICK = {"max_leaves": 3, "iterations": 5, "teacher": "off"}


@pytest.fixture(scope="module")
def tariff(api):
    example = claims(300)
    records = [r | {"customer_id": row // 2} for row, r in enumerate(example.records)]
    return train(api, upload(api, records), **example.options, **QUICK)


def test_jobs_and_trees_show_their_outcome(api, tariff):
    assert (tariff["outcome"], tariff["metric"], tariff["classes"]) == ("count", "d2", None)
    for tree in get(api, f"/jobs/{tariff['id']}/frontier")["items"]:
        assert (tree["outcome"], tree["error_bound"]) == ("count", None)
    filtered = api.client.get(f"/jobs/{tariff['id']}/trees", params={"min_recall": "1:0.5"})
    refused(filtered, 422, "min_recall needs classes")


def test_like_keeps_the_outcome_until_another_is_stated(api, tariff):
    def like(job, **options):
        return api.finished(post(api, "/jobs", 202, like=job["id"], **options)["id"])

    unexposed = like(tariff, exposure_column=None)
    assert unexposed["outcome"] == "count"
    assert like(unexposed, objective="squared_error")["outcome"] == "number"


def test_a_version_keeps_what_it_published_and_its_kind_of_outcome(api, tariff, job):
    again = api.finished(post(api, "/jobs", 202, like=tariff["id"])["id"])
    name, tree = unused_name(), get(api, f"/trees/{again['recommended_tree_id']}")
    assert publish(api, name, tree_id=tree["id"])["outcome"] == "count"
    api.client.delete(f"/jobs/{again['id']}").raise_for_status()
    version = get(api, f"/models/{name}/versions/1")
    assert tree["metrics"]["test"]["intervals"]["d2"]
    for part in "metrics", "tariff", "curves", "panels", "warnings":
        assert version[part] == tree[part]
    other = api.client.put(f"/models/{name}", json={"tree_id": job["recommended_tree_id"]})
    refused(other, 409, "its outcome is a class, not a count")


def test_a_users_tree_keeps_its_horizon_and_groups(api):
    example = relapses(300)
    job = train(api, upload(api, example.records), **example.options, **QUICK)
    path, first = f"/jobs/{job['id']}/trees", job["recommended_tree_id"]
    moved = post(api, path, 201, parent_id=first, horizon=6)
    pooled = post(api, path, 201, parent_id=moved["id"], threshold=[0.2])
    assert get(api, f"/trees/{pooled['id']}") == pooled
    assert (pooled["horizon"], pooled["threshold"]) == (6, [0.2])
    before, after = (
        predict(api, f"/trees/{tree_id}", example.records[:30])["predictions"]
        for tree_id in (first, pooled["id"])
    )
    assert all(new["risk"] < old["risk"] for old, new in zip(before, after, strict=True))
    assert [p["group"] for p in after] == [1 + (p["risk"] >= 0.2) for p in after]
    publish(api, name := unused_name(), tree_id=first)
    other = api.client.put(f"/models/{name}", json={"tree_id": moved["id"]})
    refused(other, 409, "its horizon is 6, not 24")


def test_a_horizon_needs_a_time(api, tariff):
    body = {"parent_id": tariff["recommended_tree_id"], "horizon": 5}
    refused(api.client.post(f"/jobs/{tariff['id']}/trees", json=body), 422, "horizon: It needs")
