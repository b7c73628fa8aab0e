"""A pair of columns that looks like a time followed, and how that follow-up ended."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from typing_extensions import TypedDict

from mctree.tables.columns.identifiers import words_of

_TIME = re.compile(r"(fu|surv|os|rfs|pfs|dfs|[rdt])?time|follow|followup|duration|tenure|tte|aval")
_UNIT = re.compile(r"days|weeks|months|years|survival")
_STATUS = re.compile(r"(fu)?stat(us)?|event|cens(or(ed|ing)?)?|cnsr|dea(d|th)|died|relapsed?|recur")
_MOST_STATES = 4
_FEWEST_TIMES = 11


class FollowUp(TypedDict):
    target: str
    event_column: str


def follow_up(columns: Sequence[Mapping[str, Any]]) -> FollowUp | None:
    """`columns` are as `Table.describe` gives them."""
    states = [
        column["name"]
        for column in columns
        if 2 <= column["n_distinct"] <= _MOST_STATES and _names_a_status(column["name"])
    ]
    times = [
        column["name"]
        for column in columns
        if column["kind"] == "numeric"
        and column["n_distinct"] >= _FEWEST_TIMES
        and _names_a_time(column["name"])
    ]
    pairs = [FollowUp(target=time, event_column=state) for time in times for state in states]
    # Of several pairs, os_months goes with os_status.
    return max(pairs, key=_shared_words, default=None)


def _names_a_status(name: str) -> bool:
    words = words_of(name)
    others = set(words) - {"os", "rfs", "pfs", "dfs", "vital", "survival", "is", "overall"}
    return bool(others) and all(map(_STATUS.fullmatch, others))  # but no marital status


def _names_a_time(name: str) -> bool:
    words = words_of(name)
    others = set(words) - {"os", "rfs", "pfs", "dfs", "overall"}
    return any(map(_TIME.fullmatch, words)) or (bool(others) and all(map(_UNIT.fullmatch, others)))


def _shared_words(pair: FollowUp) -> int:
    return len(set(words_of(pair["target"])) & set(words_of(pair["event_column"])))
