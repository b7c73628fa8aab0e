"""Skips a test for want of a program, except in CI, where nothing may be skipped."""

import os

import pytest


def need(thing, reason):
    if thing:
        return thing
    if os.environ.get("CI"):
        pytest.fail(f"CI must not skip: {reason}")
    pytest.skip(reason)
