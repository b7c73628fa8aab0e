"""Calls to the API that check their reply's status."""

from collections import Counter
from uuid import uuid4

from tests.support.jobs import patients
from tests.support.processes import wait_for

TRAFFIC = patients(40, seed=9)


def refused(reply, status, *named):
    """Check that `reply` is a problem document that names each of `named`."""
    assert reply.status_code == status, reply.text
    assert reply.headers["Content-Type"] == "application/problem+json"
    problem = reply.json()
    assert problem["status"] == status
    assert problem["title"]
    for text in named:
        assert text in problem["detail"], problem["detail"]
    return problem


def get(api, path, **params):
    reply = api.client.get(path, params=params)
    assert reply.status_code == 200, reply.text
    return reply.json()


def post(api, path, status=200, **body):
    reply = api.client.post(path, json=body)
    assert reply.status_code == status, reply.text
    return reply.json()


def cross_validated(api, job_id, **body):
    path = f"/jobs/{job_id}/cross-validation"
    post(api, path, 202, **body)
    wait_for(lambda: get(api, path)["finished_at"], "the folds", 600, pause_s=0.1)
    found = get(api, path)
    assert found["status"] == "succeeded", found
    return found


def every_item(api, path, limit=1000, **params):
    page = get(api, path, limit=limit, **params)
    items = page["items"]
    while page["next_cursor"]:
        page = get(api, path, limit=limit, cursor=page["next_cursor"], **params)
        items += page["items"]
    return items


def predict(api, path, records, **options):
    reply = api.client.post(f"{path}/predict", json={"records": records, **options})
    assert reply.status_code == 200, reply.text
    return reply.json()


def publish(api, name, **body):
    reply = api.client.put(f"/models/{name}", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


def unused_name():
    """For a model, on a service that other tests share."""
    return f"model-{uuid4()}"


def served_leaves(api, path):
    """Sends `TRAFFIC`, and counts the leaves that it reaches."""
    return Counter(p["leaf_id"] for p in predict(api, path, TRAFFIC)["predictions"])


def counted_leaves(api, name, **query):
    leaves = get(api, f"/models/{name}/traffic", **query)["leaves"]
    return Counter({leaf["leaf_id"]: leaf["n"] for leaf in leaves})
