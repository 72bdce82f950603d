"""Dates and times in their common spellings. A time with a zone becomes UTC."""

import math
import re
from calendar import monthrange
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.io.distinct import distinct
from tablebayes.io.pool import is_worth_pool, matching, replaced, taken
from tablebayes.io.readings import Readings

Moments = NDArray[np.datetime64]
Pair = tuple[datetime | None, datetime | None]  # with the day first, and with the month first

MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:size]: number for number, name in enumerate(MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
MONTH = "(?:" + "|".join(sorted(MONTHS, key=len, reverse=True)) + r")\.?"
DAY, YEAR, GAP = "[0-9]{1,2}(?:st|nd|rd|th)?", "(?:[0-9]{4}|[0-9]{2})", r"(?:[/-]|[.,]?\s{0,4})"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
DATES = (
    r"[0-9]{4}(?:[/-]|\. ?|年)[0-9]{1,2}(?:[/-]|\. ?|月)[0-9]{1,2}[日.]?",
    rf"[0-9]{{1,2}}[/-][0-9]{{1,2}}[/-]{YEAR}",
    r"[0-9]{1,2}\. ?[0-9]{1,2}\. ?[0-9]{4}|[0-9]{2}\.[0-9]{2}\.[0-9]{2}",  # 1.2.10 is a version
    rf"(?:{DAY}|[0-9]{{4}}){GAP}{MONTH}{GAP}(?:{YEAR}|{DAY})",
    rf"{MONTH}{GAP}{DAY}(?:[/-]|,\s*|\s+){YEAR}",
)
TIME = (
    r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}(?:[.,][0-9]+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?(?:([+-])([0-9]{2}):?([0-9]{2})?)?"
)
MOMENT = rf"(?i)^{WEEKDAY}({'|'.join(DATES)})(?:(?:t|,?\s+){TIME})?$"
# Of a text that matches MOMENT, in which only a time has colons.
BEFORE_TIME, FROM_TIME = r"^[^:]*(?:[^0-9:]|$)", r"(?is)(?:t|,?\s+)[0-9]{1,2}:.*"
ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]{1,6})?Z?)?$"
SERIAL = r"^[2-5][0-9]{4}(?:\.[0-9]+)?$"  # from 1954 to 2064
SERIAL_ZERO = np.datetime64("1899-12-30", "us")
SHORT = r"^[0-9]{2}[/.][0-9]{2}[/.][0-9]{2}(?:[^0-9]|$)"  # may begin or end with its year
WEEK, SHORTEST_MONTH, SEASON = 7, 28, 3  # days, days and months: the least that show a daily or a monthly series
NEITHER: Pair = (None, None)
FIRST, LAST = np.datetime64(datetime.min), np.datetime64(datetime.max)


def date_readings(texts: pl.Series, date_format: str | None, digits_too: bool = False) -> Readings:
    """Read trimmed texts as dates, with the day first and with the month first.

    `digits_too` also takes 20240131, and 45322 as a spreadsheet counts the days.
    """
    both = np.full((2, len(texts)), np.datetime64("NaT", "us"))

    def read(pattern: str, reader: Callable[[pl.Series], Moments]) -> None:
        rows = np.flatnonzero(np.isnat(both[0]) & np.isnat(both[1]))
        if len(rows) and len(rows := rows[matching(taken(texts, rows), pattern)]):
            both[:, rows] = reader(taken(texts, rows))

    if date_format:
        read("[0-9]", partial(_in_format, date_format))
    elif is_worth_pool(texts):
        read(ISO, _iso)
    if digits_too:
        read("^[0-9]{8}$", partial(_in_format, "%Y%m%d"))
        read(SERIAL, _serial)
    read(MOMENT, partial(_moments, date_format))
    return Readings(both[0], both[1])


def has_points(date: str) -> bool:
    """Say whether a date is like 01.02.2024, which nearly everyone writes with the day first."""
    return bool(re.search(r"[0-9]\. ?[0-9]+\.", date))


def short_dates(texts: pl.Series) -> frozenset[str]:
    """Return the distinct dates such as 23/01/05 that the texts begin with."""
    return frozenset(text[:8] for text in taken(texts, np.flatnonzero(matching(texts, SHORT))).to_list())


def may_begin_with_year(dates: Collection[str]) -> bool:
    """Say whether short dates, read with the year first, make a calendar that is likelier than with the year last."""
    fields = [(int(date[:2]), int(date[3:5]), int(date[6:])) for date in dates]
    firsts, months, lasts = ({date[at] for date in fields} for at in range(3))
    if max(months) > 12 or max(lasts) > 31 or min(lasts) < 1 or firsts <= {30, 31}:  # the last is a fiscal year's end
        return False
    if len(lasts) > max(WEEK, 2 * len(firsts)):  # daily
        return True
    are_month_ends = all(day >= monthrange(2001, month)[1] for _, month, day in fields if month) and len(months) > 1
    is_run = max(firsts) - min(firsts) < len(firsts) and len(months) >= SEASON
    return len(firsts) < SHORTEST_MONTH and (lasts == {1} or are_month_ends or (len(lasts) == 1 and is_run))


def _in_format(format_: str, texts: pl.Series) -> Moments:
    def moment(text: str) -> datetime | None:
        with suppress(ValueError, OverflowError):
            found = datetime.strptime(text, format_)
            return found.astimezone(UTC).replace(tzinfo=None) if found.tzinfo else found
        return None

    return _as_array(map(moment, texts.to_list()))


def _iso(texts: pl.Series) -> Moments:
    """Read the commonest form of all. Polars is quick only with a format of fixed width."""
    whole = (texts + " 00:00:00").str.slice(0, 19).str.replace("T", " ", literal=True)
    seconds = whole.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False, cache=False)
    fractions = texts.str.slice(19).str.strip_suffix("Z").cast(pl.Float64, strict=False).fill_null(0)
    return np.asarray(seconds.to_numpy() + np.rint(fractions.to_numpy() * 1e6).astype("timedelta64[us]"))


def _serial(texts: pl.Series) -> Moments:
    return np.asarray(SERIAL_ZERO + np.rint(texts.cast(pl.Float64).to_numpy() * 86_400).astype("timedelta64[s]"))


def _moments(date_format: str | None, texts: pl.Series) -> Moments:
    """Read texts that match MOMENT in both orders. Days and times each recur far more than the two together."""
    day_codes, days = distinct(replaced(texts, FROM_TIME, ""))
    time_codes, times = distinct(replaced(texts, BEFORE_TIME, ""))
    both = np.array([_as_array(way) for way in zip(*map(_days, days.to_list()), strict=True)])
    if date_format and not date_format.lower().startswith("%y"):
        both[:] = both[0 if date_format.find("%d") < date_format.find("%m") else 1]
    microseconds = np.array(list(map(_time, times.to_list()))).astype("timedelta64[us]")
    both = both[:, day_codes] + microseconds[time_codes]
    return np.where((both >= FIRST) & (both <= LAST), both, np.datetime64("NaT"))


def _as_array(moments: Iterable[datetime | None]) -> Moments:
    return pl.Series(list(moments), dtype=pl.Datetime("us")).to_numpy()


@lru_cache(maxsize=1 << 15)
def _days(text: str) -> Pair:
    fields = re.findall("[0-9]+", text)
    if month := next((MONTHS[word] for word in re.findall("[a-z]+", text.lower()) if word in MONTHS), None):
        if len(fields) != 2:
            return NEITHER
        day, year = reversed(fields) if len(fields[0]) == 4 else fields
        return (_day(year, month, int(day)),) * 2
    if len(fields) != 3:
        return NEITHER
    if len(fields[0]) == 4:
        return (_day(fields[0], int(fields[1]), int(fields[2])),) * 2
    first, second = _day(fields[2], int(fields[1]), int(fields[0])), _day(fields[2], int(fields[0]), int(fields[1]))
    if "-" in text and len(fields[0]) == len(fields[2]) == 2:
        # 24-01-15 may as well begin with its year, so it stays in doubt and is no vote for the day first.
        second = second or _day(fields[0], int(fields[1]), int(fields[2]))
    return first, second


def _day(year: str, month: int, day: int) -> datetime | None:
    if len(year) == 1:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as strptime has it
    try:
        return datetime(century + int(year), month, day)
    except ValueError:
        return None


@lru_cache(maxsize=1 << 17)  # every second of a day
def _time(text: str) -> float:
    """Return the microseconds since midnight, in UTC if there is a zone, or NaN if there is no such time."""
    if not (found := re.fullmatch(TIME, text, re.IGNORECASE)):
        return math.nan if text else 0.0
    hour, minute, second, half, sign, zone_hours, zone_minutes = found.groups()
    hours, minutes, seconds = int(hour), int(minute), float((second or "0").replace(",", "."))
    if hours > (12 if half else 24) or minutes > 59 or seconds >= 61:
        return math.nan
    if half:
        hours = hours % 12 + 12 * (half.lower() == "p")
    ahead = (60 * int(zone_hours or 0) + int(zone_minutes or 0)) * (-1 if sign == "-" else 1)
    return 1e6 * (3600 * hours + 60 * (minutes - ahead)) + round(1e6 * seconds)
