from datetime import UTC, datetime, timedelta

from tests.support.calls import (
    TRAFFIC,
    counted_leaves,
    get,
    publish,
    refused,
    served_leaves,
    unused_name,
)
from tests.support.jobs import as_csv
from tests.support.processes import wait_for


def test_every_answered_record_is_counted_once_under_its_version(api, job):
    name, tree_id = unused_name(), job["recommended_tree_id"]
    publish(api, name, tree_id=tree_id)
    assert get(api, f"/models/{name}/traffic")["psi"] is None
    leaves = served_leaves(api, f"/trees/{tree_id}")  # a tree's are no model's
    served_leaves(api, f"/models/{name}")
    api.client.post(f"/models/{name}/predict", files={"file": as_csv(TRAFFIC)}).raise_for_status()
    bad = {"records": [*TRAFFIC, {"ward": "annex"}], "strict": True}
    refused(api.client.post(f"/models/{name}/predict", json=bad), 422)
    publish(api, name, tree_id=job["baseline_tree_id"])
    served_leaves(api, f"/models/{name}/versions/1")
    thrice = leaves + leaves + leaves
    wait_for(lambda: counted_leaves(api, name, version=1) == thrice, "the counts")
    traffic = get(api, f"/models/{name}/traffic", version=1)
    assert traffic["n"] == sum(day["n"] for day in traffic["days"]) == 3 * len(TRAFFIC)
    latest = get(api, f"/models/{name}/traffic")
    assert (latest["version"], latest["n"]) == (2, 0)
    first, tomorrow = traffic["days"][0]["day"], datetime.now(UTC) + timedelta(1)
    assert counted_leaves(api, name, version=1, since=first) == thrice
    assert counted_leaves(api, name, version=1, since=tomorrow.isoformat()).total() == 0
    refused(api.client.get(f"/models/{name}/traffic?since=yesterday"), 422, "since")


def test_counts_of_a_purged_version_do_not_hold_up_others(api, job):
    purged, kept = (unused_name() for _ in range(2))
    for name in (purged, kept):
        publish(api, name, tree_id=job["recommended_tree_id"])
        leaves = served_leaves(api, f"/models/{name}")
    api.client.delete(f"/models/{purged}?purge=true").raise_for_status()
    wait_for(lambda: counted_leaves(api, kept) == leaves, "the counts")
