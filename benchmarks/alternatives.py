"""The best stored tree under a filter, beside a new job that is trained for that filter.

Each dataset's first split is used, and its columns get random costs from 1 to 10.
"""

import argparse
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.learning import markdown
from benchmarks.learning.datasets import Dataset, add_dataset_arguments, chosen_datasets
from mctree.learner import learn, warm_up
from mctree.learner.collect import Collector
from mctree.model.arrays import Mask
from mctree.model.candidates import SEARCH_METRICS, CandidateBatch, Progress
from mctree.model.feature_costs import lenient_cap
from mctree.model.quality.importances import importances
from mctree.model.ranking import best_first
from mctree.model.tree import ROW_SETS
from mctree.options import JobOptions
from mctree.problems import build_problem
from mctree.tables import read_frame
from mctree.tables.formats.frames import NO_LIMITS

_COLUMNS = ("most important column", "second column", "third column")
_COST_SHARES = {"a quarter of the cost": 0.25, "half the cost": 0.5}


class Job(Collector):
    """It notes what it had spent when the further searches began."""

    def __init__(self, dataset: Dataset, *, alternatives: bool = False, **more: Any) -> None:
        super().__init__()
        train, test = next(dataset.splits())
        costs = np.random.default_rng(0).integers(1, 11, train.features.shape[1]).tolist()
        features = {name: {"cost": c} for name, c in zip(train.features, costs, strict=True)}
        given = {"target": "target", "outcome": "class", "group_column": False, "test_fraction": 0}
        options = JobOptions.parse(given | {"features": features} | more).resolved()
        self._started, self._n_bytes = time.process_time(), 0
        self.main: tuple[float, int, int] | None = None
        problem, _ = build_problem(read_frame(*train), options, NO_LIMITS, read_frame(*test))
        learn(problem, options, self, alternatives=alternatives)
        self.schema, self.whole = problem.schema, self._spent()

    def _spent(self) -> tuple[float, int, int]:
        """Processor seconds, bytes and candidates."""
        return time.process_time() - self._started, self._n_bytes, len(self)

    def candidates(self, batch: CandidateBatch) -> None:
        super().candidates(batch)
        figures = (
            a for name, a in vars(batch).items() if name in self.pieces and name != "metrics"
        )
        self._n_bytes += sum(a.nbytes for a in figures) + sum(map(len, batch.shapes))
        self._n_bytes += sum(len(block.packed) for block in batch.blocks)

    def progress(self, progress: Progress) -> None:
        if progress.phase == "alternatives" and self.main is None:
            self.main = self._spent()

    def test_f1(self, allowed: Mask | None = None) -> float:
        """Of the best of the allowed candidates."""
        seqs = np.arange(len(self)) if allowed is None else np.flatnonzero(allowed)
        best = seqs[best_first(self.score[seqs], self.n_leaves[seqs], 1)[0]]
        return 100 * float(
            self.metrics[best, ROW_SETS.index("test"), SEARCH_METRICS.index("f1_macro")]
        )


def filters(job: Job) -> Iterator[tuple[str, Mask, dict[str, Any]]]:
    """Each with its caption, the candidates that pass it, and the options of a job for it."""
    names = [feature.name for feature in job.schema.features]
    important = importances(job.tree(job.best()), job.schema)
    for caption, name in zip(_COLUMNS, important, strict=False):
        yield f"Without the {caption}", ~job.features[:, names.index(name)], {"ignore": [name]}
    for caption, share in _COST_SHARES.items():
        if cap := share * float(job.max_feature_cost[job.best()]):
            yield (
                f"At {caption}",
                job.max_feature_cost <= lenient_cap(cap),
                {"max_feature_cost": cap},
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_dataset_arguments(parser)
    warm_up(default_only=True)
    scores, spent = [], []
    for dataset in chosen_datasets(parser.parse_args()):
        job = Job(dataset, alternatives=True)
        main = job.main or job.whole
        spent.append((main[:2], job.whole[:2]))
        is_main = np.arange(len(job)) < main[2]
        for caption, passes, options in filters(job):
            again = Job(dataset, **options).test_f1()
            scores.append((caption, job.test_f1(passes & is_main), job.test_f1(passes), again))
    means = pd.DataFrame(scores).groupby(0, sort=False).mean()
    rows = ([caption, *(f"{f1:.2f}" for f1 in row)] for caption, *row in means.itertuples())
    print(markdown.table(["Test macro F1", "Main search", "With alternatives", "New job"], rows))
    off, on = np.moveaxis(np.array(spent), 1, 0)
    ratios = zip(["CPU time", "Bytes"], on.sum(0) / off.sum(0), (on / off).max(0), strict=True)
    rows = ([name, f"{overall:.2f}", f"{most:.2f}"] for name, overall, most in ratios)
    print("\n" + markdown.table(["Times a job's without them", "Overall", "At most"], rows))


if __name__ == "__main__":
    main()
