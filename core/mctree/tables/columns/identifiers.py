"""Columns that name a row or a person instead of describing one."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from mctree.model.arrays import Floats

Role = Literal["identifier", "repeating_identifier", "free_text"]

_ENOUGH_ROWS = 20  # in fewer, any column may be all different by chance
_UNIQUE = 0.95
_EXPECTED_TIES = 7  # to find none then has a chance of one in a thousand
_LONG_NUMBER = 10  # digits
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|#")
_LAST_WORD = re.compile(r".*id|identifier|mrn|ssn")  # pid and custid too
_NO_ID = re.compile(r"aid|bid|mid|.*(paid|caid|..oid|acid|lipid|fluid|liquid|solid|grid|covid)")
_NUMBER_WORDS = {"no", "nr", "num", "number", "key", "ref", "code", "#"}
_SUBJECTS = {
    *("patient", "subject", "participant", "person", "customer", "client", "member", "user"),
    *("applicant", "borrower", "employee", "student", "respondent", "household"),
}
_PERSONAL = {
    *("email", "emailaddress", "fullname"),
    *(subject + what for subject in _SUBJECTS for what in ("name", "email")),
}
_RECORDS = {"case", "record", "row", "index", "serial", "unnamed"}
_ROW_NUMBERS = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1|level_0|row\.?names")  # pandas's and R's
_PHONES = {"phone", "telephone", "tel", "mobile", "cellphone", "fax", "telefon", "phonenumber"}
_NUMBERED = {"account", "loan", "order", "invoice", "sample", "application", "policy", "ticket"}


def role_of_numbers(name: str, present: Floats, n_distinct: int) -> Role | None:
    """`present` is the whole numbers of a column, in the order of its rows."""
    if _ROW_NUMBERS.fullmatch(name) and n_distinct >= min(len(present), _ENOUGH_ROWS) > 0:
        return "identifier"
    if n_distinct >= max(_ENOUGH_ROWS, _UNIQUE * len(present)):
        # Telephone and account numbers have one length. So have times, which start with 20 at most.
        low, high = (str(int(number)) for number in (present.min(), present.max()))
        may_be_times = high[:2] <= "20" and len(high) != _LONG_NUMBER + 1
        if len(low) == len(high) >= _LONG_NUMBER and not may_be_times:
            return "identifier"
    if len(present) >= _ENOUGH_ROWS and n_distinct == len(present):
        counts_rows = present.min() in (0, 1) or present.min() >= 1000 or len(present) >= 200
        if counts_rows and "rank" not in name.lower() and _are_handed_out(present):
            return "identifier"
    return _role_by_name(name, len(present), n_distinct)


def role_of_texts(name: str, distinct: Sequence[str], n_present: int) -> Role | None:
    if _ROW_NUMBERS.fullmatch(name) and len(distinct) == n_present:
        return "identifier"
    if len(distinct) >= _ENOUGH_ROWS:
        sample = distinct[:: len(distinct) // 200 + 1]
        wordy = np.mean([len(text.split()) for text in sample]) >= 4
        if wordy and len(distinct) > n_present / 2:
            return "free_text"
        if len(distinct) >= _UNIQUE * n_present:
            return "identifier"
    return _role_by_name(name, n_present, len(distinct))


def look_like_serial_codes(distinct: Sequence[str], n_present: int) -> bool:
    """Whether the values are like P001, P002, each on a few rows."""
    if len(distinct) < max(_ENOUGH_ROWS, n_present / 20):
        return False
    shapes = {re.sub(r"\d+", "0", text) for text in distinct[:1000]}
    return len(shapes) == 1 and shapes != {"0"}


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def names_people(name: str) -> bool:
    """Whether a column of this name would be a group column, if its values repeated."""
    return _role_by_name(name, 2 * _ENOUGH_ROWS, _ENOUGH_ROWS) == "repeating_identifier"


def _are_handed_out(distinct: Floats) -> bool:
    """Whether whole numbers that all differ were given out in turn, rather than measured."""
    n, ordered = len(distinct), np.sort(distinct)
    steps = np.diff(ordered)
    if steps.min() == steps.max() > 1:  # the settings of an experiment
        return False
    # Measurements this close together would have had so many ties. Deleted rows leave holes.
    if n / (2 * np.median(steps)) >= _EXPECTED_TIES:
        return True
    in_order = abs(np.sign(np.diff(distinct)).sum()) == n - 1
    off_line = np.abs(ordered - np.linspace(ordered[0], ordered[-1], n)).max()
    may_be_times = ordered[0] >= 10 ** (_LONG_NUMBER - 1)
    return bool(in_order and n >= 50 and not may_be_times and 1 < off_line < np.ptp(ordered) / 10)


def _role_by_name(name: str, n_present: int, n_distinct: int) -> Role | None:
    words = words_of(name)
    if not words or n_distinct < 10:
        return None
    if (
        words[-1] in _PHONES or (words[0] in _PHONES and words[-1] in _NUMBER_WORDS)
    ) and 2 * n_distinct > n_present:
        return "identifier"
    stem = "".join(words).removesuffix("id")
    numbered = words[-1] in _NUMBER_WORDS
    if numbered:
        stem = "".join(words[:-1])
    of_subject = stem in _SUBJECTS or stem in _PERSONAL
    ends_in_id = _LAST_WORD.fullmatch(words[-1]) and not _NO_ID.fullmatch(words[-1])
    is_id = ends_in_id or (words[0] == "id" and len(words) == 2)
    if n_distinct >= _UNIQUE * n_present:
        named = is_id or of_subject or stem in _RECORDS or (numbered and stem in _NUMBERED | {""})
        return "identifier" if named else None
    # A branch_id with a few values on many rows each is an ordinary category.
    many = n_distinct >= max(_ENOUGH_ROWS, n_present / 20)
    if of_subject or words == ["id"] or (many and (is_id or (numbered and stem in _NUMBERED))):
        return "repeating_identifier"
    return None
