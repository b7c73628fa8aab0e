"""Shows that a change of structure changed no tree and no reply.

Run `record FILE` before the change and `compare FILE` after it. Replies may gain fields.
"""

import hashlib
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from mctree.model.export import FORMATS
from tests.releases.record import fill, questions
from tests.support.jobs import Json, patients, train, two_classes, upload
from tests.support.processes import Service

_VARYING = re.compile(r"\b[a-z]+_[0-9a-z]{16,}|\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|\+00:00| UTC)?")
_VARYING_FIELDS = ("worker", "software_version", "day")
_TAUGHT_JOBS: list[tuple[list[Json], Json]] = [
    (patients(500), {}),
    (two_classes(500), {"min_recall": 0.9, "positive_class": "ill"}),
    (two_classes(500), {"method": "greedy"}),
]


@click.command(help=__doc__)
@click.argument("action", type=click.Choice(["record", "compare"]))
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def main(action: str, file: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service:
        found = dict(_digests(service))
    if action == "record":
        file.write_text(json.dumps(found))
        return
    before = json.loads(file.read_text())
    changed = [place for place, digest in before.items() if found.get(place) != digest]
    for place in changed[:30]:
        print(f"{place}: {before[place]} became {found.get(place)}")
    print(f"{len(changed):,} of {len(before):,} values changed")
    raise SystemExit(bool(changed))


def _digests(service: Service) -> Iterator[tuple[str, Any]]:
    asked = [*questions(service, *fill(service))]
    for records, options in _TAUGHT_JOBS:
        asked += _about_a_job(train(service, upload(service, records), **options), records)
    for number, (method, path, body) in enumerate(asked):
        reply = service.client.request(method, path, json=body).raise_for_status()
        is_json = reply.headers["Content-Type"].startswith("application/json")
        place = f"{number} {_VARYING.sub('ID', path)} "
        yield from _flattened(place, reply.json() if is_json else reply.text)


def _about_a_job(job: Json, records: list[Json]) -> Iterator[tuple[str, str, Json | None]]:
    tree = f"/trees/{job['recommended_tree_id']}"
    yield "GET", f"/jobs/{job['id']}/trees?limit=1000", None
    yield "GET", tree, None
    yield "GET", f"{tree}/report?by=smoker", None
    yield "POST", f"{tree}/evaluate", {"by": "ward", "against": job["baseline_tree_id"]}
    yield "POST", f"{tree}/predict", {"records": records[:20], "counterfactuals": True}
    yield from (("GET", f"{tree}/export?format={name}", None) for name in FORMATS)


def _flattened(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in _VARYING_FIELDS:
                yield from _flattened(f"{place}.{key}", item)
    elif isinstance(value, str):
        text = _VARYING.sub("", value)
        yield place, text if len(text) < 200 else hashlib.sha256(text.encode()).hexdigest()
    else:
        yield place, value


if __name__ == "__main__":
    main()
