"""What a training job may ask for, and each method's defaults."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from mctree.model.schema import Label, Objective
from mctree.validation import StrictModel, refusal

Method = Literal["frontier", "uct", "greedy", "c45"]
Cost = Annotated[float, Field(ge=0, le=1e12)]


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
    unit: str | None = Field(None, max_length=50)
    cost: Cost = 0.0
    fixed: bool = Field(False, description="Counterfactuals never change it.")
    reason_code: str | None = Field(None, max_length=100)


# An option that is absent from a method's entry is one that the method does not use.
_METHOD_DEFAULTS: dict[Method, dict[str, Any]] = {
    "frontier": {"iterations": 2000, "max_depth": 16, "min_leaf_rows": 1, "teacher": "auto"},
    "uct": {"iterations": 200_000, "max_depth": None, "min_leaf_rows": 2, "uct": UctOptions()},
    "greedy": {"max_depth": 32, "min_leaf_rows": 1},
    "c45": {"max_depth": 32, "min_leaf_rows": 2},
}
_PER_METHOD = ("iterations", "max_depth", "min_leaf_rows", "teacher", "uct")

# The first is the default.
_OBJECTIVES: dict[Method, tuple[Objective, ...]] = {
    "frontier": ("f1_macro", "accuracy", "balanced_accuracy", "log_loss", "cost"),
    "uct": ("f1_macro", "accuracy", "balanced_accuracy"),
    "greedy": ("log_loss",),
    "c45": ("f1_macro", "accuracy", "balanced_accuracy"),
}


class JobOptions(StrictModel):
    """A job's options. `resolved()` fills in those that depend on the method."""

    target: str = Field(min_length=1, description="The column to predict.")
    method: Method = "frontier"
    objective: Objective | None = Field(None, description="Default: f1_macro.")
    test_fraction: float | None = Field(
        None, ge=0, lt=1, description="Share of rows that learning never sees. Default: 0.2."
    )
    test_dataset_id: str | None = Field(None, description="A test set of your own instead.")
    group_column: str | None = Field(
        None, description="Rows that share a value here stay on one side of every split."
    )
    seed: int = Field(0, ge=0, le=2**32 - 1)
    iterations: int | None = Field(None, ge=1, le=2_000_000)
    time_limit_s: float = Field(300.0, gt=0, le=86_400)
    max_leaves: int = Field(64, ge=1, le=256)
    max_depth: int | None = Field(None, ge=1, le=64)
    min_leaf_rows: int | None = Field(None, ge=1, le=10**9)
    ignore: list[str] = Field(default_factory=list, description="Columns that no tree may use.")
    teacher: Literal["auto", "off"] | None = None
    uct: UctOptions | None = None
    error_costs: list[ErrorCost] | None = Field(None, description="Unnamed errors cost 1.")
    features: dict[str, FeatureOptions] = Field(default_factory=dict)
    max_feature_cost: Cost | None = Field(
        None, description="Cap on the summed cost of the distinct features on any one path."
    )

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        method, objectives = self.method, _OBJECTIVES[self.method]
        for name in _PER_METHOD:
            if getattr(self, name) is not None and name not in _METHOD_DEFAULTS[method]:
                users = " or ".join(m for m, used in _METHOD_DEFAULTS.items() if name in used)
                raise refusal(name, f"Method {method} does not use it. Drop it, or use {users}.")
        if self.objective is not None and self.objective not in objectives:
            raise refusal("objective", f"Method {method} takes {', '.join(objectives)}.")
        if self.error_costs and "cost" not in objectives:
            raise refusal("error_costs", f"Method {method} does not use it. Use frontier.")
        if self.error_costs and self.objective not in (None, "cost"):
            raise refusal("objective", "error_costs implies the objective cost. Drop one of them.")
        if self.objective == "cost" and not self.error_costs:
            raise refusal("error_costs", "The objective cost needs it.")
        if self.test_dataset_id is not None and self.test_fraction:
            raise refusal("test_fraction", "test_dataset_id gives the test rows. Drop one of them.")
        if self.max_feature_cost is not None and not any(f.cost for f in self.features.values()):
            raise refusal("max_feature_cost", "No feature has a cost. Give costs in features.")
        return self

    def resolved(self) -> Self:
        defaults = {
            **_METHOD_DEFAULTS[self.method],
            "objective": "cost" if self.error_costs else _OBJECTIVES[self.method][0],
            "test_fraction": 0.2 if self.test_dataset_id is None else 0.0,
        }
        if self.method == "frontier" and self.max_leaves <= 16:
            defaults["iterations"] //= 2  # small trees are found sooner
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return self.model_copy(update=unset)
