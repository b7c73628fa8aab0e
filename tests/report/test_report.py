"""The report says what the API says, keeps users' text as text, and prints within its pages."""

from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from mctree.editing import own_tree
from mctree.evidence import cross_validation
from mctree.evidence.breakdown import Breakdown
from mctree.evidence.evaluation import evaluate
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.quality.description import describe_tree
from mctree.model.rows import Rows, relative_weights
from mctree.model.schema import Feature, Problem, Schema
from mctree.model.tree import Sums, Tree, TreeNode
from mctree.report import Provenance, report
from tests.evidence.loans import rows_of
from tests.model.trees import LOAN_TREE, LOANS, code, random_case, random_tree
from tests.support.outcomes import claims, houses
from tests.tables.samples import job

ABOUT = Provenance(job().model_dump(), "0.1.0")
MARKUP = '<img src=x onerror="alert(1)">{{ 7 * 7 }}</style></svg>&amp;'
A4_TEXT_WIDTH = 680  # in pixels, between the margins


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.rows, self._texts = set(), set(), [], []
        self._in_row = False
        self.feed(html)
        self.text = " ".join("".join(self._texts).split())
        self.rows = [[" ".join(cell.split()) for cell in row] for row in self.rows]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_row = True

    def handle_endtag(self, tag):
        self._in_row = self._in_row and tag != "tr"

    def handle_data(self, data):
        self._texts.append(data)
        if self._in_row:
            self.rows[-1][-1] += data

    def row(self, *start):
        return next(row for row in self.rows if row[: len(start)] == list(start))


def counted(tree, schema, rows):
    """The tree on these rows, with all that a report can be given."""
    problem = Problem(schema, rows.take(np.arange(100)), rows.take(np.arange(100, len(rows))))
    results = []
    for index in range(3):
        fold = cross_validation.fold_problem(problem, 3, 0, index)
        stump, whole = own_tree({}, fold, job()), own_tree(tree, fold, job())
        results.append(cross_validation.score_fold(problem, fold, [stump, whole], whole, stump))
    tree = own_tree(tree, problem, job())
    by = Breakdown(schema.features[0], problem.test.values[0], problem.test.unseen.get(0, ()))
    return tree, {
        "cross_validation": {
            "folds": 3,
            "repeats": 1,
            **cross_validation.summarise_folds(results, schema, 3),
        },
        "evaluation": evaluate(tree, schema, problem.test, by=by),
        "by": schema.features[0].name,
    }


def random_parts(seed):
    tree, schema, records = random_case(seed)
    rng = np.random.default_rng(seed)
    labels = [
        schema.outcome.labels[i] for i in rng.integers(schema.outcome.n_labels, size=len(records))
    ]
    rows = code(schema, records, labels)
    if seed % 3 == 2:
        rows = replace(rows, weights=relative_weights(rng.uniform(0, 3, len(rows))))
    tree, extras = counted(tree, schema, rows)
    return tree, schema, extras


def written(tree, schema, about=ABOUT, described=None, **extras):
    description = {**describe_tree(tree, schema), **(described or {})}
    return report(tree, schema, description, about, **extras)


def test_the_figures_are_those_of_the_description():
    document, description = Document(written(LOAN_TREE, LOANS)), describe_tree(LOAN_TREE, LOANS)
    train, test = (description["metrics"][rows] for rows in ("train", "test"))
    low, high = test["intervals"]["auc"]
    assert document.row("AUC")[1:] == [
        f"{train['auc']:.3f}",
        f"{test['auc']:.3f}",
        f"{low:.3f}–{high:.3f}",
    ]
    assert document.row("bad")[1:] == ["240 (30.0%)", "60 (30.0%)"]
    assert document.row("1", "age at most 42")[2:] == [
        "bad",
        "76.2%",
        "130 of 170 rows",
        "30 of 42 rows",
    ]
    assert document.row("6", "82.5%")[2:5] == ["60", "50", "83.3%"]
    assert document.row("bad", "44", "16")
    assert document.row("Offered but not used") == ["Offered but not used", "town"]
    for words in ("ROC curve", "Calibration", "Limits", "No cross-validation was run", "0.1.0"):
        assert words in document.text


def test_cross_validation_and_the_breakdown_appear_when_given():
    tree, schema, extras = random_parts(9)
    document = Document(written(tree, schema, evaluated_on="later.csv", **extras))
    folds, evaluation = extras["cross_validation"], extras["evaluation"]
    held_out = folds["recommended"]["metrics"]["accuracy"]["mean"]
    assert document.row("Accuracy", f"{held_out:.1%}")
    assert f"same label to {folds['stability']['agreement']:.1%} of rows" in document.text
    assert "not independent" in document.text
    assert document.row("Population stability index")[1].startswith(f"{evaluation['psi']:.3f}")
    for group in evaluation["groups"]:
        assert document.row(group["value"] or "missing", str(group["n"]))


def test_every_warning_and_an_edits_history_are_shown():
    about = replace(
        ABOUT, warnings=[{"code": "identifier", "message": "Of the job."}], note="Published."
    )
    edit = {"origin": "user", "parent_id": "tree_1", "threshold": 0, "note": "Rounded."}
    edit["warnings"] = [{"code": "b", "message": "Of the tree."}]
    text = Document(written(LOAN_TREE, LOANS, about, edit)).text
    for words in ("Of the job.", "Of the tree.", "Published.", "Rounded.", "tree_1", "at least 0"):
        assert words in text
    assert "confirm it on new data" in text


def test_no_rare_value_of_the_training_data_is_shown():
    age, job_held, debt, town = LOANS.features
    features = (
        replace(age, low=18.0, high=93.4817),
        replace(job_held, categories=(*job_held.categories, "astronaut"), common=(0, 1)),
        debt,
        replace(town, categories=("Rye", "Ambridge")),
    )
    stray = {"code": "stray_values", "message": "Column 'age' has 'ask Jo'.", "column": "age"}
    about = replace(ABOUT, warnings=[stray])
    text = Document(written(LOAN_TREE, replace(LOANS, features=features), about)).text
    assert [word for word in ("93.48", "astronaut", "Ambridge", "ask Jo") if word in text] == []
    assert "stray values" in text


@pytest.mark.parametrize(("floor", "words"), [(0.9, "under the 90.0%"), (0.7, "where 70.0%")])
def test_a_tree_with_a_floor_leads_with_its_held_out_recall(floor, words):
    schema = with_classes(
        replace(LOANS, objective="specificity"), positive_class=0, min_recall=floor
    )
    text = Document(written(LOAN_TREE, schema)).text
    assert f"On 200 test rows: Recall 73.3% (95% interval 61.0–82.9%), {words}" in text


def test_an_external_cohort_leads_too_and_has_its_own_tables():
    schema = with_classes(replace(LOANS, objective="specificity"), min_recall=0.7)
    evaluation = evaluate(LOAN_TREE, schema, rows_of({1: (21, 14), 4: (19, 126)}))
    document = Document(written(LOAN_TREE, schema, evaluation=evaluation, evaluated_on="b.csv"))
    lead = "On 180 rows of b.csv: Recall 52.5% (95% interval 37.5–67.1%), under the 70.0%"
    assert document.text.index(lead) < document.text.index("Warnings")
    assert document.row("bad", "21", "19") and document.row("1", "76.2%", "35", "21")
    assert document.rows[document.rows.index(document.row("Metric")) + 1][0] == "Recall"


def test_a_risk_report_leads_with_its_own_figures():
    document = Document(written(LOAN_TREE, replace(LOANS, objective="log_loss")))
    lead = document.text[: document.text.index("Warnings")]
    assert all(words in lead for words in ("AUC 0.8", "Brier score", "Calibration slope"))
    assert "F1" not in lead and "Accuracy" not in lead
    first = document.rows.index(document.row("Metric")) + 1
    assert [row[0] for row in document.rows[first : first + 2]] == ["AUC", "Brier score"]
    assert "Decision curve, on test rows" in document.text


def test_the_cost_of_doing_without_a_column_and_an_out_of_time_test_are_shown():
    item = {"without": MARKUP, "n_leaves": 4, "features": ["debt", "job"], "agreement": 0.81}
    items = [item | {"loss": 0.062, "test_loss": -0.004}]
    about = replace(
        ABOUT,
        options={**ABOUT.options, "order_column": "issued"},
        test_from="2024-03-01",
        alternatives={"metric": "f1_macro", "n_leaves": 7, "is_recommended": False, "items": items},
    )
    document = Document(written(LOAN_TREE, LOANS, about))
    assert document.row(MARKUP)[1:] == ["4", "6.2", "-0.4", "81.0%", "debt, job"]
    assert "recommended tree of 7 leaves, which is not this one" in document.text
    assert document.row("Test rows", "The latest by issued, from 2024-03-01 on")


def test_a_range_of_percentages_is_given_as_they_were_written():
    debt = replace(LOANS.features[2], unit=None, low=0.1, high=0.9, reading={"percent": True})
    schema = replace(LOANS, features=(*LOANS.features[:2], debt, LOANS.features[3]))
    assert "10% to 90%" in Document(written(LOAN_TREE, schema)).text


def test_weighted_figures_say_so():
    tree, schema, extras = random_parts(2)
    schema = replace(schema, weight_column="w")
    weighted = Document(written(tree, schema, evaluated_on="later.csv", **extras)).text
    for words in "test rows, weighted:", "held-out rows, weighted", "later.csv, weighted":
        assert words in weighted
    assert ", weighted" not in Document(written(LOAN_TREE, LOANS)).text


def test_a_breakdown_names_the_class_of_each_ratio_and_no_small_group():
    ages = [20] * 10 + [70] * 10 + [20] * 5 + [70] * 15 + [20] * 2
    rows = code(LOANS, [{"age": age, "job": "clerk"} for age in ages], ["bad"] * 42)
    towns = Feature("town", "categorical", categories=("Rye", "Hull", "Ambridge"))
    by = Breakdown(towns, np.repeat([0.0, 1.0, 2.0], [20, 20, 2]))
    document = Document(
        written(LOAN_TREE, LOANS, evaluation=evaluate(LOAN_TREE, LOANS, rows, by=by), by="town")
    )
    assert document.row("Group")[5:8:2] == ["Ratio, bad", "Ratio, good"]
    assert document.row("Rye")[5:8:2] == ["1.00", "0.67"]
    assert set(document.row("(1 other value)", "2")[2:]) == {"–"}
    assert "Ambridge" not in document.text


def test_options_are_listed_as_they_were_set():
    options = job(max_leaves=12, features={"age": {"monotone": "decreasing"}}).model_dump()
    rows = Document(written(LOAN_TREE, LOANS, replace(ABOUT, options=options))).rows
    assert ["max_leaves", "12"] in rows
    assert ["seed", "0"] in rows
    assert [row for row in rows if row[0].startswith("features")] == [
        ["features.age.monotone", "decreasing"]
    ]


def test_without_test_rows_it_says_that_the_figures_flatter():
    text = Document(written(Tree((TreeNode(0, Sums((5, 3))),)), LOANS)).text
    assert "No rows were held out" in text


def test_new_rows_without_outcomes_get_no_metrics():
    rows = code(LOANS, [{"age": age, "job": "clerk"} for age in range(20, 70)])
    by = Breakdown(LOANS.features[1], rows.values[1])
    extras = {"evaluation": evaluate(LOAN_TREE, LOANS, rows, by=by), "by": "job"}
    document = Document(written(LOAN_TREE, LOANS, evaluated_on="applicants.csv", **extras))
    assert "no outcomes" in document.text
    assert document.row("clerk", "50")[3].startswith("46.0%")


@pytest.mark.parametrize("seed", [0, 1, 2, 7, 11, 14, 20, 23])
def test_users_text_stays_text_and_nothing_is_loaded(seed):
    tree, schema, extras = random_parts(seed)
    features = tuple(replace(f, label=MARKUP, unit=MARKUP) for f in schema.features)
    schema = replace(schema, features=features, group_column=MARKUP, other_columns=(MARKUP,))
    texts = dict.fromkeys(("name", "job_id", "dataset_name", "dataset_sha256"), MARKUP)
    about = Provenance(
        {**ABOUT.options, "ignore": [MARKUP], MARKUP: MARKUP},
        MARKUP,
        note="a lone surrogate \ud800",
        dataset_overrides={"sheet": MARKUP},
        warnings=[{"code": "identifier", "message": MARKUP}],
        **texts,
    )
    html = written(tree, schema, about, {"note": MARKUP}, evaluated_on=MARKUP, **extras)
    document = Document(html.encode().decode())
    assert not document.tags & {"img", "script", "link", "a", "iframe"}
    assert not document.attributes & {"src", "href", "onerror"}
    assert "url(" not in html
    assert document.row("Dataset") == ["Dataset", MARKUP]
    assert document.row("Note on the tree") == ["Note on the tree", MARKUP]
    assert not {"nan", "nan%", "None", "inf"} & set(document.text.split())


def of_classes(n_classes):
    rng = np.random.default_rng(n_classes)
    names = tuple(f"a-long-name-of-a-class-{index}" for index in range(n_classes))
    schema = Schema("y", Classes(names), (Feature("a_column_" * 8, "numeric", low=0.0, high=1.0),))
    rows = Rows(rng.random((1, 30_000)), rng.integers(n_classes, size=30_000, dtype=np.int32))
    tree, extras = counted(random_tree(rng, schema, 40), schema, rows)
    return written(tree, schema, evaluated_on="later.csv", **extras)


@pytest.mark.slow
def test_nothing_is_wider_than_the_printed_page(browser):
    page = browser.new_page(viewport={"width": A4_TEXT_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    for n_classes in (2, 6, 19, 24, 100):
        page.set_content(of_classes(n_classes))
        assert page.evaluate("document.documentElement.scrollWidth") == A4_TEXT_WIDTH, n_classes


@pytest.mark.slow
def test_a_phone_scrolls_what_it_cannot_shrink(browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.set_content(of_classes(2))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    scales = page.locator("figure > svg").evaluate_all("all => all.map(s => s.getScreenCTM().a)")
    assert min(scales) > 0.75
    assert page.locator(".rule").first.bounding_box()["width"] > 200


@pytest.mark.parametrize("example", [houses(), claims()], ids=["number", "count"])
def test_a_report_of_numbers_or_counts_has_its_own_panels_and_no_word_of_classes(example):
    schema, tree = example.problem().schema, example.tree()
    schema = replace(schema, outcome=replace(schema.outcome, label=MARKUP, unit=MARKUP))
    test = example.problem().test
    described = describe_tree(tree, schema, test)
    evaluation = evaluate(tree, schema, test, by=Breakdown(schema.features[1], test.values[1]))
    document = Document(report(tree, schema, described, ABOUT, evaluation=evaluation, by="region"))
    for row in described["panels"][0]["rows"]:
        assert row["cells"] in document.rows
    assert "Predicted against observed" in document.text and document.row("east")
    assert not {"class", "probability", "nan"} & set(document.text.lower().split())
    assert not document.tags & {"img", "script"}
