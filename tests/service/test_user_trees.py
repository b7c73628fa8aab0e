import random

import pytest

from tests.support.calls import every_item, get, post, predict, publish, refused, unused_name
from tests.support.jobs import patients, train, upload

CASES = [*patients(60, seed=3), {"ward": "annex"}, {"age": None, "dose": None}]
STUMP = {"test": {"feature": "age", "op": "<", "threshold": 50}, "yes": {}, "no": {}}
OF_THE_SEARCH = {"id", "origin", "score", "size_bits", "error_bound", "search", "warnings"}


def save(api, job, **body):
    return post(api, f"/jobs/{job['id']}/trees", 201, **body)


def count(api, job, **body):
    return post(api, f"/jobs/{job['id']}/trees/count", **body)


def random_options(rng):
    method = rng.choice(["frontier", "frontier", "uct", "greedy", "c45"])
    options = {"method": method, "seed": rng.randrange(100), "max_leaves": rng.randint(4, 12)}
    options |= rng.choice([{}, {"test_fraction": 0}, {"group_column": "patient"}])
    if method == "frontier":
        options |= {"iterations": 30, "teacher": "off"}
        options |= rng.choice([{"objective": "log_loss"}, {"weight_column": "weight"}])
    return options | ({"iterations": 60} if method == "uct" else {})


@pytest.fixture(scope="module")
def visits_id(api):
    """Synthetic rows with dates, groups and weights as well."""
    more = (
        {
            "patient": f"p{i // 2}",
            "weight": 1 + i % 3 / 7,
            "seen": f"2024-{1 + r['age'] // 8:02}-15",
        }
        for i, r in enumerate(patients())
    )
    return upload(api, [r | extra for r, extra in zip(patients(), more, strict=True)])


@pytest.mark.parametrize("seed", range(8))
def test_any_trees_export_posted_back_is_the_same_tree(api, visits_id, seed):
    rng = random.Random(seed)
    job = train(api, visits_id, **random_options(rng))
    listed = [tree["id"] for tree in every_item(api, f"/jobs/{job['id']}/trees")]
    for tree_id in [job["baseline_tree_id"], listed[0], rng.choice(listed)]:
        original = get(api, f"/trees/{tree_id}")
        copy = save(api, job, tree=get(api, f"/trees/{tree_id}/export", format="json"))
        assert copy.keys() == original.keys()
        for field in original.keys() - OF_THE_SEARCH:
            assert copy[field] == original[field], field
        answers = [predict(api, f"/trees/{i}", CASES)["predictions"] for i in (tree_id, copy["id"])]
        assert answers[0] == answers[1]


def test_a_draft_is_counted_and_only_a_saved_tree_is_kept(api, dataset_id):
    job = train(api, dataset_id, method="c45", test_fraction=0)
    path, parent_id = f"/jobs/{job['id']}/trees", job["recommended_tree_id"]
    body = {"tree": STUMP, "parent_id": parent_id, "note": "policy \0 <b>"}
    draft = count(api, job, **body)
    young = [r["outcome"] for r in patients() if r["age"] < 50]
    assert draft["tree"]["root"]["yes"]["counts"] == {c: young.count(c) for c in job["classes"]}
    assert (draft["id"], get(api, path, origin="user")["total"]) == (None, 0)
    saved = save(api, job, **body)
    assert saved == draft | {"id": saved["id"]} == get(api, f"/trees/{saved['id']}")
    assert (saved["origin"], saved["score"], saved["parent_id"]) == ("user", None, parent_id)
    assert saved["note"] == body["note"]
    assert [tree["id"] for tree in every_item(api, path, origin="user")] == [saved["id"]]
    assert {tree["origin"] for tree in every_item(api, path)} == {"search"}
    assert get(api, f"/jobs/{job['id']}")["n_candidates"] == job["n_candidates"]

    name = unused_name()
    version = publish(api, name, tree_id=saved["id"])
    answers = predict(api, f"/trees/{saved['id']}", CASES)["predictions"]
    api.client.delete(f"/jobs/{job['id']}").raise_for_status()
    refused(api.client.get(f"/trees/{saved['id']}"), 404)
    assert predict(api, f"/models/{name}", CASES)["predictions"] == answers
    for shown in (version, get(api, f"/models/{name}/versions/1")):
        assert (shown["parent_id"], shown["note"]) == (parent_id, body["note"])


def test_users_trees_are_paged_filtered_and_deleted(api, dataset_id):
    job = train(api, dataset_id, method="c45", max_leaves=5)
    path, parent_id = f"/jobs/{job['id']}/trees", job["recommended_tree_id"]
    bodies = [{"tree": {}}, {"tree": STUMP}, {"parent_id": parent_id}]
    leaf, stump, copy = (save(api, job, **body)["id"] for body in bodies)

    def listed(**filters):
        return [tree["id"] for tree in every_item(api, path, limit=1, origin="user", **filters)]

    assert listed() == [copy, stump, leaf]
    assert listed(max_leaves=2) == [stump, leaf]
    assert listed(exclude_features="age") == [leaf]
    assert listed(parent_id=parent_id) == [copy]
    assert listed(min_recall=["ill:0.1", "well:0.1"]) == [copy, stump]
    predict(api, f"/trees/{stump}", CASES)
    assert api.client.delete(f"/trees/{stump}").status_code == 204
    refused(api.client.post(f"/trees/{stump}/predict", json={"records": CASES}), 404)
    refused(api.client.delete(f"/trees/{parent_id}"), 409, "your own")
    assert listed() == [copy, leaf]


def test_a_users_tree_is_not_found_under_another_job(api, job, risk_job):
    ours, theirs = (each["id"].removeprefix("job_") for each in (job, risk_job))
    tree_id = save(api, job, tree=STUMP)["id"]
    for method in ("GET", "DELETE"):
        refused(api.client.request(method, f"/trees/{tree_id.replace(ours, theirs)}"), 404)
    assert get(api, f"/trees/{tree_id}")["job_id"] == job["id"]


def test_a_cut_off_labels_exactly_the_leaves_at_or_above_it(api, risk_job):
    parent = get(api, f"/trees/{risk_job['recommended_tree_id']}")
    cut = parent["risk_table"][1]["probability"]
    tree = save(api, risk_job, parent_id=parent["id"], threshold=cut)
    flagged = {rule["leaf_id"] for rule in tree["rules"] if rule["label"] == "ill"}
    assert flagged == {r["leaf_id"] for r in parent["risk_table"] if r["probability"] >= cut}
    assert tree["threshold"] == cut


@pytest.mark.parametrize("event", ["ill", "well"])
def test_an_event_named_beside_a_cut_off_stays_with_the_tree(api, event):
    records = [r | {"outcome": "ill" if r["age"] > 60 else "well"} for r in patients()]
    job = train(api, upload(api, records), method="c45")
    saved = save(api, job, tree=STUMP, threshold=0, positive_class=event)
    child = save(api, job, parent_id=saved["id"], threshold=0)
    for tree in get(api, f"/trees/{saved['id']}"), child:
        assert {rule["label"] for rule in tree["rules"]} == {event}
        assert tree["positive_class"] == event


def test_a_tree_is_told_which_of_the_jobs_constraints_it_breaks(api, dataset_id):
    job = train(api, dataset_id, method="c45", max_depth=1)
    deep = STUMP | {"yes": STUMP}
    codes = {warning["code"] for warning in count(api, job, tree=deep)["warnings"]}
    assert {"breaks_max_depth", "empty_leaf"} <= codes


@pytest.mark.parametrize(
    ("body", "field", "named"),
    [
        ({}, "tree", "parent_id"),
        ({"parent_id": "tree_1"}, "parent_id", "tree_1"),
        ({"tree": STUMP, "threshold": 0.5}, "positive_class", "threshold"),
        ({"tree": STUMP | {"no": STUMP | {"test": {"feature": "agee"}}}}, "tree.no", "'age'"),
    ],
)
def test_a_faulty_tree_is_refused_with_its_place(api, job, body, field, named):
    problem = refused(api.client.post(f"/jobs/{job['id']}/trees", json=body), 422, named)
    assert problem["errors"][0]["field"] == field


def test_the_editor_is_offered_every_feature(api, job):
    features = {f["name"]: f for f in get(api, f"/jobs/{job['id']}/features")["items"]}
    assert features.keys() == {"age", "dose", "ward", "pulse", "smoker"}
    assert sorted(features["smoker"]["categories"]) == ["no", "yes"]


def leaves(node):
    """Each one's label, and the label that was fixed."""
    if "test" in node:
        return leaves(node["yes"]) + leaves(node["no"])
    return [(node["label"], node.get("fixed_label"))]


def test_only_the_labels_that_an_author_gave_are_marked_as_fixed(api, risk_job):
    plain = save(api, risk_job, tree=STUMP)
    assert leaves(plain["tree"]["root"]) == [("well", None), ("ill", None)]
    for copied in {"parent_id": plain["id"]}, {"tree": plain["tree"]}:
        assert count(api, risk_job, **copied)["tree"] == plain["tree"]
    plain["tree"]["root"]["no"]["label"] = "well"
    overridden = count(api, risk_job, tree=plain["tree"])
    assert leaves(overridden["tree"]["root"]) == [("well", None), ("well", "well")]
    fixed = save(api, risk_job, tree=STUMP | {"yes": {"label": "well"}})
    for shown in get(api, f"/trees/{fixed['id']}"), count(api, risk_job, parent_id=fixed["id"]):
        assert leaves(shown["tree"]["root"]) == [("well", "well"), ("ill", None)]


def test_a_fixed_label_is_kept_beneath_a_cut_off(api, risk_job):
    fixed = save(api, risk_job, tree=STUMP | {"yes": {"label": "ill"}})
    cut = save(api, risk_job, parent_id=fixed["id"], threshold=0.99)
    assert leaves(get(api, f"/trees/{cut['id']}")["tree"]["root"]) == [
        ("well", "ill"),
        ("well", None),
    ]


def test_a_leafs_listed_probability_as_the_cut_off_approves_its_share_below(api, risk_job):
    parent = get(api, f"/trees/{risk_job['recommended_tree_id']}")
    for row in parent["risk_table"]:
        cut = count(api, risk_job, parent_id=parent["id"], threshold=row["probability"])
        approved = sum(rule["n"] for rule in cut["rules"] if rule["label"] == "well")
        assert approved / risk_job["split"]["n_train"] == pytest.approx(row["train"]["share_below"])
