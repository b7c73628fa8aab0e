"""A disclosed tree answers as the whole one does, from a schema that names nobody."""

import json
import pickle

import numpy as np
import pytest

from mctree import MCTreeClassifier
from mctree.limits import Limits
from mctree.model.common import with_common_categories
from mctree.model.counting import count_rows
from mctree.model.disclosure import disclosed
from mctree.model.explain import record_warnings
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.ranges import rounded_range
from mctree.model.schema import Feature, Problem, Schema
from mctree.model.storage.schemas import schema_to_stored
from mctree.model.tree import SplitTest
from mctree.tables import Binder
from tests.model.trees import DAY, LOAN_TREE, LOANS, code, random_case, stump, with_features
from tests.support.markers import found_in, marked_table, named_by_tests
from tests.support.outcomes import houses

FIRST_JOB = SplitTest(1, "in", False, categories=frozenset([0]))


@pytest.mark.parametrize("seed", range(1, 24))
def test_disclosing_changes_no_answer_and_disclosing_again_changes_nothing(seed):
    tree, schema, records = random_case(seed, n_records=40)
    cut = disclosed(tree, schema)
    assert disclosed(*cut) == cut

    def answers(tree, schema):
        return [
            (p["label"], p["probabilities"], p["leaf_id"], p["explanation"]["rule"])
            for p in Predictor(tree, schema).predict(code(schema, records))
        ]

    assert answers(*cut) == answers(tree, schema)


def test_the_target_of_a_lone_test_row_is_rounded():
    example = houses()
    problem, train = example.problem(), example.tree()
    tree = count_rows(train, problem.train, None, problem.test.take([0]), example.outcome)
    own = repr(problem.test.target[0].item())
    assert own in repr(tree)
    assert own not in repr(disclosed(tree, problem.schema))


def test_an_untested_column_keeps_none_of_its_200_000_values():
    towns = tuple(f"town {n}" for n in range(200_000))
    schema = with_features(LOANS, town={"categories": towns, "common": (0, 1)})
    cut = disclosed(LOAN_TREE, schema)[1]
    assert cut.features[3] == Feature("town", "categorical")
    assert len(json.dumps(schema_to_stored(cut))) < 3000


@pytest.mark.parametrize(
    ("kind", "exact", "rounded"),
    [
        ("numeric", (18_250, 1_234_567.89), (10_000, 2_000_000)),
        ("numeric", (1993, 2024), (1990, 2030)),
        ("numeric", (-0.037, 0.95), (-0.04, 1)),
        ("numeric", (83_412.17, 83_412.17), (80_000, 90_000)),
        ("date", (40.0 * DAY, 400.0 * DAY), (0, 730 * DAY)),
        ("date", (40.0 * DAY, 45.5 * DAY), (31 * DAY, 59 * DAY)),
    ],
)
def test_a_range_is_rounded_outward(kind, exact, rounded):
    assert rounded_range(Feature("x", kind, low=exact[0], high=exact[1])) == rounded


def test_a_category_is_common_once_ten_people_have_it():
    jobs = ["manager"] * 30 + ["clerk"] * 10 + ["driver"] * 9 + [None] * 20
    records = [{"job": job} for job in jobs]
    for groups, common in (None, (0, 1)), ([0] * 22 + list(range(1, 48)), (1,)):
        problem = with_common_categories(Problem(LOANS, code(LOANS, records, groups=groups)))
        assert problem.schema.features[1].common == common


@pytest.mark.parametrize(
    ("n_others", "had_gaps", "kept"), [(20, False, 2), (19, False, 1), (90, True, 1)]
)
def test_an_older_schema_shows_what_the_counts_prove_to_be_common(n_others, had_gaps, kept):
    schema = with_features(LOANS, job={"had_gaps": had_gaps})
    cut = disclosed(stump((90, 10), (0, n_others), FIRST_JOB), schema)[1]
    assert cut.features[1].categories == ("manager", "clerk")[:kept]


def test_an_older_schema_loses_its_stray_words_and_still_reads_them_as_gaps():
    schema = with_features(LOANS, age={"reading": {"gap_words": ["-999", "ask ms okoro"]}})
    tree, cut = disclosed(LOAN_TREE, schema)
    assert cut.features[0].reading == {"gap_words": ["-999"]}
    rows = Binder(cut, tree).records([{"age": "Ask Ms Okoro"}, {"age": -999}], Limits()).rows
    assert np.isnan(rows.values[0]).all()


def test_a_counterfactual_names_no_rare_category():
    tree, schema = disclosed(stump((90, 10), (0, 9), FIRST_JOB), LOANS)
    rows = code(schema, [{"job": "manager"}])
    [answer] = Predictor(tree, schema).predict(rows, counterfactuals=True)
    [way] = answer["explanation"]["counterfactuals"]
    assert way["changes"] == [{"feature": "job", "from": "manager", "to": None}]
    assert way["text"] == 'If job were not "manager", the prediction would be good.'


def test_a_batch_gets_a_bounded_number_of_suggestions(monkeypatch):
    compared = []
    monkeypatch.setattr(record_warnings, "suggest", lambda _, known: compared.extend(known) or "")
    categories = tuple(f"value {n}" for n in range(300))
    features = tuple(Feature(f"c{n}", "categorical", categories) for n in range(100))
    schema = Schema("risk", Classes(("bad", "good")), features)
    rows = code(schema, [{f.name: f"new {row}" for f in features} for row in range(50)])
    answers = Predictor(stump((9, 1), (1, 9), FIRST_JOB), schema).predict(rows)
    assert [[w["column"] for w in answer["warnings"]] for answer in answers] == [["c1"]] * 50
    assert len(compared) == 20 * 200


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(2))
def test_a_pickle_holds_no_rare_value_unless_a_test_names_it(seed):
    table = marked_table(seed, with_groups=False)
    y = [record.pop("outcome") for record in table.records]
    model = MCTreeClassifier(method="greedy", max_leaves=8).fit(table.records, y)
    sizes = (model.with_leaves(tree["n_leaves"], largest=True) for tree in model.frontier_)
    named = [named_by_tests(json.loads(sized.export("json"))["root"]) for sized in sizes]
    state = repr(model.__getstate__())
    assert found_in(state, set(table.markers).difference(*named)) == []
    opened = pickle.loads(pickle.dumps(model))
    assert np.array_equal(opened.apply(table.records), model.apply(table.records))
    assert opened.explain(table.probes) == model.explain(table.probes)
