"""Dates as people write them, as seconds since 1970 (UTC). Anything else parses to NaN."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa

from mctree.model.arrays import Floats
from mctree.model.explain.wording import SECONDS_A_DAY
from mctree.tables.sheet.cells import matching

DATE_ORDERS = ("dmy", "mdy", "ymd")
LATEST_YEAR = 2049  # a two-digit year falls in the century that ends here

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_MOMENT = (datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC) - _EPOCH).total_seconds()
_FIRST_MOMENT = (datetime(1, 1, 1, tzinfo=UTC) - _EPOCH).total_seconds()
_LONGEST = 60
_MONTH_NAMES = (  # English, German, French, Spanish
    "january jan januar janvier janv enero ene",
    "february feb februar février févr febrero",
    "march mar märz mär mrz mars marzo",
    "april apr avril avr abril abr",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet juil julio",
    "august aug août agosto ago",
    "september sep sept septembre septiembre",
    "october oct oktober okt octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember dez décembre déc diciembre dic",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTHS |= {f"{month:{form}}": month for month in range(1, 13) for form in ("", "02")}
_ZONES: dict[str, float] = {  # hours ahead of UTC
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3},
    **{"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "hst": -10},
    **{"mez": 1, "mesz": 2, "sast": 2, "msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9},
    **{"awst": 8, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}
_SHARED_NAMES = {"cst": (-6, 8), "ist": (5.5, 2, 1), "ast": (-4, 3)}  # each of several zones

_TIME = re.compile(
    r"(?:t|,? +(?:at )?|:)(\d\d?)(?::|\.(?=\d\d\.))(\d\d)(?:[:.](\d\d)(?:[.,:](\d{1,9}))?)?"
    r" ?(?:([ap])\.? ?m\.?)? ?"
    r"(?P<zone>(z|utc|msk|mes?z|[a-z]{2,3}t)? ?(?:([-+])([01]?\d):?(\d\d)?)?)$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_YEAR_FIRST = re.compile(r"(\d{4})(?:([-/.])(\d\d?)\2(\d\d?)z?|-(\d\d)|年(\d\d?)月(\d\d?)日)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_NAMED = [
    re.compile(rf"{_DAY}[-/ ]?{_MONTH},?[-/ ]?(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"{_MONTH}[-/ ]{_DAY},?[-/ ](?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"(?P<year>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}"),
    re.compile(rf"{_MONTH}(?:[-/ ]?(?=\d{{4}})|[-']| ')(?P<year>\d{{4}}|\d\d)(?P<day>)"),
    re.compile(r"(?P<month>\d\d?)[-/](?P<year>(?:19|20)\d\d)(?P<day>)"),
    re.compile(r"(?P<year>(?:19|20)\d\d)[/m](?P<month>\d\d?)(?P<day>)"),
]
_ISO = r"^[12]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?%s)%s$"
_ISO_ZONED, _ISO_LOCAL = _ISO % (r"(?:Z|[-+]\d\d:\d\d)", ""), _ISO % ("", "?")

Offsets = tuple[float, ...]  # hours ahead of UTC


def parse_date(
    text: str, order: str | None, latest_year: int = LATEST_YEAR, offsets: Offsets = ()
) -> float:
    """Without an order, a date is read only if its day and month cannot be mistaken.

    A time with no clear zone is read only if the column's `offsets` leave one choice.
    """
    if order is None:
        readings = {parse_date(text, known, latest_year, offsets) for known in DATE_ORDERS}
        readings = {reading for reading in readings if not math.isnan(reading)}
        return readings.pop() if len(readings) == 1 else math.nan
    if len(text) > _LONGEST:
        return math.nan
    text = _WEEKDAY.sub("", " ".join(text.lower().split()))
    time = _TIME.search(text)
    day = _calendar_day(text[: time.start()] if time else text, order, latest_year)
    if day is None:
        return math.nan
    try:
        local = datetime(*day, tzinfo=UTC) - _EPOCH + (_clock(time) if time else timedelta())
        moment = local - timedelta(hours=_offset(time, offsets) if time else (*offsets, 0)[0])
    except ValueError:
        return math.nan
    seconds = float(moment // timedelta(microseconds=1)) / 1e6  # rounded as in bulk
    # Databases write "no end" as their last instant, which any zone may push past the calendar.
    return min(max(seconds, _FIRST_MOMENT), _LAST_MOMENT)


def parse_dates(
    texts: pa.Array, order: str | None, latest_year: int = LATEST_YEAR, offsets: Offsets = ()
) -> Floats:
    """`parse_date` of each text; ISO dates are parsed in bulk, outside the interpreter."""
    seconds = np.full(len(texts), np.nan)
    for pattern, zone in [(_ISO_LOCAL, None), (_ISO_ZONED, "UTC")][len(offsets) > 1 :]:
        if np.isnan(seconds).any():
            iso, ahead = matching(texts, pattern), 0 if zone else round(sum(offsets) * 3.6e9)
            with suppress(pa.ArrowInvalid):  # such as 30 February
                moments = texts.filter(iso).cast(pa.timestamp("us", zone)).cast(pa.int64())
                seconds[iso] = (moments.to_numpy() - ahead) / 1e6
    rest = np.isnan(seconds)
    seconds[rest] = [parse_date(t.as_py(), order, latest_year, offsets) for t in texts.filter(rest)]
    return seconds


def zone_of(text: str) -> str | None:
    """As it is written, in lower case; None if there is no time of day."""
    time = _TIME.search(text.strip().lower()[:_LONGEST])
    return time and time["zone"]


def lacks_zone(text: str) -> bool:
    zone = zone_of(text)
    return zone == "" or bool(zone and zone.isalpha() and zone not in {*_ZONES, *_SHARED_NAMES})


def offsets_of(texts: Sequence[str]) -> Offsets:
    """Those that the times state, commonest first; empty if the zone of any time stays unclear."""
    times = [t for text in texts if (t := _TIME.search(text.strip().lower()[:_LONGEST]))]
    names = {time["zone"] for time in times}
    known = (-6,) if "cdt" in names else (0,)  # Chicago's summer time tells which CST is meant
    stated = Counter(_offset(time, known) for time in times if time["zone"])
    if any(map(math.isnan, stated)) or (len(stated) > 1 and "" in names):
        return ()
    return tuple(hours for hours, _ in stated.most_common()) or (0,)


def has_short_year(text: str) -> bool:
    return re.search(r"\d{4}", _TIME.sub("", text.lower())) is None


def iso_date(seconds: float) -> str:
    moment = _EPOCH + timedelta(seconds=seconds)
    if seconds % SECONDS_A_DAY == 0:
        return moment.date().isoformat()
    return moment.isoformat().replace("+00:00", "Z")


def _calendar_day(text: str, order: str, latest_year: int) -> tuple[int, int, int] | None:
    if match := _YEAR_FIRST.fullmatch(text):
        month, day = match[3] or match[5] or match[6], match[4] or match[7] or 1
        return int(match[1]), int(month), int(day)
    if match := _YEAR_LAST.fullmatch(text):
        first, mark, second, last = match.groups()
        if mark == "." and len(last) == 2 and len(first + second) < 4:
            return None  # 1.2.10 is a version
        if order == "ymd" and (len(first), len(last)) != (2, 2):
            return None
        fields = dict(zip(order, (first, second, last), strict=True))
        return _year(fields["y"], latest_year), int(fields["m"]), int(fields["d"])
    for pattern in _NAMED:
        if (match := pattern.fullmatch(text)) and (month := _MONTHS.get(match["month"])):
            return _year(match["year"], latest_year), month, int(match["day"] or 1)
    return None


def _year(digits: str, latest: int) -> int:
    return int(digits) if len(digits) == 4 else latest - (latest - int(digits)) % 100


def _clock(time: re.Match[str]) -> timedelta:
    hour, minute, second = (int(part or 0) for part in time.groups()[:3])
    fraction, half = time.groups()[3:5]
    if hour > (12 if half else 24) or minute > 59 or second > 60:
        raise ValueError("not a time of day")
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    microseconds = int((fraction or "").ljust(6, "0")[:6])
    return timedelta(hours=hour, minutes=minute, seconds=second, microseconds=microseconds)


def _offset(time: re.Match[str], offsets: Offsets) -> float:
    """NaN if it is unclear."""
    name, sign, hours, minutes = time.groups()[6:]
    if sign:
        return _ZONES.get(name, 0) + int(f"{sign}1") * (int(hours) + int(minutes or 0) / 60)
    if name in _ZONES:
        return _ZONES[name]
    if not offsets:  # as readings that were stored without any have always done
        return {None: 0, "cst": -6}.get(name, math.nan)
    fitting = [h for h in offsets if h in _SHARED_NAMES.get(name, offsets) and (h or not name)]
    return fitting[0] if len(fitting) == 1 else math.nan
