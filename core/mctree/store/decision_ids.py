"""A decision's id is its time, some random bytes, and its row in the request.

So one index gives a log's order, its ranges of time and what has expired, and a process can name
decisions before they are stored.
"""

import re
import secrets
import time

_TIME_BYTES, _RANDOM_BYTES, _ROW_BYTES = 7, 5, 4
_LATEST_MICROSECOND = (1 << 8 * _TIME_BYTES) - 1
_SHOWN = re.compile("dec_([0-9a-f]{32})")


def new_first_id() -> bytes:
    """That of a request's first row."""
    now = (time.time_ns() // 1000).to_bytes(_TIME_BYTES)
    return now + secrets.token_bytes(_RANDOM_BYTES) + bytes(_ROW_BYTES)


def id_of_row(first_id: bytes, row: int) -> bytes:
    return first_id[:-_ROW_BYTES] + row.to_bytes(_ROW_BYTES)


def time_of(decision_id: bytes) -> float:
    return int.from_bytes(decision_id[:_TIME_BYTES]) / 1e6


def bound_at(seconds: float) -> bytes:
    """It sorts after the ids of all earlier decisions, and before all others."""
    return min(max(round(seconds * 1e6), 0), _LATEST_MICROSECOND).to_bytes(_TIME_BYTES)


def shown_id(decision_id: bytes) -> str:
    return f"dec_{decision_id.hex()}"


def parse_id(shown: str) -> bytes | None:
    match = _SHOWN.fullmatch(shown)
    return None if match is None else bytes.fromhex(match[1])
