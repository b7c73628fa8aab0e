"""How often 95% intervals cover the truth, and how often warnings fire, on synthetic rows."""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from statistics import fmean
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mctree.evidence.comparison import Rival
from mctree.evidence.cross_validation import fold_problem, score_fold, summarise_folds
from mctree.evidence.evaluation import evaluate
from mctree.evidence.traffic import summarise_traffic
from mctree.model.arrays import Floats
from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.labels import leaf_labels
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.outcomes.counts.outcome import Count
from mctree.model.outcomes.numbers.outcome import Number
from mctree.model.outcomes.times.outcome import Time
from mctree.model.profiles import with_profiles
from mctree.model.quality.metrics import LIKELIHOOD_RATIOS, METRICS
from mctree.model.routing import route
from mctree.model.rows import Rows, relative_weights
from mctree.model.schema import Feature, Problem, Schema
from mctree.model.tree import SplitTest, Tree, TreeNode

_EFFECTS = np.array([1.2, 0.8, -0.5, 0.0])
_ROWS_A_PERSON = 4
_ROWS_FOR_THE_TRUTH = 400_000
_DAYS = 21
_HORIZON = 0.5
_WARNINGS = ("leaf_shift", "miscalibrated", "column_shift")


class World(NamedTuple):
    """Classes are ranges of a linear score with logistic noise. Without any, see `_quantities`."""

    n_rows: int  # of a sample; training has three times as many
    class_bounds: tuple[float, ...] = ()
    design: Literal["plain", "weights", "case-control", "groups"] = "plain"
    target: (
        Literal["normal", "log-normal", "poisson", "overdispersed", "amounts", "time"] | None
    ) = None
    follow_up: float = 0  # the longest; each row's is uniform up to it


WORLDS = {
    "100 rows, 33% events": World(100, (1,)),
    "1,000 rows, 33% events": World(1000, (1,)),
    "300 rows, 10% events": World(300, (3,)),
    "300 rows, log-normal weights": World(300, (1,), "weights"),
    "every event of 800 rows, and a quarter of the rest": World(800, (2.5,), "case-control"),
    "60 people, 4 rows each": World(240, (1,), "groups"),
    "200 rows, 3 classes": World(200, (-1, 1)),
    "100 numbers": World(100, target="normal"),
    "300 numbers, log-normal weights": World(300, design="weights", target="normal"),
    "numbers of 60 people, 4 rows each": World(240, design="groups", target="normal"),
    "300 long-tailed numbers": World(300, target="log-normal"),
    "300 Poisson counts, about 45 events": World(300, target="poisson"),
    "1,000 overdispersed counts": World(1000, target="overdispersed"),
    "1,000 amounts of money, mostly 0": World(1000, target="amounts"),
    "300 times, a third censored": World(300, target="time", follow_up=3.3),
    "300 times, two thirds censored": World(300, target="time", follow_up=0.75),
}
FOLDED_WORLDS = {
    "1,000 rows, 33% events": World(1000, (1,)),
    "150 rows, 6% events": World(150, (3.7,)),
    "300 long-tailed numbers": World(300, target="log-normal"),
    "1,000 overdispersed counts": World(1000, target="overdispersed"),
}


class Findings(NamedTuple):
    """Shares of the samples."""

    covered: dict[str, float]  # by metric
    differences_covered: dict[str, float]
    warned: dict[str, float]  # by code


def draw(world: World, n_rows: int, rng: np.random.Generator) -> Rows:
    values, noise, groups = rng.normal(size=(4, n_rows)), rng.logistic(size=n_rows), None
    if world.design == "groups":
        groups = np.arange(n_rows, dtype=np.int32) // _ROWS_A_PERSON
        of_person = rng.normal(size=(5, n_rows // _ROWS_A_PERSON))[:, groups]
        values, noise = 0.6 * values + 0.8 * of_person[:4], noise + of_person[4]
    labels = np.digitize(_EFFECTS @ values + noise, world.class_bounds).astype(np.int32)
    rows = Rows(values, labels, groups)
    if world.target:
        rows = _quantities(world, rows, noise, rng)
    if world.design == "weights":
        return replace(rows, weights=relative_weights(rng.lognormal(0, 0.7, n_rows)))
    if world.design == "case-control":
        weighted = replace(rows, weights=np.where(labels, 1.0, 4.0))
        return weighted.take((labels == 1) | (rng.random(n_rows) < 0.25))
    return rows


def _quantities(world: World, rows: Rows, noise: Floats, rng: np.random.Generator) -> Rows:
    score = _EFFECTS @ rows.values
    if world.target == "normal":
        return replace(rows, target=score + noise)
    if world.target == "log-normal":
        return replace(rows, target=np.exp(0.3 * score + rng.normal(0, 0.5, len(rows))))
    if world.target == "time":
        ends = rng.exponential(np.exp(-0.6 * score))
        followed = rng.uniform(0, world.follow_up, len(rows))
        return replace(rows, target=np.minimum(ends, followed), events=1.0 * (ends <= followed))
    exposure = rng.uniform(0.1, 1, len(rows))
    frailty = rng.gamma(0.5, 2, len(rows)) if world.target == "overdispersed" else 1
    events = rng.poisson(0.2 * np.exp(0.5 * score) * exposure * frailty).astype(np.float64)
    amounts = rng.gamma(2 * events, 500) if world.target == "amounts" else events
    return replace(rows, target=amounts, exposure=exposure)


def schema_of(world: World) -> Schema:
    classes = tuple(range(len(world.class_bounds) + 1))
    features = tuple(Feature(f"x{index}", "numeric") for index in range(len(_EFFECTS)))
    if world.target in ("normal", "log-normal"):
        return Schema("y", Number(), features, "squared_error")
    if world.target == "time":
        return Schema("y", Time(horizon=_HORIZON), features, "hazard")
    if world.target:
        return Schema("y", Count(exposure_column="years"), features, "poisson")
    return Schema("y", Classes(classes, positive_class=1 if len(classes) == 2 else None), features)


def cart(train: Rows, schema: Schema, n_leaves: int, test: Rows | None = None) -> Tree:
    """A stand-in for the search that takes a millisecond."""
    model = DecisionTreeClassifier(max_leaf_nodes=n_leaves, min_samples_leaf=10, random_state=0)
    target: Any = train.labels
    if train.target is not None:
        model = DecisionTreeRegressor(max_leaf_nodes=n_leaves, min_samples_leaf=30, random_state=0)
        target = train.target
    if train.events is not None:  # martingale residuals
        expected: Any = Time.as_count(train, train).exposure
        target = train.events - expected
    grown = model.fit(train.values.T, target, train.weights).tree_
    nodes: list[TreeNode] = []

    def add(source: int) -> int:
        node_id = len(nodes)
        nodes.append(TreeNode())
        if grown.children_left[source] >= 0:
            test = SplitTest(int(grown.feature[source]), "<", False, float(grown.threshold[source]))
            yes, no = add(grown.children_left[source]), add(grown.children_right[source])
            nodes[node_id] = TreeNode(test=test, yes=yes, no=no)
        return node_id

    add(0)
    tree = count_rows(Tree(tuple(nodes)), train, None, test, schema.outcome)
    labels = leaf_labels(tree, schema, "frontier") if train.target is None else {}
    return Tree(tuple(replace(n, label=labels.get(i, 0)) for i, n in enumerate(tree.nodes)))


def true_scores(tree: Tree, schema: Schema, population: Rows) -> dict[str, float]:
    scorer = schema.outcome.scorer(tree, schema)
    found: dict[str, Any] = dict(scorer.describe(scorer.routed(population), None))
    return {name: found[name] for name in METRICS if found.get(name) is not None}


def true_slope(tree: Tree, schema: Schema, population: Rows) -> float | None:
    if population.target is not None:
        return None
    scorer = schema.outcome.scorer(tree, schema)
    sample = scorer.routed(replace(population, groups=None))
    level = scorer.assess(sample, sample)[0]["calibration"]
    return level["slope"] if level else None


def simulate(world: World, n_trees: int, n_samples: int) -> Findings:
    """Trees of 12 leaves are scored on fresh samples, alone and against another tree of 5."""
    rng, schema = np.random.default_rng(0), schema_of(world)
    population = draw(world, _ROWS_FOR_THE_TRUTH, rng)
    covered, differences, warned = outcomes = [defaultdict[str, list[bool]](list) for _ in range(3)]
    for _ in range(n_trees):
        train = draw(world, 3 * world.n_rows, rng)
        tree, rival = cart(train, schema, 12), cart(train, schema, 5)
        truth, rivals_truth = (true_scores(each, schema, population) for each in (tree, rival))
        slope, profiled = (
            true_slope(tree, schema, population),
            with_profiles(Problem(schema, train)),
        )
        for _ in range(n_samples):
            rows = draw(world, world.n_rows, rng)
            found = evaluate(tree, profiled.schema, rows, against=Rival(rival, schema, rows))
            assert found["metrics"] and found["difference"]
            if slope and found["calibration"] and (ends := found["calibration"]["slope_interval"]):
                covered["slope"].append(ends[0] <= slope <= ends[1])
            for name, ends in found["metrics"]["intervals"].items():
                if ends and name in truth:
                    covered[name].append(ends[0] <= truth[name] <= ends[1])
            for name, gap in found["difference"].items():
                # Where the trees never differ, no interval can miss.
                true_gap = truth.get(name, np.nan) - rivals_truth.get(name, np.nan)
                if gap and abs(true_gap) > 1e-9:
                    differences[name].append(gap["low"] <= true_gap <= gap["high"])
            for code in _WARNINGS:
                warned[code].append(any(warning["code"] == code for warning in found["warnings"]))
    return Findings(*({name: fmean(hits) for name, hits in each.items()} for each in outcomes))


def simulate_folds(world: World, n_datasets: int, folds: int = 5) -> dict[str, float]:
    """By metric, how often cross-validation covers the mean true score of such folds' trees."""
    rng, schema = np.random.default_rng(0), schema_of(world)
    population = draw(world, _ROWS_FOR_THE_TRUTH // 8, rng)
    truths, estimates = [], []
    for _ in range(n_datasets):
        problem, results = Problem(schema, draw(world, world.n_rows, rng)), []
        for index in range(folds):
            fold = fold_problem(problem, folds, 0, index)
            tree = cart(fold.train, schema, 12, fold.test)
            results.append(score_fold(problem, fold, [tree], tree, None))
        truths.append(true_scores(tree, schema, population))
        estimates.append(summarise_folds(results, schema, folds)["recommended"]["metrics"])
    means = {name: np.nanmean([truth.get(name, np.nan) for truth in truths]) for name in truths[0]}
    return {
        name: fmean(e["low"] <= mean <= e["high"] for found in estimates if (e := found.get(name)))
        for name, mean in means.items()
        if name not in LIKELIHOOD_RATIOS
    }


def simulate_risks(world: World, n_trees: int, n_samples: int) -> tuple[float, float]:
    """How often a leaf's true risk is in its interval: from training rows, and from new ones."""
    rng, schema = np.random.default_rng(0), schema_of(world)
    population = draw(world, _ROWS_FOR_THE_TRUTH // 4, rng).values
    risks = 1 - np.exp(-_HORIZON * np.exp(0.6 * _EFFECTS @ population))
    trained, observed = [], []
    for _ in range(n_trees):
        tree = cart(draw(world, 3 * world.n_rows, rng), schema, 6)
        leaves, own = route(tree, population), Time(horizon=_HORIZON).risks(tree)
        trained += [own[i, 1] <= risks[leaves == i].mean() <= own[i, 2] for i in tree.leaf_ids]
        for _ in range(n_samples):
            curves = evaluate(tree, schema, draw(world, world.n_rows, rng))["curves"]
            for point in curves["calibration"] if curves else ():
                truth = risks[np.isin(leaves, point["leaf_ids"])].mean()
                observed.append(point["low"] <= truth <= point["high"])
    return fmean(trained), fmean(observed)


def simulate_traffic(n_trees: int, n_samples: int) -> tuple[float, float]:
    """How often days of 200 records are warned of: all usual, or with x0 up by 1 on the last."""
    world, rng, warned = World(200, (1,)), np.random.default_rng(0), []
    schema = schema_of(world)
    for _ in range(n_trees):
        tree = cart(draw(world, 3000, rng), schema, 12)
        for _ in range(n_samples):
            *earlier, last = (draw(world, world.n_rows, rng).values for _ in range(_DAYS))
            for shift in 0, 1:
                days = [*earlier, last + shift * np.eye(len(last))[:, :1]]
                counts = {f"{i:02}": Counter(route(tree, v).tolist()) for i, v in enumerate(days)}
                warned.append(bool(summarise_traffic(tree, schema, counts)["warnings"]))
    return fmean(warned[::2]), fmean(warned[1::2])


def _span(shares: dict[str, float]) -> str:
    least, most = (pick(shares, key=shares.__getitem__) for pick in (min, max))
    return f"{shares[least]:.1%} (`{least}`) to {shares[most]:.1%} (`{most}`)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trees", type=int, default=25)
    parser.add_argument("--samples", type=int, default=40, help="for each tree")
    parser.add_argument("--only", default="", help="the samples whose names have this text")
    asked = parser.parse_args()
    codes = " | ".join(f"`{code}`" for code in _WARNINGS)
    print(f"| sample | metrics covered | differences covered | {codes} |")
    print("|---" * (3 + len(_WARNINGS)) + "|")
    for name, world in WORLDS.items():
        if asked.only not in name:
            continue
        covered, differences, warned = simulate(world, asked.trees, asked.samples)
        alarms = " | ".join(f"{warned[code]:.1%}" for code in _WARNINGS)
        print(f"| {name} | {_span(covered)} | {_span(differences)} | {alarms} |", flush=True)
    for name, world in FOLDED_WORLDS.items():
        if asked.only not in name:
            continue
        folded = simulate_folds(world, asked.trees * asked.samples)
        print(f"\nFive folds of {name}: {_span(folded)}", flush=True)
    for name, world in WORLDS.items():
        if world.target == "time" and asked.only in name:
            trained, new = simulate_risks(world, asked.trees * asked.samples // 4, 1)
            print(f"\nLeaves' risks of {name}: {trained:.1%} in training, {new:.1%} on new rows")
    if asked.only:
        return
    quiet, shifted = simulate_traffic(asked.trees, asked.samples)
    print(f"\n{_DAYS} days of traffic: false alarms {quiet:.1%}; a riskier last day {shifted:.1%}")


if __name__ == "__main__":
    main()
