"""What a training job may ask for, and each method's defaults."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator
from typing_extensions import TypedDict

from mctree.model.outcomes.base import OutcomeKind
from mctree.model.rows import Label
from mctree.model.schema import RISK_OBJECTIVES, Direction, Objective
from mctree.validation import StrictModel, refusal

Method = Literal["frontier", "uct", "greedy", "c45"]
Cost = Annotated[float, Field(ge=0, le=1e12)]

MAX_LEAVES = 256
MAX_DEPTH = 64
MAX_LEVELS = 250  # each needs a bin of its own


class MovePruning(StrictModel):
    every: int = Field(3000, ge=1, le=10**9, description="Iterations between two prunings.")
    depth: int = Field(5, ge=1, le=1000, description="Search depth that stays open.")


class UctOptions(StrictModel):
    exploration: float = Field(1.0, ge=0, le=1000)
    top_k: int = Field(3, ge=1, le=32)
    terminal_rows: int = Field(4, ge=1, le=10**9)
    validation_fraction: float = Field(0.3, gt=0, lt=1)
    confidence: Literal["tuned"] | Annotated[float, Field(gt=0, le=0.5)] = "tuned"
    move_pruning: MovePruning | None = MovePruning()


class ErrorCost(StrictModel):
    actual: Label
    predicted: Label
    cost: Cost


class FeatureOptions(StrictModel):
    label: str | None = Field(None, max_length=200, description="The name in explanations.")
    unit: str | None = Field(None, max_length=50, description="Written with each number.")
    cost: Cost = Field(0.0, description="Of learning its value; paid once on a path.")
    fixed: bool = Field(False, description="Counterfactuals never change it.")
    reason_code: str | None = Field(
        None, max_length=100, description="The code of its reason. Default: the column's name."
    )
    monotone: Direction | None = Field(
        None, description="How the event's probability, or a tree's value, may move as this rises."
    )
    levels: list[Label] | None = Field(
        None,
        min_length=2,
        max_length=MAX_LEVELS,
        fail_fast=True,
        description="The categories, lowest first.",
    )


# An option that is absent from a method's entry is one that the method does not use.
_METHOD_DEFAULTS: dict[Method, dict[str, Any]] = {
    "frontier": {"iterations": 2000, "max_depth": 16, "min_leaf_rows": 1, "teacher": "auto"},
    "uct": {"iterations": 200_000, "max_depth": None, "min_leaf_rows": 2, "uct": UctOptions()},
    "greedy": {"max_depth": 32, "min_leaf_rows": 1},
    "c45": {"max_depth": 32, "min_leaf_rows": 2},
}
_PER_METHOD = ("iterations", "max_depth", "min_leaf_rows", "teacher", "uct")
_FRONTIER_ONLY = ("error_costs", "min_recall", "weight_column", "start_tree", "alternatives")
_FRONTIER_ONLY_OF_FEATURES = ("monotone", "levels")

# Of those that suit the outcome, the first is the default.
_OBJECTIVES: dict[Method, tuple[Objective, ...]] = {
    "frontier": get_args(Objective),
    "uct": ("f1_macro", "accuracy", "balanced_accuracy"),
    "greedy": ("log_loss",),
    "c45": ("f1_macro", "accuracy", "balanced_accuracy"),
}
_OUTCOME_OF: dict[Objective | None, OutcomeKind] = {
    "squared_error": "number",
    "poisson": "count",
    "hazard": "time",
}
_OUTCOME_OPTIONS: dict[str, OutcomeKind] = {
    "exposure_column": "count",
    "event_column": "time",
    "event_value": "time",
    "horizon": "time",
}
_CLASS_OPTIONS = ("positive_class", "error_costs", "min_recall")
_IMPLIED_OBJECTIVES: dict[str, Objective] = {"error_costs": "cost", "min_recall": "specificity"}

_PARTS_OF_TESTS = ("tree", "format", "root", "test", "yes", "no")
_PARTS_OF_A_TEST = ("feature", "op", "threshold", "values", "missing")
_DESCRIPTIONS: dict[Method, tuple[str, str]] = {
    "frontier": (
        "Frontier",
        "Searches for the best tree of every size. It takes every constraint.",
    ),
    "uct": ("UCT", "The published Monte Carlo tree search. It keeps every tree that it visits."),
    "greedy": ("Greedy", "Adds the split that lowers log loss most, one at a time."),
    "c45": ("C4.5", "The classic greedy tree, pruned."),
}


class MethodEntry(TypedDict):
    name: Method
    title: str
    about: str
    outcomes: list[OutcomeKind]
    objectives: list[Objective]
    options: list[str]  # of those that only some methods take


def outcome_of(objective: Objective) -> OutcomeKind:
    return _OUTCOME_OF.get(objective, "class")


def _objectives(method: Method, outcome: OutcomeKind) -> list[Objective]:
    return [objective for objective in _OBJECTIVES[method] if outcome_of(objective) == outcome]


def method_catalogue() -> list[MethodEntry]:
    return [
        {
            "name": method,
            "title": title,
            "about": about,
            "outcomes": list(dict.fromkeys(map(outcome_of, _OBJECTIVES[method]))),
            "objectives": list(_OBJECTIVES[method]),
            "options": [
                *_METHOD_DEFAULTS[method],
                *(_FRONTIER_ONLY + _FRONTIER_ONLY_OF_FEATURES if method == "frontier" else ()),
            ],
        }
        for method, (title, about) in _DESCRIPTIONS.items()
    ]


def tests_only(given: Any, depth: int = 0) -> Any:
    """A tree's JSON without its counts and figures, which a job would otherwise store and show."""
    if not isinstance(given, dict) or depth > 2 * MAX_DEPTH:  # too deep: it will be refused
        return given
    kept = _PARTS_OF_A_TEST if "op" in given or "feature" in given else _PARTS_OF_TESTS
    return {name: tests_only(given[name], depth + 1) for name in kept if name in given}


class JobOptions(StrictModel):
    """A job's options. The defaults of some depend on the method and the outcome."""

    target: str = Field(min_length=1, description="The column to predict.")
    outcome: OutcomeKind | None = Field(
        None, description="Default: by the other options, or else by the target's values."
    )
    exposure_column: str | None = Field(
        None, description="Of a count: years at risk, or the like. Without it, each row has 1."
    )
    event_column: str | None = Field(
        None, description="How each row's follow-up ended. The target is then the time followed."
    )
    event_value: Label | None = Field(
        None, description="The value there that means the event. All others are censored."
    )
    horizon: float | None = Field(
        None, gt=0, description="When risks are stated. Default: a round time near the median."
    )
    method: Method = Field(
        "frontier", description="Only frontier takes every outcome and constraint."
    )
    objective: Objective | None = Field(
        None, description="Default: f1_macro, squared_error, poisson or hazard, by the outcome."
    )
    test_fraction: float | None = Field(
        None, ge=0, lt=1, description="Share of rows that learning never sees. Default: 0.2."
    )
    test_dataset_id: str | None = Field(None, description="A test set of your own instead.")
    order_column: str | None = Field(
        None,
        description="A date or number. The latest test_fraction of rows by it are the test rows, "
        "and rows with equal values stay on one side. It is never a feature.",
    )
    group_column: str | Literal[False] | None = Field(
        None,
        description="Rows that share a value here stay on one side of every split. "
        "Default: the table's one repeating identifier. false splits by row.",
    )
    seed: int = Field(0, ge=0, le=2**32 - 1, description="The same seed gives the same trees.")
    iterations: int | None = Field(
        None, ge=1, le=2_000_000, description="How long frontier or uct searches."
    )
    time_limit_s: float = Field(
        300.0,
        gt=0,
        le=86_400,
        description="From the end of loading and binning. The job then succeeds with what it has.",
    )
    max_leaves: int = Field(64, ge=1, le=MAX_LEAVES)
    max_depth: int | None = Field(
        None, ge=1, le=MAX_DEPTH, description="The most tests on one path."
    )
    min_leaf_rows: int | None = Field(
        None, ge=1, le=10**9, description="The fewest training rows in a leaf."
    )
    min_leaf_share: float | None = Field(
        None,
        gt=0,
        le=0.5,
        description="The least share of the training rows in a leaf, by weight and exposure "
        "where the job has them.",
    )
    alternatives: bool | None = Field(
        None,
        description="Also search without each of the recommended tree's 8 most important columns "
        "and, if columns have costs, at a few budgets. Default: true for frontier.",
    )
    ignore: list[str] = Field(
        default_factory=list, fail_fast=True, description="Columns that no tree may use."
    )
    teacher: Literal["auto", "off"] | None = Field(
        None, description="Whether frontier may also learn from a larger model and synthetic rows."
    )
    uct: UctOptions | None = Field(None, description="The settings of the method uct.")
    error_costs: list[ErrorCost] | None = Field(
        None, fail_fast=True, description="Unnamed errors cost 1."
    )
    features: dict[str, FeatureOptions] = Field(
        default_factory=dict,
        fail_fast=True,
        description="By column. A target without classes takes label and unit.",
    )
    max_feature_cost: Cost | None = Field(
        None, description="Cap on the summed cost of the distinct features on any one path."
    )
    positive_class: Label | None = Field(
        None,
        description="The event. monotone, min_recall and a threshold need it. "
        "Default: of two classes, the one with fewer rows.",
    )
    min_recall: float | None = Field(
        None, gt=0, le=1, description="The share of new events that a tree should find."
    )
    weight_column: str | None = Field(
        None, description="How much each row matters beside the others. A row is still one case."
    )
    count_column: str | None = Field(
        None, description="The number of identical cases that each row stands for."
    )
    start_tree: dict[str, Any] | None = Field(
        None, description="Tests that every candidate starts with, as a tree's JSON."
    )

    @field_validator("start_tree")
    @classmethod
    def _keep_only_the_tests(cls, given: dict[str, Any] | None) -> Any:
        return tests_only(given)

    @model_validator(mode="after")
    def _refuse_what_the_outcome_lacks(self) -> Self:
        if (outcome := self.stated_outcome()) is None:
            return self
        for name, kind in _OUTCOME_OPTIONS.items():
            if getattr(self, name) is not None and outcome != kind:
                raise refusal(name, f"It needs the outcome {kind}, not {outcome}.")
        if outcome == "time" and self.event_column is None:
            raise refusal("event_column", "A time needs the column that says who had the event.")
        if outcome == "time" and self.event_value is None:
            finding = "Name the value of event_column that means the event: codings differ."
            raise refusal("event_value", finding)
        if self.objective is not None and (needed := outcome_of(self.objective)) != outcome:
            message = f"{self.objective} needs the outcome {needed}, but the target is a {outcome}."
            raise refusal("objective", message)
        needs_classes = f"needs classes, but the target is a {outcome}."
        if outcome != "class" and (given := self.class_options()):
            raise refusal(given[0], f"It {needs_classes} Drop it, or set outcome to class.")
        if not _objectives(self.method, outcome):
            methods = " or ".join(method for method in _OBJECTIVES if _objectives(method, outcome))
            raise refusal("method", f"Method {self.method} {needs_classes} Use {methods}.")
        return self

    @model_validator(mode="after")
    def _refuse_what_the_method_lacks(self) -> Self:
        method = self.method
        for name in _PER_METHOD:
            if getattr(self, name) is not None and name not in _METHOD_DEFAULTS[method]:
                users = " or ".join(m for m, used in _METHOD_DEFAULTS.items() if name in used)
                raise refusal(name, f"Method {method} does not use it. Drop it, or use {users}.")
        given = [name for name in _FRONTIER_ONLY if getattr(self, name)] + [
            f"features.{column}.{name}"
            for column, about in self.features.items()
            for name in _FRONTIER_ONLY_OF_FEATURES
            if getattr(about, name)
        ]
        if given and method != "frontier":
            raise refusal(given[0], f"Method {method} does not use it. Use frontier.")
        if self.objective is not None and self.objective not in _OBJECTIVES[method]:
            raise refusal("objective", f"Method {method} takes {', '.join(_OBJECTIVES[method])}.")
        return self

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.error_costs and self.min_recall:
            raise refusal("min_recall", "It sets the cut-off, as error_costs does. Drop one.")
        for name, objective in _IMPLIED_OBJECTIVES.items():
            if getattr(self, name) and self.objective not in (None, objective):
                message = f"{name} implies the objective {objective}. Drop one of them."
                raise refusal("objective", message)
            if self.objective == objective and not getattr(self, name):
                raise refusal(name, f"The objective {objective} needs it.")
        if self.test_dataset_id is not None and self.test_fraction:
            raise refusal("test_fraction", "test_dataset_id gives the test rows. Drop one of them.")
        if self.test_dataset_id is not None and self.order_column is not None:
            raise refusal("order_column", "test_dataset_id gives the test rows. Drop one of them.")
        if self.max_feature_cost is not None and not any(f.cost for f in self.features.values()):
            raise refusal("max_feature_cost", "No feature has a cost. Give costs in features.")
        return self

    def stated_outcome(self) -> OutcomeKind | None:
        """None if it is left to the target's values."""
        implied = (k for name, k in _OUTCOME_OPTIONS.items() if getattr(self, name) is not None)
        return self.outcome or next(implied, None) or _OUTCOME_OF.get(self.objective)

    def class_options(self) -> list[str]:
        """Those that are given and need classes."""
        given = [name for name in _CLASS_OPTIONS if getattr(self, name) not in (None, [])]
        of_classes = self.objective is not None and outcome_of(self.objective) == "class"
        return [*given, "objective"] if of_classes else given

    def resolved(self) -> Self:
        """An outcome that is not stated becomes `class`, so leave this to `settle_job`."""
        outcome = self.stated_outcome() or "class"
        implied = (value for name, value in _IMPLIED_OBJECTIVES.items() if getattr(self, name))
        defaults = {
            **_METHOD_DEFAULTS[self.method],
            "outcome": outcome,
            "alternatives": self.method == "frontier",
            "objective": self.objective or next(implied, _objectives(self.method, outcome)[0]),
            "test_fraction": 0.2 if self.test_dataset_id is None else 0.0,
        }
        if self.method == "frontier" and self.max_leaves <= 16:
            defaults["iterations"] //= 2  # small trees are found sooner
        if self.method == "frontier" and (
            outcome != "class" or defaults["objective"] in RISK_OBJECTIVES
        ):
            del defaults["min_leaf_rows"]  # it depends on the size of the table
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return self.model_copy(update=unset)
