import pytest
from sklearn import metrics

from tests.support.calls import every_item, get, predict
from tests.support.jobs import patients, train, upload


@pytest.fixture(scope="module")
def candidates(api, job):
    return every_item(api, f"/jobs/{job['id']}/trees")


def test_candidates_come_best_first_whatever_the_page_size(api, uct_job):
    path = f"/jobs/{uct_job['id']}/trees"
    listed = every_item(api, path)
    assert len({tree["id"] for tree in listed}) == uct_job["n_candidates"]
    assert listed == sorted(listed, key=lambda tree: (-tree["score"], tree["n_leaves"]))
    assert every_item(api, path, limit=97) == listed


@pytest.mark.parametrize(
    ("filters", "passes"),
    [
        ({"leaves": [3, 5]}, lambda t: t["n_leaves"] in (3, 5)),
        ({"min_leaves": 4, "max_leaves": 9}, lambda t: 4 <= t["n_leaves"] <= 9),
        ({"max_depth": 3}, lambda t: t["depth"] <= 3),
        (
            {"exclude_features": ["dose", "smoker"]},
            lambda t: not {"dose", "smoker"} & {*t["features"]},
        ),
        ({"max_feature_cost": 5}, lambda t: t["max_feature_cost"] <= 5),
    ],
)
def test_filters_keep_exactly_what_they_say(api, job, candidates, filters, passes):
    expected = [tree for tree in candidates if passes(tree)]
    assert 0 < len(expected) < len(candidates)
    assert every_item(api, f"/jobs/{job['id']}/trees", **filters) == expected
    assert get(api, f"/jobs/{job['id']}/trees", limit=1, **filters)["total"] == len(expected)
    best = {tree["n_leaves"]: tree for tree in reversed(expected)}
    frontier = get(api, f"/jobs/{job['id']}/frontier", **filters)["items"]
    assert frontier == [best[size] for size in sorted(best)]


@pytest.mark.parametrize(("method", "basis"), [("frontier", "train"), ("uct", "validation")])
def test_min_recall_is_judged_on_the_rows_that_basis_names(api, dataset_id, method, basis):
    job = train(api, dataset_id, method=method, iterations=40, max_leaves=8)
    path = f"/jobs/{job['id']}/trees"
    recall = {
        tree["id"]: get(api, f"/trees/{tree['id']}")["metrics"][basis]["per_class"]["ill"]["recall"]
        for tree in every_item(api, path)
    }
    floor = sorted(set(recall.values()))[1]
    found = get(api, path, min_recall=f"ill:{floor!r}", limit=1000)
    assert found["basis"] == basis
    assert {tree["id"] for tree in found["items"]} == {i for i, r in recall.items() if r >= floor}


def test_the_whole_uct_search_tree_can_be_walked(api, uct_job):
    path = f"/jobs/{uct_job['id']}/trees"
    trees = {tree["id"]: tree for tree in every_item(api, path)}
    (root,) = (tree for tree in trees.values() if tree["search"]["parent_id"] is None)
    children = every_item(api, path, parent_id=root["id"])
    assert children == [t for t in trees.values() if t["search"]["parent_id"] == root["id"]]
    assert {child["n_leaves"] for child in children} == {2}
    for tree in trees.values():
        if parent := trees.get(tree["search"]["parent_id"]):
            assert tree["n_leaves"] == parent["n_leaves"] + 1
            assert 1 <= tree["search"]["visits"] <= parent["search"]["visits"]
    assert {tree["search"]["pruned"] for tree in trees.values()} == {True, False}


@pytest.mark.parametrize("method", ["frontier", "uct", "greedy", "c45"])
@pytest.mark.parametrize(("seed", "step"), [(1, 10), pytest.param(2, 3, marks=pytest.mark.slow)])
def test_stored_metrics_equal_those_of_served_predictions(api, method, seed, step):
    rows = {"train": patients(300, seed), "test": patients(200, seed + 100)}
    rows["test"][0]["ward"] = "annex"
    test_id = upload(api, rows["test"])
    budget = {"iterations": 200} if method in ("frontier", "uct") else {}
    job = train(api, upload(api, rows["train"]), method=method, test_dataset_id=test_id, **budget)
    if method == "uct":
        del rows["train"]  # its `train` figures cover only the induction rows
    for tree in get(api, f"/jobs/{job['id']}/frontier")["items"][::step]:
        path = f"/trees/{tree['id']}"
        detail = get(api, path)
        for part, records in rows.items():
            served = predict(api, path, records, explain=False)["predictions"]
            labels = [r["outcome"] for r in records], [p["label"] for p in served]
            rates = [list(p["probabilities"].values()) for p in served]
            expected = {
                "accuracy": metrics.accuracy_score(*labels),
                "f1_macro": metrics.f1_score(*labels, average="macro"),
                "balanced_accuracy": metrics.balanced_accuracy_score(*labels),
                "log_loss": metrics.log_loss(labels[0], rates),
                "auc": metrics.roc_auc_score(labels[0], rates, multi_class="ovr"),
            }
            for shown in (tree, detail):
                figures = {name: shown["metrics"][part][name] for name in expected}
                assert figures == pytest.approx(expected)
        evaluation = api.client.post(f"{path}/evaluate", json={"dataset_id": test_id}).json()
        assert evaluation["metrics"] == detail["metrics"]["test"]


@pytest.mark.parametrize(
    ("format", "media_type", "content"),
    [
        ("text", "text/plain", "age"),
        ("json", "application/json", '"root"'),
        ("sql", "application/sql", "CASE"),
        ("python", "text/x-python", "def predict(record"),
        ("dot", "text/vnd.graphviz", "digraph"),
        ("svg", "image/svg+xml", "<svg"),
        ("pmml", "application/xml", "TreeModel"),
        ("onnx", "application/octet-stream", "leaf_id"),
        ("sql&dialect=mysql&output=probability&class=ill", "application/sql", "`age`"),
    ],
)
def test_exports_are_served_with_their_types(api, job, format, media_type, content):
    reply = api.client.get(f"/trees/{job['recommended_tree_id']}/export?format={format}")
    assert reply.headers["Content-Type"].startswith(media_type)
    assert content in reply.text
    assert {"default-src 'none'", "sandbox"} <= {
        *reply.headers["Content-Security-Policy"].split("; ")
    }
