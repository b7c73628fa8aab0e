"""What one tree answers. The predictor, the CSV, /v2 and the exports all ask this."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, NamedTuple, NotRequired, cast

from typing_extensions import TypedDict

from mctree.errors import Invalid
from mctree.model.arrays import Floats, Indexes
from mctree.model.explain.reasons import REASON_NAMES, PathReason
from mctree.model.rows import Label, Rows
from mctree.model.schema import Schema
from mctree.model.tree import Step, Tree


class CurvePoint(TypedDict):
    """A step of a Kaplan-Meier curve, which holds from `time` on."""

    time: float
    survival: float
    low: float
    high: float
    at_risk: int


class NodeFields(TypedDict):
    """Of a node's training rows. Those after `value` depend on the outcome."""

    n: int
    value: float | None
    label: NotRequired[Label]
    fixed_label: NotRequired[Label]  # the one that the tree's author fixed
    counts: NotRequired[dict[str, int]]
    weighted_counts: NotRequired[dict[str, float]]
    probabilities: NotRequired[dict[str, float]]
    low: NotRequired[float | None]
    high: NotRequired[float | None]
    relativity: NotRequired[float]
    risk: NotRequired[float | None]
    median: NotRequired[float | None]
    group: NotRequired[int | None]
    curve: NotRequired[list[CurvePoint]]


class RuleFields(NodeFields):
    test_counts: NotRequired[dict[str, int] | None]


class Output(NamedTuple):
    """A field of a prediction that depends on the leaf alone."""

    name: str
    by_node: Any  # a number or None; one of `choices`; or an array, with a number for each part
    choices: tuple[Label, ...] = ()
    parts: tuple[Label, ...] = ()
    part_name: str = ""  # what one of its parts is called
    usual_part: int | None = None
    is_exported: bool = True


class Aim(NamedTuple):
    """What a counterfactual gains by reaching another leaf."""

    key: Hashable  # ways with one key compete with each other
    direction: int  # in which the outcome's level moves: 1 or -1


class Answers(ABC):
    """Threads may share it."""

    no_other_answer: ClassVar[str]  # ends "no change gives …"

    def __init__(self, tree: Tree, schema: Schema) -> None:
        self.tree, self.schema = tree, schema

    @property
    @abstractmethod
    def outputs(self) -> Sequence[Output]:
        """The answer itself comes first."""

    @property
    def exported(self) -> list[Output]:
        return [output for output in self.outputs if output.is_exported]

    @property
    def output_names(self) -> list[str]:
        """What an SQL export can give, the default first."""
        own = (output.part_name or output.name for output in self.exported)
        return [*own, "leaf_id", *REASON_NAMES]

    def answer(self, node_id: int) -> dict[str, Any]:
        """`outputs` as JSON."""
        return {output.name: output.by_node[node_id] for output in self.outputs}

    @property
    def row_outputs(self) -> dict[str, str]:
        """The fields that depend on a record too, each with the column that it needs."""
        return {}

    def by_row(self, rows: Rows, leaf_ids: Indexes) -> dict[str, Floats]:
        """Those of `row_outputs` that some row has. NaN where a row has not."""
        return {}

    def about(self) -> dict[str, Any]:
        """What the tree's JSON says of the outcome."""
        return {}

    @abstractmethod
    def node(self, node_id: int) -> NodeFields: ...

    def rule(self, leaf_id: int) -> RuleFields:
        return cast(RuleFields, self.node(leaf_id))

    @abstractmethod
    def verdict(self, leaf_id: int) -> str:
        """An explanation's start, which "because" follows."""

    @abstractmethod
    def evidence(self, leaf_id: int) -> str:
        """An explanation's last sentences."""

    @abstractmethod
    def support(self, leaf_id: int) -> tuple[str, Any]:
        """The name and value of the explanation's field for the leaf's rows."""

    def class_index(self, label: Label, option: str) -> int:
        """Of the class that an option names."""
        raise self.needs_classes(option)

    @abstractmethod
    def reasons(self, path: Sequence[Step], toward: int | None) -> dict[int, PathReason]:
        """By feature, strongest first. They argue for the class `toward`, or for the leaf."""

    @property
    @abstractmethod
    def n_aims(self) -> int:
        """The most that one leaf can have."""

    @abstractmethod
    def aim(self, leaf_id: int, other: int) -> Aim | None:
        """None if the other leaf's answer is as good as the same."""

    @abstractmethod
    def reached(self, other: int, aim: Aim) -> tuple[dict[str, Any], str]:
        """A counterfactual's fields, and the words after "the prediction would"."""

    def needs_classes(self, option: str) -> Invalid:
        detail = f"{option} needs classes, but this tree predicts a {self.schema.outcome.kind}."
        return Invalid(detail, field=option)
