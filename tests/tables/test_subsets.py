"""Any rows of a training file, saved alone in the same way, reach the leaves they did in it."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.model.routing import route
from mctree.tables import Binder, ReadOptions
from tests.tables.samples import LIMITS, as_file, job, problem, read, statistical
from tests.tables.savers import SAVERS, visits

N_ROWS = 60


def awkward():
    """Each added column would be read otherwise from some of its rows alone."""
    rng = np.random.default_rng(1)
    return visits(N_ROWS) | {
        "code": rng.choice(["007", "7", "12", "A1"], N_ROWS).tolist(),
        "seen": rng.choice(
            ["01/02/2024", "03/02/2024", "25/01/2024", "14/02/2024"], N_ROWS
        ).tolist(),
        "debt": rng.choice(["1.250", "2.500", "7,5", "12,25", "3,75"], N_ROWS).tolist(),
        "town": rng.choice(["A Coruña", "Logroño", "Lugo", "NA"], N_ROWS).tolist(),
        "trust": rng.choice([0.0, 0, 10, 10, 3, 7], N_ROWS).tolist(),
        "site": rng.choice([1.0, 1, 2, 2, 3], N_ROWS).tolist(),
        "stay": (rng.choice([2.0, 5, 26, 50], N_ROWS) * 3600).tolist(),
    }


def excel_csv(columns):
    return pd.DataFrame(columns).to_csv(index=False, sep=";", decimal=",").encode("cp1252")


def labelled(form, columns):
    labels = {"trust": {0: "not at all", 10: "completely"}, "site": {1: "north", 2: "south"}}
    spss = {"variable_measure": {"site": "nominal"}, "variable_format": {"stay": "TIME8"}}
    return statistical(form, columns, variable_value_labels=labels, **spss if form == "sav" else {})


WAYS = SAVERS | {
    "excel csv": excel_csv,
    "labelled sav": partial(labelled, "sav"),
    "labelled dta": partial(labelled, "dta"),
}


@pytest.mark.parametrize("form", WAYS)
def test_any_subset_of_the_training_rows_reaches_the_same_leaves(form):
    columns, rng = awkward(), np.random.default_rng(list(WAYS).index(form))
    built, collector = problem(read(WAYS[form](columns)))[0], Collector()
    learn(built, job(method="c45"), collector)
    tree, trained = collector.tree(collector.frontier()[-1]), built.train.values
    assert len(built.schema.features) == len(columns) - 1
    assert tree.tested_features
    # Rows that are alike in a column hide the most about it.
    alike = [np.flatnonzero(np.array(columns[n]) == v) for n, v in [("trust", 0), ("code", "7")]]
    gaps = np.arange(0, N_ROWS, 7)
    for rows in (*alike, gaps, *(rng.choice(N_ROWS, n, replace=False) for n in (1, 1, 2, 5))):
        content = WAYS[form]({name: [cells[r] for r in rows] for name, cells in columns.items()})
        bound = Binder(built.schema).file(as_file(content), ReadOptions(), LIMITS)
        np.testing.assert_array_equal(bound.rows.values, trained[:, rows])
        assert (route(tree, bound.rows.values) == route(tree, trained)[rows]).all()
