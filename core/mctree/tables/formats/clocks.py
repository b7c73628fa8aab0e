"""The dates and durations of binary files, which are numbers with a display format."""

import datetime
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from mctree.model.explain.wording import SECONDS_A_DAY
from mctree.tables.sheet.cells import REAL, Cells, matching, spell

# By package: what the numbers of each format are, whatever its width.
_SAS = {
    "day": r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|W(EEK|ORD)DAT[EX]"
    r"|JUL(IAN|DAY)|(YY)?WEEK[UVW]|YEAR|QTRR?|MON(TH|NAME)|(WEEK)?DAY|DOWNAME|(IS|E|B)8601DA"
    r"|NLDATE[A-Z]*|[A-Z]{3}DF(D[DEN]|DWN|M[NY]|W[DK]X)|MINGUO|NENGO",
    "moment": r"DATE(TIME|AMPM)|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(IS|E|B)8601(D[TNXZ]|LX)"
    r"|NLDATM[A-Z]*|[A-Z]{3}DFDT",
    "length": r"TIME(AMPM)?|HHMM|MMSS|HOUR|TOD|(IS|E|B)8601(T[MXZ]|LZ)|NLTIM(E|AP)",
}
_FORMATS = {
    "sav": {"day": "[AEJS]?DATE|(Q|MO|WK)YR", "moment": "DATETIME|YMDHMS", "length": "[DM]?TIME"},
    "dta": {
        "day": "%-?t?d.*",
        "length": "%-?t[cC](?!.*([CDJNYcdjny]|Mon)).+",
        "moment": "%-?t[cC].*",
        **{period: f"%-?t{period[0]}.*" for period in ("week", "month", "quarter", "half")},
    },
}
_MONTHS = {"month": 1, "quarter": 3, "half": 6}
# A tree of release 0.2.0 tests the bare numbers of any other format.
_ALWAYS_DATES = re.compile(r"([AEJS]?DATE(TIME)?|(DDMMYY|MMDDYY|YYMMDD).?|%t?[dcC])[\d.]*")
_LONGEST = 3650 * SECONDS_A_DAY  # more is a moment whose date is not shown
_FARTHEST = 3e11  # seconds, past the year 9999

_TIME = r"^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?$"
_ODS_LENGTH = r"^-?P(\d{1,5}D)?T\d{1,6}H(\d\d?M)?(\d\d?(\.\d+)?S)?$"
_PAST_MIDNIGHT = r"^1900-\d\d-\d\d(T[\d:.]+)?$"
_DURATION = TypeAdapter(datetime.timedelta)


def timed(form: str, display: str | None, numbers: Cells) -> Cells | None:
    """A column of SPSS, Stata or SAS as dates or seconds, if its `display` format says so."""
    patterns = _FORMATS.get(form, _SAS).items()
    display = (display or "") if form == "dta" else (display or "").upper()
    unit = next((u for u, p in patterns if re.fullmatch(rf"({p})[\d.]*", display)), None)
    if unit is None:
        return None
    origin = np.datetime64("1582-10-14" if form == "sav" else "1960-01-01")
    counts = numbers.entries.to_numpy()
    gaps = np.isnan(counts)
    if unit in ("length", "moment"):
        seconds = counts / (1000 if form == "dta" else 1)
        ticks = np.rint(np.nan_to_num(seconds).clip(-_FARTHEST, _FARTHEST) * 1e6).astype(np.int64)
        if unit == "length" and np.abs(ticks).max(initial=0) < _LONGEST * 1e6:
            lengths, is_time = Cells.of_numbers(seconds), (seconds >= 0) & (seconds < SECONDS_A_DAY)
            times = pa.array(ticks * is_time, pa.time64("us")).cast(pa.string())
            return lengths.with_words(Cells.of_texts(pc.if_else(is_time, times, lengths.texts)))
        moments = origin + ticks.astype("m8[us]")
    else:
        counts = np.nan_to_num(counts / SECONDS_A_DAY if form == "sav" else counts)
        whole = np.floor(counts.clip(-4e6, 4e6)).astype(np.int64)
        if unit == "week":  # each year has 52, and the first starts on 1 January
            origin, whole = (origin.astype("M8[Y]") + whole // 52).astype("M8[D]"), whole % 52 * 7
        elif unit in _MONTHS:
            origin, whole = origin.astype("M8[M]"), whole * _MONTHS[unit]
        moments = (origin + whole).astype("M8[D]")
    dates = Cells.of_texts(pa.array(moments, mask=gaps).cast(pa.string()))
    return dates if _ALWAYS_DATES.fullmatch(display) else numbers.with_words(dates).as_words()


def with_durations(cells: Cells) -> Cells:
    """A workbook's times are durations, in seconds, if any of them is 24 hours or more."""
    if cells.is_numbers:
        return cells
    found = matching(cells.entries, f"{_TIME}|{_ODS_LENGTH}|{_PAST_MIDNIGHT}")
    if not found.any():
        return cells
    texts = cells.entries.filter(found)
    seconds = pa.array([_seconds(text) for text in texts.to_pylist()], pa.string())
    entries, tags = pc.replace_with_mask(cells.entries, found, seconds), cells.tags.copy()
    tags[found] = REAL
    both = replace(cells, entries=entries, tags=tags).with_words(cells)
    is_long = matching(texts, _TIME).any() and matching(texts, _PAST_MIDNIGHT).any()
    has_dates = matching(entries, r"^\d{4}-").any()  # among which 1900 stands for a gap
    is_length = (is_long and not has_dates) or matching(texts, _ODS_LENGTH).any()
    return both if is_length else both.as_words()


def _seconds(text: str) -> str:
    if not text.startswith("1900"):
        return spell(_DURATION.validate_python(text))[0]
    try:
        moment = datetime.datetime.fromisoformat(text)
    except ValueError:
        return ""
    # Excel counts a 29 February 1900.
    return spell(moment - datetime.datetime(1899, 12, 31 if moment.month < 3 else 30))[0]
