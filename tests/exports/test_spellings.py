"""Training records the raw values that it merged, so that exports read its file as it did."""

import sqlite3
from contextlib import closing
from itertools import product

import pytest

from mctree.editing import own_tree
from mctree.model.export import export
from mctree.model.export.values import gap_values
from mctree.model.routing import route
from mctree.model.schema import Feature
from mctree.tables.training.spellings import MAX_SPELLINGS
from tests.editing.drafts import split
from tests.tables.samples import job, problem, read, with_labels


def features(rows, read_options=None, **options):
    table = read(with_labels(rows), **(read_options or {}))
    return problem(table, **options)[0].schema.features


def test_each_other_spelling_names_its_category_or_a_gap():
    [job_title] = features(["clerk"] * 9 + ["driver"] * 8 + ["Clerk", " clerk ", "DRIVER", "?", ""])
    assert job_title.categories == ("clerk", "driver")
    assert job_title.spellings == {"Clerk": 0, " clerk ": 0, "DRIVER": 1, "?": None, "": None}


def test_spellings_follow_the_order_of_levels():
    levels = {"x": {"levels": ["mild", "severe"]}}
    [pain] = features(["severe"] * 9 + ["mild"] * 8 + ["Mild"], features=levels)
    assert pain.spellings == {"Mild": 0}


def test_a_number_that_means_a_gap_is_recorded():
    [age] = features([*range(20, 40), -999], {"missing_values": ["-999"]})
    assert age.spellings == {"-999.0": None}


def test_only_the_commonest_spellings_are_kept():
    padded = [f"{' ' * before}a{' ' * after}" for before in range(1, 36) for after in range(36)]
    [feature] = features(["a", "b"] * 50 + padded + ["B", "B"])
    assert len(feature.spellings) == MAX_SPELLINGS
    assert feature.spellings["B"] == 1


def test_exports_route_the_raw_training_file_as_the_service_does():
    titles = ["clerk", "clerk", "Clerk", " clerk ", "nurse", "nurse", "NURSE", "?", "", "cook"]
    rows = list(product(titles, [-999, 20, 30.5, 50]))
    lines = (f'"{title}",{age},{"ab"[i % 2]}\n' for i, (title, age) in enumerate(rows))
    trained, _ = problem(read("job,age,y\n" + "".join(lines), missing_values=["-999"]))

    by_age = split(
        "age", "<", no=split("age", "missing", missing="yes"), threshold=25, missing="no"
    )
    others = split("job", "in", no=by_age, values=["nurse"], missing="yes")
    top = split("job", "in", by_age, others, values=["clerk"], missing="no")
    tree = own_tree(top, trained, job())
    served = route(tree, trained.train.values).tolist()
    assert len(set(served)) == tree.n_leaves

    module = {}
    exec(export(tree, trained.schema, "python").content, module)
    assert [module["leaf_id"]({"job": title, "age": age}) for title, age in rows] == served
    query = export(tree, trained.schema, "sql", output="leaf_id").content
    query = f"SELECT {query} FROM (SELECT ? AS job, ? AS age)"
    with closing(sqlite3.connect(":memory:")) as connection:
        assert [connection.execute(query, row).fetchone()[0] for row in rows] == served


@pytest.mark.parametrize(
    ("kind", "categories", "spelled", "listed"),
    [
        ("numeric", (), ["-999.0", "1e+30"], [-999, 1e30]),
        ("categorical", ("a", "b"), ["?", "9"], ["?", "9"]),
        ("categorical", (1, 2), ["", "9", "9.5"], [9]),
        ("categorical", (True, False), ["", "9"], []),
    ],
)
def test_exports_list_the_gaps_that_a_column_of_that_type_can_hold(
    kind, categories, spelled, listed
):
    assert gap_values(Feature("x", kind, categories, spellings=dict.fromkeys(spelled))) == listed
