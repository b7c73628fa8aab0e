"""What the service stores and shows of jobs and versions for numbers and counts."""

import pytest

from tests.support.calls import get, post, publish, refused, unused_name
from tests.support.jobs import train, upload
from tests.support.outcomes import claims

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
