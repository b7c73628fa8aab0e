import shutil

import pytest

from tests.support.costly import REQUESTS, capped_site, send
from tests.support.needs import need

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def capped():
    need(shutil.which("prlimit"), "prlimit is not installed")
    with capped_site() as site:
        yield site.api()[0]


@pytest.mark.parametrize("name", REQUESTS)
def test_a_costly_request_is_answered_within_2_gb_or_refused_for_a_limit(capped, name):
    request = REQUESTS[name]
    status, start, _ = send(capped, request, request.body())
    assert status == request.status, start
    assert request.named.encode() in start
    assert b"more memory" not in start
