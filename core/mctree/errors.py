"""The one family of errors that users can cause or must act on, and their milder kin."""

import difflib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, NotRequired

from typing_extensions import TypedDict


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


class NotFound(MctreeError):
    """Nothing has this id or name."""


class Conflict(MctreeError):
    """The request is right, but not in the present state."""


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
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold()[:200], by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
