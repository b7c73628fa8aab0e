"""What any release stored opens whole, and answers as it did."""

import gzip
import json
import re
from contextlib import closing

import pytest
import sqlalchemy as sa

from mctree.store import Database
from mctree_migrations import migrate
from tests.releases.record import FOLDER, KEYS
from tests.support.calls import get, post
from tests.support.jobs import largest_tree, train
from tests.support.processes import Service

RELEASES = sorted(path.name.removesuffix(".sqlite.gz") for path in FOLDER.glob("*.sqlite.gz"))
MAY_BE_REWORDED = {"text", "message", "claim", "gaps_note", "words", "panels", "looks"}
# The places where an answer has changed on purpose. CHANGELOG.md tells users of each.
CHANGED = re.compile(
    r"""
    \.columns\.\d+\.(low|high|categories)$ | ^/models/.*\.levels$  # they could point to a person
    | \.explanation\.reasons$  # measured against another label, not the average row
    | /traffic\..*(psi|train_share)$  # records are compared with rows, not with weights
    """,
    re.VERBOSE,
)
WAS_NULL = re.compile(r"\.options\.(positive_class|min_leaf_rows)$")
RATE_OF_NO_ROWS = re.compile(r"\.precision$")


def assert_still_says(old, new, place):
    """`new` may have more fields than `old`, and other kinds of warning."""
    if CHANGED.search(place) or (old is None and WAS_NULL.search(place)):
        return
    if new is None and RATE_OF_NO_ROWS.search(place):
        assert old in (None, 0, [0, 1]), place
    elif isinstance(old, dict):
        for key in old.keys() - MAY_BE_REWORDED:
            assert_still_says(old[key], new[key], f"{place}.{key}")
    elif isinstance(old, list):
        if place.endswith(".warnings"):
            # The categories of a column that the tree never tests are no longer kept.
            old = [warning for warning in old if "does not depend on it" not in warning["message"]]
            new = [warning for warning in new if warning["code"] in {w["code"] for w in old}]
        assert len(new) == len(old), place
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_still_says(*pair, f"{place}.{index}")
    else:
        assert type(new) is type(old), place
        assert new == (pytest.approx(old, rel=1e-12) if isinstance(old, float) else old), place


def assert_has_todays_evidence(service, version):
    """A version and its tree get every metric, and the job's rows are found again."""
    tree_path, path = (
        f"/trees/{version['tree_id']}",
        f"/models/triage/versions/{version['version']}",
    )
    tree, detail = get(service, tree_path), get(service, path)
    assert tree.keys() - detail.keys() == {"id"}
    assert "auc" in detail["metrics"]["test"]["intervals"]
    recounted = post(service, f"/jobs/{tree['job_id']}/trees/count", parent_id=tree["id"])
    assert recounted["tree"] == tree["tree"]
    evaluated = post(service, f"{path}/evaluate")["metrics"]
    for figures in (
        evaluated,
        *(shown["metrics"]["test"] for shown in (version, detail, recounted)),
    ):
        assert figures["log_loss"] == pytest.approx(tree["metrics"]["test"]["log_loss"])
    service.client.get(f"{path}/report").raise_for_status()


def assert_shows_what_it_used(job):
    options = job["options"]
    assert options["positive_class"] == job["positive_class"]
    assert options["min_leaf_rows"] in ([8] if options["objective"] == "log_loss" else [1, 2])


def assert_keeps_its_rows(service, job):
    """Counted anew on the stored split, the largest tree has the rows that it had in each node."""
    tree = get(service, f"/trees/{largest_tree(service, job)['id']}")
    recounted = post(service, f"/jobs/{job['id']}/trees/count", parent_id=tree["id"])
    assert recounted["tree"] == tree["tree"]
    evaluated = post(service, f"/trees/{tree['id']}/evaluate")["metrics"]
    assert evaluated["log_loss"] == pytest.approx(tree["metrics"]["test"]["log_loss"])


def copy_into_postgres(sqlite_url, postgres_url):
    """The same rows under the same old schema, so that PostgreSQL's migrations are run too."""
    with closing(Database(sqlite_url)) as source, closing(Database(postgres_url)) as target:
        with source.read() as reading:
            revision = reading.exec_driver_sql("SELECT * FROM alembic_version").scalar_one()
            migrate(target, revision)
            tables = sa.MetaData()
            tables.reflect(reading, only=lambda name, _: name != "alembic_version")
            rows = {t: reading.execute(t.select()).mappings().all() for t in tables.sorted_tables}
        with target.write() as writing:
            for table in filter(rows.get, rows):
                writing.execute(table.insert(), rows[table])
                if "number" in table.c:
                    sequence = sa.func.pg_get_serial_sequence(table.name, "number")
                    writing.execute(
                        sa.select(sa.func.setval(sequence, sa.func.max(table.c.number)))
                    )


def test_the_first_release_is_among_them():
    assert "0.1.0" in RELEASES


@pytest.mark.parametrize("backend", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_database_opens_whole(request, tmp_path, release, backend):
    file = tmp_path / "old.sqlite"
    file.write_bytes(gzip.decompress((FOLDER / f"{release}.sqlite.gz").read_bytes()))
    url = f"sqlite:///{file}"
    if backend == "postgres":
        copy_into_postgres(url, url := request.getfixturevalue("postgres_url"))
    answers = json.loads(gzip.decompress((FOLDER / f"{release}.json.gz").read_bytes()))
    with Service(tmp_path, {"MCTREE_DATABASE_URL": url, **KEYS}) as service:
        for method, path, body, answer in answers:
            whole = {"include_training_rows": True} if path.endswith("/evaluate") else {}
            reply = service.client.request(method, path, json=body and body | whole)
            assert reply.status_code == 200, reply.text
            assert_still_says(answer, reply.json(), path)
        for version in get(service, "/models/triage")["versions"]:
            assert_has_todays_evidence(service, version)
        for job in get(service, "/jobs")["items"]:
            if job["outcome"] != "class":
                continue  # only jobs of classes have been migrated
            assert_shows_what_it_used(job)
            assert_keeps_its_rows(service, job)
            by_row = {"group_column": job["options"]["group_column"] or False}
            again = train(service, job["dataset_id"], **job["options"] | by_row)
            assert again["split"] == job["split"]
        service.client.delete(
            f"/jobs/{get(service, '/models/triage')['job_id']}"
        ).raise_for_status()
        assert "visits.csv" in service.client.get("/models/triage/versions/1/report").text
