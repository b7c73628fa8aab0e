"""Calls to the API with a key of the test's choice."""

from uuid import uuid4

from tests.support.calls import post
from tests.support.processes import plain_client

# Of the fixture `locked`: two with the role full, and one that may only predict.
ENVIRONMENT_KEYS = "full-4f1c9a", "full-77b2e0", "predict-d83a55"

_ANONYMOUS = plain_client()


def bearer(key):
    return {"Authorization": f"Bearer {key}"} if key else {}


def call(service, method, path, key=None, **sent):
    return _ANONYMOUS.request(method, service.url + path, headers=bearer(key), **sent)


def create_key(service, role, **fields):
    return post(service, "/keys", 201, name=f"{role}-{uuid4()}", role=role, **fields)
