"""A published model shows nobody's value, unless one of its tests names it."""

import json
from collections import Counter
from contextlib import closing

import pytest
import sqlalchemy as sa

from mctree.model.explain.structure import describe_column
from mctree.model.export import FORMATS
from mctree.model.storage.schemas import schema_to_stored
from mctree.model.storage.stored import tree_to_stored
from mctree.store import Database, Store
from mctree.store.sql_tables import model_versions
from tests.support.calls import cross_validated, get, predict, publish, unused_name
from tests.support.jobs import as_csv, largest_tree, train, upload
from tests.support.markers import found_in, marked_table, named_by_tests
from tests.support.processes import Service

pytestmark = pytest.mark.slow

PREDICT_KEY = "predict-5be07c"
GREEDY = {"method": "greedy", "max_leaves": 8}
BUSHY = {"iterations": 60, "teacher": "off", "max_leaves": 40}
RISK_BY_PERSON = {"iterations": 30, "objective": "log_loss", "group_column": "person"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    keys = {"MCTREE_API_KEYS": "full-91d2aa", "MCTREE_PREDICT_KEYS": PREDICT_KEY}
    with Service(tmp_path_factory.mktemp("keyed"), keys) as running:
        yield running


def database_of(service):
    return closing(Database(f"sqlite:///{service.folder / 'data' / 'mctree.sqlite'}"))


def stored_content(service, name):
    with database_of(service) as database, database.read() as connection:
        return connection.scalar(sa.select(model_versions.c.content).filter_by(name=name))


def published(service, table, **options):
    """The job, its model's name, and the markers that no test of the tree names."""
    job, name = train(service, upload(service, table.records), **options), unused_name()
    # The largest tree has the smallest leaves.
    tree_id = (
        largest_tree(service, job)["id"] if "outcome" in options else job["recommended_tree_id"]
    )
    tree = get(service, f"/trees/{tree_id}")
    assert {"income", "joined", "job"} <= set(tree["features"])
    publish(service, name, tree_id=tree["id"])
    return job, name, set(table.markers) - named_by_tests(tree["tree"]["root"])


def shown(service, name, probes):
    """By what was asked: every answer to a predict-only key, and all that describes the version."""
    client, model, version = service.client, f"/models/{name}", f"/models/{name}/versions/1"
    paths = ["/models", model, version, f"{version}/report", f"{model}/traffic"]
    paths += [f"{version}/export?format={format}" for format in FORMATS]
    answers = {path: client.get(path).raise_for_status().content for path in paths}
    limited, v2 = {"Authorization": f"Bearer {PREDICT_KEY}"}, f"{service.url}/v2/models/{name}"
    assert client.get(version, headers=limited).status_code == 403
    answers[v2] = client.get(v2, headers=limited).raise_for_status().content
    for place, probe in enumerate(probes):
        inputs = [
            {"name": column, "datatype": "BYTES", "shape": [1], "data": [str(value)]}
            for column, value in probe.items()
        ]
        reply = client.post(f"{v2}/infer", json={"inputs": inputs}, headers=limited)
        answers[f"probe {place}, as tensors"] = reply.raise_for_status().content
        for strict in False, True:
            body = {"records": [probe], "counterfactuals": True, "strict": strict}
            reply = client.post(f"{model}/predict", json=body, headers=limited)
            assert reply.status_code == 200 or (strict and reply.status_code == 422), reply.text
            answers[f"probe {place}, strict {strict}"] = reply.content
    sent = {"content": as_csv(probes), "headers": {**limited, "Content-Type": "text/csv"}}
    reply = client.post(f"{model}/predict?counterfactuals=true", **sent)
    return answers | {"a file": reply.raise_for_status().content}


def leaks(answers, markers):
    return {what: found for what, text in answers.items() if (found := found_in(text, markers))}


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (0, GREEDY),
        (1, RISK_BY_PERSON),
        (2, {"method": "c45"}),
        (3, {**BUSHY, "outcome": "number"}),
        (6, {**BUSHY, "outcome": "count", "exposure_column": "years"}),
        (7, {**BUSHY, "outcome": "time", "event_column": "died", "event_value": 1}),
    ],
)
def test_no_rare_value_is_stored_or_shown_unless_a_test_names_it(service, seed, options):
    table = marked_table(seed, "group_column" in options, options.get("outcome", "class"))
    job, name, markers = published(service, table, **options)
    cross_validated(service, job["id"], folds=2)
    assert leaks(shown(service, name, table.probes), markers) == {}
    for path in f"/jobs/{job['id']}", f"/datasets/{job['dataset_id']}":
        service.client.delete(path).raise_for_status()
    answers = shown(service, name, table.probes)
    assert leaks(answers | {"stored": json.dumps(stored_content(service, name))}, markers) == {}


def test_an_older_version_keeps_what_it_stored_and_shows_none_of_it(service):
    table = marked_table(4, with_groups=False)
    job, name, markers = published(service, table, method="greedy", max_leaves=8)
    old = as_release_0_2_stored_it(service, job, name)
    assert len(found_in(json.dumps(old), markers)) > 5
    assert leaks(shown(service, name, table.probes), markers) == {}
    assert stored_content(service, name) == old


def as_release_0_2_stored_it(service, job, name):
    with database_of(service) as database:
        whole = Store(database).trees.get(job["recommended_tree_id"])
        schema = schema_to_stored(whole.schema) | {"format": 2}
        outcome = schema.pop("outcome")
        schema |= {"classes": outcome["labels"], "positive_class": outcome["positive_class"]}
        for feature in schema["features"]:
            del feature["common"], feature["strays"], feature["withheld"], feature["profile"]
        content = stored_content(service, name) | {
            "schema": schema,
            "tree": tree_to_stored(whole.tree),
            "history": whole.job.history(),
        }
        content["description"]["columns"] = list(map(describe_column, whole.schema.features))
        with database.write() as connection:
            connection.execute(model_versions.update().filter_by(name=name).values(content=content))
    return stored_content(service, name)


def test_a_version_reads_its_training_rows_as_its_tree_did_and_finds_nothing_new(service):
    table = marked_table(5, with_groups=False)
    job, name, _ = published(service, table, method="greedy", max_leaves=8, test_fraction=0)
    rules = get(service, f"/trees/{job['recommended_tree_id']}")["rules"]
    sent = {"content": as_csv(table.records), "headers": {"Content-Type": "text/csv"}}
    sent["headers"]["Accept"] = "application/json"
    of_file = service.client.post(f"/models/{name}/predict?strict=true", **sent)
    assert of_file.status_code == 200, of_file.text
    for answer in predict(service, f"/models/{name}", table.records, strict=True), of_file.json():
        reached = Counter(prediction["leaf_id"] for prediction in answer["predictions"])
        assert reached == {rule["leaf_id"]: sum(rule["counts"].values()) for rule in rules}
    [typo] = predict(service, f"/models/{name}", [table.probes[0] | {"job": "nurze"}])[
        "predictions"
    ]
    assert "Did you mean 'nurse'?" in str(typo["warnings"][-1]["message"])
