"""The one family of errors that users can cause or must act on, and their milder kin."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, NotRequired

from rapidfuzz import fuzz, process
from typing_extensions import TypedDict

_COMPARED_LENGTH = 64  # up to this, one comparison takes a step for each character
_LEAST_LIKENESS = 60  # of 100


class Notice(TypedDict):
    """A warning: the work went on, but the user should know."""

    code: str
    message: str
    column: NotRequired[str]


class FieldError(NamedTuple):
    field: str
    message: str


class MctreeError(Exception):
    """`detail` names the column, row or option at fault and says how to mend it."""

    def __init__(
        self, detail: str, *, field: str | None = None, errors: Sequence[FieldError] = ()
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.errors = [FieldError(field, detail)] if field is not None else list(errors)


class Malformed(MctreeError, ValueError):
    """The input is not the syntax that it claims to be."""


class Invalid(MctreeError, ValueError):
    """The input is readable, but its content is wrong or ambiguous."""


class UnsupportedFormat(MctreeError, ValueError):
    """The input is of a kind that is not read."""


class OverLimit(MctreeError, ValueError):
    """The input is larger than a configured limit."""


class Forbidden(MctreeError):
    """The caller's key does not allow it."""


class NotFound(MctreeError):
    """Nothing has this id or name."""


class Conflict(MctreeError):
    """The request is right, but not in the present state."""


class Outdated(Conflict):
    """The request was made on a condition that no longer holds."""


class QueueFull(MctreeError):
    """Too many jobs are waiting."""


class StoreUnavailable(MctreeError):
    """The database cannot be used now."""


class DiskFull(StoreUnavailable):
    """There is no room to write. Deleting and cancelling still work."""


class TooSlow(MctreeError):
    """The input stopped arriving."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the nearest known name, or "" if none is near."""
    nearest = process.extractOne(
        name, list(known), scorer=fuzz.ratio, processor=_compared, score_cutoff=_LEAST_LIKENESS
    )
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def _compared(name: str) -> str:
    return name[:_COMPARED_LENGTH].casefold()
