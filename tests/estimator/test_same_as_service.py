import pandas as pd
import pytest

from mctree import MCTreeClassifier
from tests.support.jobs import as_csv, patients, train

pytestmark = pytest.mark.slow

RECORDS = patients(300)
COSTS = [{"actual": "critical", "predicted": "well", "cost": 9}]


@pytest.mark.parametrize(
    "options",
    [
        {"iterations": 200, "test_fraction": 0},
        {"iterations": 200, "teacher": "off", "error_costs": COSTS, "test_fraction": 0.3},
        {"method": "uct", "iterations": 2000, "test_fraction": 0.2},
        {"method": "greedy", "test_fraction": 0, "features": {"age": {"unit": "years"}}},
        {"method": "c45", "test_fraction": 0, "ignore": ["pulse"]},
        {
            "min_recall": 0.9,
            "positive_class": "critical",
            "weight_column": "pulse",
            "test_fraction": 0,
        },
        {"iterations": 100, "order_column": "pulse", "min_leaf_share": 0.15, "test_fraction": 0.2},
    ],
    ids=["frontier", "costs", "uct", "greedy", "c45", "risk", "lender"],
)
def test_a_frame_gives_the_trees_that_the_service_learns_from_its_csv(service, options):
    dataset = service.client.post("/datasets", files={"file": ("p.csv", as_csv(RECORDS))}).json()
    job = train(service, dataset["id"], seed=3, **options)
    features = pd.DataFrame(RECORDS)
    labels = features.pop("outcome")
    model = MCTreeClassifier(random_state=3, **options).fit(features, labels)

    address = f"/trees/{job['recommended_tree_id']}"
    served, described = service.client.get(address).json(), model.describe()
    for part in ("tree", "rules", "classes"):
        assert described[part] == served[part]

    frontier = service.client.get(f"/jobs/{job['id']}/frontier").json()["items"]
    for name in ("n_leaves", "depth", "features", "score", "size_bits"):
        assert [tree[name] for tree in model.frontier_] == [tree[name] for tree in frontier]

    predictions = service.client.post(f"{address}/predict", json={"records": RECORDS}).json()
    assert [p["explanation"]["text"] for p in predictions["predictions"]] == [
        explained["text"] for explained in model.explain(features)
    ]
