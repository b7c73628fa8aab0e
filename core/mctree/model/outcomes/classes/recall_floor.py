"""What a floor on recall does to the verdict between two trees."""

from typing import NamedTuple

from mctree.model.quality.verdict import (
    FINDINGS,
    ROUNDING,
    SIDES,
    Differences,
    Side,
    Verdict,
    Winner,
    difference_text,
)

# Labels can gain every other metric by missing events.
_FAIR = ("auc", "ks", "log_loss", "brier", "recall")


class Recall(NamedTuple):
    value: float
    high: float


def held_to_floor(
    plain: Verdict, found: Differences, floor: float | None, recalls: dict[Side, Recall]
) -> Verdict:
    name, better, by_metric, text = (
        plain["metric"],
        plain["better"],
        plain["by_metric"],
        plain["text"],
    )
    missing = [] if floor is None else _missing(floor, recalls)
    if floor is not None and missing:
        by_metric = {
            k: None if w in missing and k not in _FAIR else w for k, w in by_metric.items()
        }
        better, finding = _under_floor(better, floor, recalls, missing)
        text = f"{finding}. {difference_text(name, found[name])}"
    elif name == "specificity" and better and by_metric["recall"] not in (None, better):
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
        f"{FINDINGS[winner] if winner else 'Neither tree can be called better'}: "
        f"{who if meeting else 'both miss'} the recall of {100 * floor:g}% that was asked for. "
        f"This tree catches {recalls['this'].value:.1%} of the events, and the other "
        f"{recalls['that'].value:.1%}"
    )
