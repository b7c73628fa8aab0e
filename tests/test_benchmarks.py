"""The learning benchmarks print the figures that they say they do."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from mctree import MCTreeClassifier
from tests.support.jobs import patients

pytestmark = pytest.mark.slow


def printed_rows(benchmark, table, baselines, tmp_path, *options):
    """The last 100 rows of the table are the test rows."""
    (folder := tmp_path / "sets").mkdir()
    table.to_csv(folder / "patients.csv", index=False)
    (folder / "splits.json").write_text(json.dumps({"patients": [list(range(300, 400))]}))
    entry = {"name": "patients", "event": "critical", "monotone": {"age": 1}}
    (folder / "index.json").write_text(json.dumps([entry]))
    (tmp_path / "baselines.csv").write_text(baselines)
    command = [sys.executable, "-m", benchmark, folder, *options]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    rows = [line.split("|")[1:-1] for line in printed.splitlines() if "|" in line]
    return {row[0].strip(): [cell.strip() for cell in row[1:]] for row in reversed(rows)}


def test_quality_is_the_score_on_the_splits_test_rows_beside_quoted_ones(tmp_path):
    table = pd.DataFrame(patients())
    quoted = "dataset,learner,f1_macro,accuracy,leaves\npatients,j48_tuned,12.5,20,7\n"
    options = ["--learners", "c45", "cart_4", "--seeds", "1", "--results", tmp_path / "kept"]
    rows = printed_rows("benchmarks.quality", table, quoted, tmp_path, *options)

    labels = table.pop("outcome")
    predicted = MCTreeClassifier(method="c45").fit(table[:300], labels[:300]).predict(table[300:])
    expected = 100 * f1_score(labels[300:], predicted, average="macro")
    assert float(rows["`c45`"][0]) == pytest.approx(expected, abs=0.005)
    assert rows["J48, tuned (quoted)"][0] == "12.50"


def test_risk_is_the_auc_of_the_named_event_beside_quoted_ones(tmp_path):
    table = pd.DataFrame(patients()).replace({"outcome": {"ill": "well"}})
    quoted = "dataset,learner,auc\npatients,cart_risk_tuned,0.625\n"
    rows = printed_rows("benchmarks.risk", table, quoted, tmp_path, "--seeds", "1")

    labels = table.pop("outcome")
    model = MCTreeClassifier(objective="log_loss").fit(table[:300], labels[:300])
    expected = roc_auc_score(labels[300:] == "critical", model.predict_proba(table[300:])[:, 0])
    ours, _, cart, *_ = rows["`log_loss`: AUC"]
    assert (float(ours), cart) == (pytest.approx(expected, abs=5e-5), "0.6250")
    assert float(rows["Largest difference from a library's metric"][0]) < 1e-8
