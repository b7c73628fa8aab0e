"""Ids. A tree's id is its job's and its place in the search, so it survives a retry."""

import re
import secrets
from typing import Literal, NamedTuple

from mctree.errors import Invalid

NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
BASELINE_SEQ = -1

Origin = Literal["search", "baseline", "user"]

_RANDOM = "[0-9a-f]{20}"
_ID = re.compile(f"[a-z]+_{_RANDOM}")
_TREE_ID = re.compile(f"tree_({_RANDOM})_(?:baseline|(user)?(0|[1-9][0-9]{{0,8}}))")


class TreeKey(NamedTuple):
    job_id: str
    origin: Origin
    number: int  # a candidate's `seq`, or the number of a user's tree


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


def searchable(given: str) -> str:
    """`given` if it could be an id, else text that matches none and that any database takes."""
    return given if _ID.fullmatch(given) else ""


def tree_id(job_id: str, seq: int) -> str:
    return _tree_id(job_id, "baseline" if seq == BASELINE_SEQ else str(seq))


def user_tree_id(job_id: str, number: int) -> str:
    return _tree_id(job_id, f"user{number}")


def parse_tree_id(given: str) -> TreeKey | None:
    match = _TREE_ID.fullmatch(given)
    if match is None:
        return None
    if match[3] is None:
        return TreeKey(f"job_{match[1]}", "baseline", BASELINE_SEQ)
    return TreeKey(f"job_{match[1]}", "user" if match[2] else "search", int(match[3]))


def _tree_id(job_id: str, place: str) -> str:
    return f"tree_{job_id.removeprefix('job_')}_{place}"


def check_name(name: str, of: str, field: str = "name") -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise Invalid(
            f"{name!r} cannot name {of}. Use up to 100 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit.",
            field=field,
        )


def searchable_name(name: str) -> str:
    """The name of a model or a key, or one that finds nothing."""
    return name if re.fullmatch(NAME_PATTERN, name) else ""
