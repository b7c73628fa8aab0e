"""An estimator that any release pickled opens whole, and answers as it did.

Each release wrote its own pickles, from synthetic rows. The answers for 0.1.0's are those of
release 0.2.0. Never write either again.
"""

import gzip
import json
import pickle

import pytest

from mctree import MCTreeClassifier
from tests.releases.record import FOLDER
from tests.releases.test_old_databases import RELEASES, assert_still_says


def opened(release):
    return pickle.loads((FOLDER / f"{release}.pickle").read_bytes())


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.pickle")))
def test_a_releases_pickle_gives_the_same_answers_and_paths(name):
    stored = json.loads(gzip.decompress((FOLDER / f"{name}.pickle.json.gz").read_bytes()))
    records, answers = map(list, zip(*stored, strict=True))
    model = opened(name)
    for generation in model, pickle.loads(pickle.dumps(model)):
        assert_still_says(answers, generation.explain(records), name)


@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_classifier_has_all_that_a_new_one_has(release):
    model = opened(release)
    assert model.with_leaves(2).n_leaves_ == 2 < model.n_leaves_
    assert 0.5 < model.frontier_[-1]["metrics"]["train"]["auc"] <= 1
    assert release in model.report()
    assert model.get_params().keys() == MCTreeClassifier().get_params().keys()


def test_the_first_releases_rule_is_unchanged():
    [explained] = opened("0.1.0").explain([{"age": 80, "ward": "east"}])
    assert (explained["label"], explained["rule"]) == (
        "critical",
        '(age >= 62.5 or missing) and (ward not in {"north", "west"} or missing)',
    )


def test_an_event_that_was_named_still_takes_a_threshold():
    [explained] = opened("0.2.0").with_threshold(0).explain([{"age": 20}])
    assert explained["label"] == "ill"
