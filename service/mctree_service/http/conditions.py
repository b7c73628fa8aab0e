"""A model's ETag is the number of its latest version. If-Match makes a change depend on it."""

import re
from collections.abc import Collection

from flask import request

from mctree.errors import Malformed
from mctree.store.models import ANY_VERSION

IF_MATCH = {
    "If-Match": 'The model\'s ETag, as in "3", or "0" for a new name. The answer is 412, and '
    "nothing changes, unless that version is the latest."
}

# A proxy that compresses marks a tag as weak, and a shell drops its quotes.
_TAG = re.compile(r'\s*(?:W/)?("?)([0-9]{1,10})\1\s*')


def etag(version: int) -> dict[str, str]:
    return {"ETag": f'"{version}"'}


def expected_versions() -> Collection[int] | None:
    """The versions of which the latest must be one, if the request says."""
    given = request.headers.get("If-Match")
    if given is None:
        return None
    if given.strip() == "*":
        return ANY_VERSION
    tags = [_TAG.fullmatch(tag) for tag in given.split(",")]
    if not all(tags):
        raise Malformed('If-Match must be the number of the model\'s latest version, as in "3".')
    return {int(tag[2]) for tag in tags if tag}
