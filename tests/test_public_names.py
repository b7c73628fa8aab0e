"""What a release's manual showed can still be imported, and takes the calls that it took."""

import json
import pkgutil
import re

import pytest

from mctree.model.export import FORMATS
from tests.public_names.record import FOLDER, parameters, public_names

RELEASES = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}


def broken_calls(before, now):
    """How a call that suited the parameters `before` could fail on those of `now`."""

    def by_position(listed):
        return [name for name, kind, _ in listed if kind.startswith("POSITIONAL")]

    was_required = {name: required for name, _, required in before}
    is_required = {name: required for name, _, required in now}
    faults = [f"lost {name}" for name in was_required if name not in is_required]
    faults += [f"requires {n}" for n in is_required if is_required[n] and not was_required.get(n)]
    if by_position(now)[: len(by_position(before))] != by_position(before):
        faults.append(f"no longer starts with {by_position(before)}")
    return faults


@pytest.mark.parametrize("release", RELEASES)
def test_a_release_keeps_its_names_and_their_arguments(release):
    faults = {}
    for name, before in RELEASES[release].items():
        try:
            now = parameters(pkgutil.resolve_name(name))
        except (ImportError, AttributeError) as error:
            faults[name] = str(error)
        else:
            if before is not None and (broken := broken_calls(before, now or [])):
                faults[name] = broken
    assert faults == {}


def test_the_first_release_is_recorded():
    assert "mctree:MCTreeClassifier.fit" in RELEASES["0.1.0"]


def test_the_manual_shows_every_public_name():
    shown = set(re.findall(r"\w+", (FOLDER.parents[1] / "docs" / "python.md").read_text()))
    assert {re.split("[:.]", name)[-1] for name in public_names()} - shown == {"__version__"}


def test_no_export_format_is_lost():
    assert {"text", "json", "sql", "python", "dot", "svg"} <= set(FORMATS)


@pytest.mark.parametrize(
    ("changed", "is_compatible"),
    [
        (lambda a, b=1, c=2, *, d=3: None, True),
        (lambda a=0, b=1, d=3, *, e=4: None, True),
        (lambda a, b=1: None, False),
        (lambda a, b, *, d=3: None, False),
        (lambda a, c=2, b=1, *, d=3: None, False),
        (lambda a, *, b=1, d=3: None, False),
        (lambda a, b=1, *, d=3, e: None, False),
    ],
)
def test_only_changes_that_break_a_caller_count(changed, is_compatible):
    before = parameters(lambda a, b=1, *, d=3: None)
    assert (broken_calls(before, parameters(changed)) == []) == is_compatible
