"""Every outcome's log, from a decision to a tree that was retrained on it."""

from typing import get_args

import pytest

from mctree.model.outcomes.base import OutcomeKind
from tests.outcomes.test_routes import QUICK, api  # noqa: F401
from tests.support.calls import get, post, predict, publish, unused_name
from tests.support.jobs import as_csv, train, upload
from tests.support.logs import as_cases, start_log
from tests.support.outcomes import EXAMPLES

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", get_args(OutcomeKind))
def test_a_log_with_its_outcomes_monitors_challenges_and_retrains(api, kind):  # noqa: F811
    example, name = EXAMPLES[kind](), unused_name()
    job = train(api, upload(api, example.records), **example.options, **QUICK)
    publish(api, name, tree_id=job["recommended_tree_id"])
    start_log(api, name)
    path, later = f"/models/{name}", EXAMPLES[kind](300, seed=1).records
    late = [example.target, *filter(None, [example.options.get("event_column")])]
    cases = as_cases(later, *late)

    answers = predict(api, path, cases, counterfactuals=True)["predictions"]
    outcomes = [{k: record[k] for k in ("case", *late)} for record in as_cases(later)]
    sent = api.client.post(f"{path}/outcomes", files={"file": as_csv(outcomes)}).json()
    assert (sent["n_matched"], sent["n_unmatched"]) == (300, 0)
    [decision] = get(api, f"{path}/decisions", case_id="c7")["items"]
    assert (decision["record"], decision["prediction"]) == (cases[7], answers[7])
    assert {k: str(v) for k, v in decision["outcome"].items()} == {
        k: str(later[7][k]) for k in late
    }

    log = post(api, "/datasets", 201, model=name)["id"]
    watched = post(api, f"{path}/evaluate", dataset_id=log, by="decided_at")
    uploaded = post(api, f"{path}/evaluate", dataset_id=upload(api, later))
    assert watched["metrics"] == uploaded["metrics"]
    assert api.client.get(f"{path}/versions/1/report", params={"dataset_id": log}).is_success

    retrained = api.finished(post(api, "/jobs", 202, like=job["id"], dataset_id=log)["id"])
    challenger = retrained["recommended_tree_id"]
    predict(api, path, as_cases(later[:5], *late))  # those cases again, and the log has grown
    grown = post(api, "/datasets", 201, model=name)["id"]
    compared = post(api, f"{path}/evaluate", dataset_id=log, against=challenger)
    assert compared["n_left_out"] == 300 - retrained["split"]["n_test"]
    again = post(api, f"{path}/evaluate", dataset_id=grown, against=challenger)
    assert again["metrics"] == compared["metrics"]

    publish(api, name, tree_id=challenger)
    inputs = get(api, f"{api.url}/v2{path}")["inputs"]
    exposure = example.options.get("exposure_column")
    assert {one["name"] for one in inputs} == {*example.features, "case", exposure} - {None}
    [answer] = predict(api, path, cases[:1], strict=True)["predictions"]
    assert get(api, f"/decisions/{answer['decision_id']}")["version"] == 2
