"""Small synthetic tables with a known truth, one for each kind of outcome.

`houses().records` and `.options` make a job. `houses().problem()` and `.tree()` need no learner.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mctree.model.counting import count_rows
from mctree.model.outcomes.base import Outcome
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.outcomes.counts.outcome import Count
from mctree.model.outcomes.numbers.outcome import Number
from mctree.model.outcomes.times.outcome import Time
from mctree.model.rows import Rows, relative_weights
from mctree.model.schema import Feature, Objective, Problem, Schema
from mctree.model.tree import SplitTest, Tree, TreeNode

REGIONS = ("east", "north", "south", "west")


@dataclass(frozen=True)
class Example:
    """The features are a number that matters, `region`, and a number with gaps that doesn't."""

    frame: pd.DataFrame  # the features first
    options: Mapping[str, Any]  # of a job, with `target`
    outcome: Outcome
    objective: Objective
    threshold: float  # where the first feature changes the outcome

    @property
    def target(self) -> str:
        return str(self.options["target"])

    @property
    def features(self) -> list[str]:
        return list(self.frame.columns[:3])

    @property
    def records(self) -> list[dict[str, Any]]:
        return list(self.frame.astype(object).where(self.frame.notna(), None).to_dict("records"))

    @property
    def csv(self) -> bytes:
        return str(self.frame.to_csv(index=False)).encode()

    def weighted(self) -> "Example":
        """With a column `weight`, from 1 to 5, which the options name."""
        weights = np.random.default_rng(len(self.frame)).integers(1, 6, len(self.frame))
        options = {**self.options, "weight_column": "weight"}
        return replace(self, frame=self.frame.assign(weight=weights), options=options)

    def rows(self) -> Rows:
        frame = self.frame.assign(region=self.frame["region"].map(REGIONS.index))
        target = frame[self.target].to_numpy(float)
        has_classes = isinstance(self.outcome, Classes)
        return Rows(
            np.ascontiguousarray(frame[self.features].to_numpy(float).T),
            (target if has_classes else np.zeros(len(frame))).astype(np.int32),
            weights=relative_weights(
                frame["weight"].to_numpy(float) if "weight" in frame else None
            ),
            target=None if has_classes else target,
            exposure=frame["years"].to_numpy(float) if "years" in frame else None,
            events=(frame["status"] == 2).to_numpy(float) if "status" in frame else None,
        )

    def problem(self) -> Problem:
        """The last quarter of the rows are the test rows."""
        rows, is_train = self.rows(), np.arange(len(self.frame)) < len(self.frame) * 3 // 4
        train = rows.take(is_train)
        first, other = (
            Feature(
                self.features[index],
                "numeric",
                low=float(np.nanmin(train.values[index])),
                high=float(np.nanmax(train.values[index])),
                whole=True,
                had_gaps=bool(np.isnan(train.values[index]).any()),
            )
            for index in (0, 2)
        )
        schema = Schema(
            self.target,
            self.outcome,
            (first, Feature("region", "categorical", REGIONS, common=(0, 1, 2, 3)), other),
            self.objective,
            other_columns=tuple(c for c in self.frame.columns[3:] if c != self.target),
            weight_column=self.options.get("weight_column"),
        )
        return Problem(schema, train, rows.take(~is_train))

    def tree(self) -> Tree:
        """The true tree, counted on `problem()`. Its leaves are nodes 1, 3 and 4, lowest first."""
        shape = Tree(
            (
                TreeNode(test=SplitTest(0, "<", False, self.threshold), yes=1, no=2),
                TreeNode(),
                TreeNode(test=SplitTest(1, "in", False, categories=frozenset({0, 1})), yes=3, no=4),
                TreeNode(),
                TreeNode(label=self.outcome.n_labels - 1),
            )
        )
        problem = self.problem()
        return count_rows(shape, problem.train, None, problem.test, self.outcome)


def houses(n_rows: int = 400, seed: int = 0) -> Example:
    """Prices about 150,000 under 100 m² of `area`; else 250,000, or 400,000 in south and west."""
    rng = np.random.default_rng(seed)
    frame, means = _features(rng, n_rows, ("area", 40, 200, 100), "age", (150e3, 250e3, 400e3))
    frame["price"] = np.round(means * rng.lognormal(0, 0.12, n_rows)) + 0.5
    return Example(frame, {"target": "price"}, Number(), "squared_error", 99.5)


def claims(n_rows: int = 800, seed: int = 0) -> Example:
    """0.1 claims a year under 100 kW of `power`; else 0.5, or 1.5 in south and west."""
    rng = np.random.default_rng(seed)
    frame, rates = _features(rng, n_rows, ("power", 40, 200, 100), "age", (0.1, 0.5, 1.5))
    frame["years"] = np.round(rng.uniform(0.2, 2, n_rows), 2)
    frame["claims"] = rng.poisson(rates * frame["years"])
    options = {"target": "claims", "exposure_column": "years"}
    return Example(frame, options, Count(exposure_column="years"), "poisson", 99.5)


def defaults(n_rows: int = 400, seed: int = 0) -> Example:
    """5% default under 100 of `debt`; else 30%, or 85% in south and west."""
    rng = np.random.default_rng(seed)
    frame, risks = _features(rng, n_rows, ("debt", 40, 200, 100), "age", (0.05, 0.3, 0.85))
    frame["default"] = (rng.random(n_rows) < risks).astype(int)
    outcome = Classes((0, 1), positive_class=1, event_is_named=True)
    return Example(frame, {"target": "default", "positive_class": 1}, outcome, "f1_macro", 99.5)


def relapses(n_rows: int = 600, seed: int = 0) -> Example:
    """A monthly hazard of 0.004 under 100 of `marker`; else 0.02, or 0.08 in south and west.

    Times are whole months, so many tie, and some are 0. `status` is 2 for a relapse, else 1.
    """
    rng = np.random.default_rng(seed)
    frame, hazards = _features(rng, n_rows, ("marker", 40, 200, 100), "age", (0.004, 0.02, 0.08))
    relapse, last_seen = rng.exponential(1 / hazards), rng.uniform(0, 96, n_rows)
    frame["months"] = np.floor(np.minimum(relapse, last_seen)).astype(int)
    frame["status"] = 1 + (relapse <= last_seen)
    options = {"target": "months", "event_column": "status", "event_value": 2, "horizon": 24}
    outcome = Time(event_column="status", event_value=2, horizon=24.0)
    return Example(frame, options, outcome, "hazard", 99.5)


EXAMPLES: dict[str, Callable[..., Example]] = {
    "class": defaults,
    "number": houses,
    "count": claims,
    "time": relapses,
}


def _features(
    rng: np.random.Generator,
    n_rows: int,
    first: tuple[str, int, int, int],
    other: str,
    levels: tuple[float, float, float],
) -> tuple[pd.DataFrame, Any]:
    """The features, and each row's true level."""
    name, low, high, step = first
    numbers, regions = rng.integers(low, high, n_rows), rng.integers(0, len(REGIONS), n_rows)
    noise = np.where(rng.random(n_rows) < 0.05, np.nan, rng.integers(1, 60, n_rows))
    frame = pd.DataFrame({name: numbers, "region": np.array(REGIONS)[regions], other: noise})
    return frame, np.select([numbers < step, regions < 2], levels[:2], levels[2])
