"""What a tree knows of its training table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from mctree.model.outcomes.base import Outcome
from mctree.model.rows import Label, Rows
from mctree.model.tree import Tree

Kind = Literal["numeric", "categorical", "date"]
Objective = Literal[
    "f1_macro",
    "accuracy",
    "balanced_accuracy",
    "log_loss",
    "cost",
    "specificity",
    "squared_error",
    "poisson",
    "hazard",
]
RISK_OBJECTIVES = ("log_loss", "specificity")  # their probabilities get quoted
Direction = Literal["increasing", "decreasing"]


@dataclass(frozen=True)
class Cohort:
    """One column of some rows, in brief."""

    counts: tuple[int, ...]  # real rows in each of a profile's bins
    quartiles: tuple[float, ...] = ()  # rounded; none of categories, or of a few people


@dataclass(frozen=True)
class Profile:
    """How a column's values were spread. Every bin that names values holds enough people.

    A number or date has bins between `cuts`. Otherwise `cuts` are indexes of categories, each with
    a bin, and one more takes all others. The last bin is for missing values.
    """

    cuts: tuple[float, ...]
    train: Cohort
    weights: tuple[float, ...] | None  # by bin, if the training rows had any
    n_effective: float  # of those rows, or of their groups
    test: Cohort | None = field(default=None, compare=False)  # only ever shown


@dataclass(frozen=True)
class Feature:
    """A column that trees may test. All that they learn or answer by is of the training rows."""

    name: str
    kind: Kind
    categories: tuple[Label, ...] = ()
    low: float | None = None
    high: float | None = None
    whole: bool = False  # whole numbers; for a date, whole days
    had_gaps: bool = False
    reading: Mapping[str, Any] = field(default_factory=dict)  # how mctree.tables parses its cells
    label: str | None = None
    unit: str | None = None
    cost: float = 0.0
    fixed: bool = False
    reason_code: str | None = None
    ordered: bool = False  # `categories` are levels, lowest first; some may have no rows
    monotone: Direction | None = None  # of the probability of the positive class
    # Other spellings in training, each with its index into `categories`, or None for a gap.
    spellings: Mapping[str, int | None] = field(default_factory=dict)
    common: tuple[int, ...] = ()  # indexes of the categories that enough people share to be shown
    strays: tuple[str, ...] = ()  # those gap words of its reading that were cells of the table
    withheld: tuple[int, ...] = ()  # sorted fingerprints of values that `disclosed` took out
    profile: Profile | None = None  # releases before 0.3.0 kept none

    @property
    def direction(self) -> int:
        """`monotone` as a sign, or 0."""
        return {"increasing": 1, "decreasing": -1, None: 0}[self.monotone]


@dataclass(frozen=True)
class Schema:
    target: str
    outcome: Outcome
    features: tuple[Feature, ...]
    objective: Objective = "f1_macro"
    other_columns: tuple[str, ...] = ()  # in the dataset, but neither feature nor target
    group_column: str | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)  # how mctree.tables parses the rest
    weight_column: str | None = None
    count_column: str | None = None
    split_by_row: bool = False  # the user said that every row is a case of its own

    def tested_by(self, tree: Tree) -> list[Feature]:
        return [self.features[index] for index in tree.tested_features]


@dataclass(frozen=True)
class Problem:
    """What the learner is given. Test rows are only ever counted."""

    schema: Schema
    train: Rows
    test: Rows | None = None
    start_tree: Tree | None = None  # its tests are the top of every candidate
