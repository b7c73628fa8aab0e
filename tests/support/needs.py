"""Skips a test for want of a program. In CI, `conftest.py` turns every skip into a failure."""

import shutil

import pytest

from tests.support.servers import postgres_programs


def need(thing, reason):
    return thing or pytest.skip(reason)


def need_postgres():
    """The folder of its programs."""
    return need(postgres_programs(), "PostgreSQL's initdb is not installed")


def need_redis():
    need(shutil.which("redis-server"), "redis-server is not installed")
