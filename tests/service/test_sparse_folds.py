"""Cross-validating a job with so few events that some folds have none."""

import pytest

from tests.support.calls import get, post
from tests.support.jobs import train, upload
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow

QUICK = {"iterations": 10, "teacher": "off", "max_leaves": 3, "test_fraction": 0}
JOBS = {
    "class": {"target": "y", "positive_class": 1},
    "risk": {"target": "y", "positive_class": 1, "objective": "log_loss"},
    "recall": {"target": "y", "positive_class": 1, "min_recall": 0.9},
    "count": {"target": "y", "outcome": "count"},
    "time": {"target": "months", "event_column": "y", "event_value": 1},
}


def folded(api, kind, n_events):
    records = [
        {"x": row * 7 % 60 + 0.5, "y": int(row < n_events)}
        | ({"months": 1 + row * 11 % 23} if kind == "time" else {})
        for row in range(60)
    ]
    job = train(api, upload(api, records), **JOBS[kind], **QUICK)
    path = f"/jobs/{job['id']}/cross-validation"
    post(api, path, 202, folds=3)
    wait_for(lambda: get(api, path)["finished_at"], "the folds", 600, pause_s=0.1)
    api.client.get(f"/trees/{job['recommended_tree_id']}/report").raise_for_status()
    return job, get(api, path)


@pytest.mark.parametrize("kind", JOBS)
def test_a_fold_that_holds_out_no_event_leaves_the_others_figures(service, kind):
    job, found = folded(service, kind, n_events=2)
    assert found["status"] == "succeeded", found["error"]
    figures = found["recommended"]["metrics"]
    assert figures[job["metric"]] is not None
    assert all(f["low"] <= f["mean"] <= f["high"] for f in figures.values() if f)


def test_a_class_that_a_fold_never_saw_is_missed(service):
    _, found = folded(service, "class", n_events=1)
    assert found["recommended"]["metrics"]["recall"]["mean"] == 0


@pytest.mark.parametrize("kind", ["recall", "count", "time"])
def test_a_fold_that_would_learn_from_no_event_says_so(service, kind):
    _, found = folded(service, kind, n_events=1)
    assert found["status"] == "failed", found
    assert "too few other cases to cross-validate" in found["error"]
