"""Mean test cost a row when missing one class is dearer than other mistakes, which cost 1."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.learning import markdown
from benchmarks.learning.datasets import load_folder
from benchmarks.learning.peers import cart_of_size
from mctree import MCTreeClassifier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dataset", default="german_credit")
    parser.add_argument("--actual", default="bad", help="the class that is dear to miss")
    parser.add_argument("--cost", type=float, default=5)
    arguments = parser.parse_args()

    runs = []
    [dataset] = load_folder(arguments.folder, [arguments.dataset])
    for train, test in dataset.splits():
        dear = {str(label): label for label in train.labels.tolist()}[arguments.actual]
        costs = {label: arguments.cost if label == dear else 1.0 for label in set(train.labels)}
        error_costs = [
            {"actual": dear, "predicted": label, "cost": arguments.cost}
            for label in sorted(set(costs) - {dear})
        ]
        ours = MCTreeClassifier(error_costs=error_costs).fit(*train)
        cart = cart_of_size(train, leaves=8, weights=costs)
        for name, predicted, leaves in (
            ("`frontier` with `error_costs`", ours.predict(test.features), ours.n_leaves_),
            ("CART, classes weighted by cost", cart.predict(test.features), cart.leaves),
            (f"Always {dear}", np.full(len(test.labels), dear), 1),
        ):
            cost = ((predicted != test.labels) * test.labels.map(costs)).mean()
            runs.append({"learner": name, "cost": cost, "leaves": leaves})
    means = pd.DataFrame(runs).groupby("learner", sort=False).mean()
    rows = [[row.Index, f"{row.cost:.3f}", f"{row.leaves:.1f}"] for row in means.itertuples()]
    print(markdown.table(["Learner", "Test cost a row", "Leaves"], rows))


if __name__ == "__main__":
    main()
