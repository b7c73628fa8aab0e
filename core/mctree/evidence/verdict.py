"""Which of two trees is better, in a field and in words."""

from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from mctree.model.quality.metrics import METRICS

Side = Literal["this", "that"]
Winner = Side | None

ROUNDING = 1e-12
SIDES: tuple[Side, Side] = ("this", "that")
# Labels can gain every other metric by missing events.
_FAIR = ("auc", "ks", "log_loss", "brier", "recall")
_FINDINGS: dict[Winner, str] = {
    "this": "This tree is better, beyond chance",
    "that": "The other tree is better, beyond chance",
    None: "These rows cannot tell which tree is better",
}


class Recall(NamedTuple):
    value: float
    high: float


class Difference(TypedDict):
    value: float
    low: float
    high: float


class Verdict(TypedDict):
    """A tree is `better` where the interval of the difference excludes zero.

    One that `misses_floor` never is. Its recall is under `min_recall`, and either beyond chance or
    under the other tree's too.
    """

    metric: str
    better: Winner
    text: str
    by_metric: dict[str, Winner]
    min_recall: float | None
    misses_floor: list[Side]


Differences = dict[str, Difference | None]


def verdict(
    found: Differences, name: str, floor: float | None, recalls: dict[Side, Recall]
) -> Verdict:
    missing = [] if floor is None else _missing(floor, recalls)
    by_metric = {key: _winner(key, difference) for key, difference in found.items()}
    better = by_metric[name]
    finding = _FINDINGS[better]
    if floor is not None and missing:
        by_metric |= {k: None for k, w in by_metric.items() if w in missing and k not in _FAIR}
        better, finding = _under_floor(better, floor, recalls, missing)
    text = f"{finding}. {_difference_text(name, found[name])}"
    if (
        name == "specificity"
        and better
        and not missing
        and by_metric["recall"] not in (None, better)
    ):
        text += " The tree with the better specificity has the worse recall."
    return {
        "metric": name,
        "better": better,
        "text": text,
        "by_metric": by_metric,
        "min_recall": floor,
        "misses_floor": missing,
    }


def _missing(floor: float, recalls: dict[Side, Recall]) -> list[Side]:
    """A recall that is tuned to a floor falls a little short on half of all new samples. That is
    forgiven, unless the other tree catches more."""
    best = max((recall.value for recall in recalls.values()), default=0)
    return [
        side
        for side, recall in recalls.items()
        if recall.high < floor or recall.value < min(floor, best) - ROUNDING
    ]


def _under_floor(
    better: Winner, floor: float, recalls: dict[Side, Recall], missing: list[Side]
) -> tuple[Winner, str]:
    """A tree that meets the floor beats one that misses it by more than chance explains."""
    meeting = [side for side in SIDES if side not in missing]
    is_clear = meeting and (better in meeting or recalls[missing[0]].high < floor)
    winner = meeting[0] if is_clear else None
    who = {"this": "this tree misses", "that": "the other tree misses"}[missing[0]]
    return winner, (
        f"{_FINDINGS[winner] if winner else 'Neither tree can be called better'}: "
        f"{who if meeting else 'both miss'} the recall of {100 * floor:g}% that was asked for. "
        f"This tree catches {recalls['this'].value:.1%} of the events, and the other "
        f"{recalls['that'].value:.1%}"
    )


def _difference_text(name: str, difference: Difference | None) -> str:
    metric = METRICS[name]
    if difference is None:
        return f"{metric.title} has no value on them."
    value, low, high = (
        f"{100 * x:+.1f}" if metric.percent else f"{x:+.4f}"
        for x in (difference["value"], difference["low"], difference["high"])
    )
    return (
        f"{metric.title}, this tree less the other: {value}"
        f"{' points' if metric.percent else ''} (95% interval {low} to {high})."
    )


def _winner(name: str, difference: Difference | None) -> Winner:
    if difference is None or difference["low"] <= 0 <= difference["high"]:
        return None
    return "this" if (difference["low"] > 0) == METRICS[name].higher_is_better else "that"
