"""Ids. A tree's id is its job's and its place in the search, so it survives a retry."""

import re
import secrets

BASELINE_SEQ = -1

_RANDOM = "[0-9a-f]{20}"
_ID = re.compile(f"[a-z]+_{_RANDOM}")
_TREE_ID = re.compile(f"tree_({_RANDOM})_(baseline|0|[1-9][0-9]{{0,8}})")


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


def searchable(given: str) -> str:
    """`given` if it could be an id, else text that matches none and that any database takes."""
    return given if _ID.fullmatch(given) else ""


def tree_id(job_id: str, seq: int) -> str:
    return f"tree_{job_id.removeprefix('job_')}_{'baseline' if seq == BASELINE_SEQ else seq}"


def parse_tree_id(given: str) -> tuple[str, int] | None:
    """The job's id and the tree's sequence number."""
    match = _TREE_ID.fullmatch(given)
    if match is None:
        return None
    return f"job_{match[1]}", BASELINE_SEQ if match[2] == "baseline" else int(match[2])
