import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from mctree import MCTreeClassifier
from tests.support.jobs import patients


def test_the_benchmark_prints_the_score_on_the_splits_test_rows_beside_quoted_ones(tmp_path):
    table, folder = pd.DataFrame(patients()), tmp_path / "sets"
    folder.mkdir()
    table.to_csv(folder / "patients.csv", index=False)
    (folder / "splits.json").write_text(json.dumps({"patients": [list(range(300, 400))]}))
    (tmp_path / "baselines.csv").write_text(
        "dataset,learner,f1_macro,accuracy,leaves\npatients,j48_tuned,12.5,20,7\n"
    )
    options = ["--learners", "c45", "cart_4", "--results", tmp_path / "kept"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "benchmarks.quality", folder, *options],
        cwd=Path(__file__).parents[2],
        text=True,
    )
    rows = [line.strip("| ").split(" | ") for line in printed.splitlines() if "|" in line]
    scores = {row[0]: row[1] for row in rows if len(row) > 1}

    labels = table.pop("outcome")
    predicted = MCTreeClassifier(method="c45").fit(table[:300], labels[:300]).predict(table[300:])
    expected = 100 * f1_score(labels[300:], predicted, average="macro")
    assert float(scores["`c45`"]) == pytest.approx(expected, abs=0.005)
    assert scores["J48, tuned (quoted)"] == "12.50"
