"""A training job, run in this process."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

from joblib import effective_n_jobs
from pydantic import Field
from sklearn.utils import check_random_state

from mctree.editing import broken_constraints, own_tree
from mctree.errors import Notice
from mctree.estimator.arguments import Given, plain, unused_name
from mctree.estimator.fitted import FIGURES, Fitted, Own
from mctree.estimator.traces import traces_of
from mctree.evidence.cross_validation import fold_problem, score_fold, summarise_folds
from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.messages import refused
from mctree.model.candidates import Ending
from mctree.model.outcomes.editor import Threshold
from mctree.model.schema import Problem
from mctree.model.tree import Tree
from mctree.options import JobOptions
from mctree.problems import settle_job, settled_problem
from mctree.settled import Split
from mctree.tables import Table
from mctree.tables.formats.frames import NO_LIMITS
from mctree.validation import StrictModel


class _Folding(StrictModel):
    folds: int = Field(ge=2)
    repeats: int = Field(ge=1)


def job_options(parameters: Mapping[str, Any], target: str) -> JobOptions:
    given = {name: parameters.get(name) for name in JobOptions.model_fields}
    seed = parameters["random_state"]
    if not isinstance(seed, Integral):
        seed = check_random_state(seed).randint(2**31)
    given |= {"target": target, "seed": seed, "alternatives": False}
    given = {name: plain(value) for name, value in given.items() if value is not None}
    return JobOptions.parse(given)


@dataclass(frozen=True)
class LocalJob:
    problem: Problem
    options: JobOptions
    given: Given
    warnings: list[Notice]
    threads: int | None
    table: Table
    split: Split

    @classmethod
    def of(cls, parameters: Mapping[str, Any], given: Given, target: str) -> Self:
        if given.exposure is not None and parameters.get("exposure_column") is None:
            parameters = {**parameters, "exposure_column": given.exposure_name}
            target = unused_name(target, [given.exposure_name])
        options = job_options(parameters, target)
        table, weight_column = given.table(target, parameters, parameters["kinds"])
        if weight_column is not None:
            _refuse_unusable_weights(options)
            options = options.model_copy(update={"weight_column": weight_column})
        settled = settle_job(table, options, NO_LIMITS)
        problem, warnings = settled_problem(table, settled, NO_LIMITS)
        threads = None if parameters["n_jobs"] is None else effective_n_jobs(parameters["n_jobs"])
        return cls(problem, settled.options, given, warnings, threads, table, settled.split)

    def search(self) -> tuple[Fitted, Ending]:
        found, ending = self._learn(self.problem)
        frontier = found.frontier()
        figures = [{name: float(getattr(found, name)[seq]) for name in FIGURES} for seq in frontier]
        trees = [found.tree(seq) for seq in frontier]
        size = int(found.n_leaves[found.best()])
        fitted = Fitted(self.problem.schema, self._stored_options(), trees, figures, size)
        return self._traced(fitted, trees), ending

    def count(self, given: Mapping[str, Any], threshold: Threshold | None) -> Fitted:
        editor = self.problem.schema.outcome.editor(self.problem.schema)
        problem = replace(self.problem, schema=editor.with_choices(threshold=threshold))
        tree = own_tree(given, problem, self.options, threshold=threshold)
        own = Own(tree, threshold, broken_constraints(tree, problem.schema, self.options))
        fitted = Fitted(problem.schema, self._stored_options(), [], [], tree.n_leaves, own)
        return self._traced(fitted, [tree])

    def cross_validate(self, folds: int, repeats: int) -> dict[str, Any]:
        asked = _Folding.parse(plain({"folds": folds, "repeats": repeats}))
        results = []
        for index in range(asked.folds * asked.repeats):
            fold = fold_problem(self.problem, asked.folds, self.options.seed, index)
            found, _ = self._learn(fold)
            results.append(score_fold(self.problem, fold, *found.choices()))
        return {**asked.model_dump(), **summarise_folds(results, self.problem.schema, asked.folds)}

    def _learn(self, problem: Problem) -> tuple[Collector, Ending]:
        found = Collector(problem)
        return found, learn(problem, self.options, found, threads=self.threads)

    def _traced(self, fitted: Fitted, trees: list[Tree]) -> Fitted:
        return replace(fitted, traces=traces_of(self.table, self.split.test, self.problem, trees))

    def _stored_options(self) -> dict[str, Any]:
        return self.options.model_dump(mode="json")


def _refuse_unusable_weights(options: JobOptions) -> None:
    if options.method != "frontier":
        finding = f"Method {options.method} does not use it. Use frontier."
    elif options.weight_column is not None:
        finding = "weight_column gives the weights too. Drop one of them."
    else:
        return
    raise refused("sample_weight", finding)
