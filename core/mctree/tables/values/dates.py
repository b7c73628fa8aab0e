"""Dates as people write them, as seconds since 1970 (UTC). Anything else parses to NaN."""

import math
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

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
_ZONES = {  # hours ahead of UTC
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}

_TIME = re.compile(
    r"(?:t|,? +(?:at )?|:)(\d\d?)(?::|\.(?=\d\d\.))(\d\d)(?:[:.](\d\d)(?:[.,:](\d{1,9}))?)?"
    rf" ?(?:([ap])\.? ?m\.?)? ?({'|'.join(_ZONES)})? ?(?:([-+])(\d\d?):?(\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_YEAR_FIRST = re.compile(r"(\d{4})(?:([-/.])(\d\d?)\2(\d\d?)|-(\d\d)|年(\d\d?)月(\d\d?)日)")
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
_ISO = r"^[12]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?Z?$"


def parse_date(text: str, order: str | None, latest_year: int = LATEST_YEAR) -> float:
    """Without an order, a date is read only if its day and month cannot be mistaken."""
    if order is None:
        readings = {parse_date(text, known, latest_year) for known in DATE_ORDERS}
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
        moment = datetime(*day, tzinfo=UTC) - _EPOCH + (_clock(time) if time else timedelta())
    except ValueError:
        return math.nan
    seconds = float(moment // timedelta(microseconds=1)) / 1e6  # rounded as in bulk
    return seconds if _FIRST_MOMENT <= seconds <= _LAST_MOMENT else math.nan


def parse_dates(texts: pa.Array, order: str | None, latest_year: int = LATEST_YEAR) -> Floats:
    """`parse_date` of each text; ISO dates are parsed in bulk, outside the interpreter."""
    iso = matching(texts, _ISO)
    seconds = np.full(len(texts), np.nan)
    try:
        moments = pc.ascii_rtrim(texts.filter(iso), "Z").cast(pa.timestamp("us"))
        seconds[iso] = moments.cast(pa.int64()).to_numpy() / 1e6
    except pa.ArrowInvalid:  # such as 30 February
        iso = np.zeros_like(iso)
    seconds[~iso] = [parse_date(text.as_py(), order, latest_year) for text in texts.filter(~iso)]
    return seconds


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
    fraction, half, zone_name, sign, zone_hours, zone_minutes = time.groups()[3:]
    if hour > (12 if half else 24) or minute > 59 or second > 60:
        raise ValueError("not a time of day")
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    zone = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    microseconds = int((fraction or "").ljust(6, "0")[:6])
    local = timedelta(hours=hour, minutes=minute, seconds=second, microseconds=microseconds)
    local -= timedelta(hours=_ZONES.get(zone_name, 0))
    return local + zone if sign == "-" else local - zone
