"""Dates and times in their common spellings. A time with a zone becomes UTC."""

import re
from calendar import monthrange
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import numpy as np
import polars as pl

from tablebayes.io.pool import is_worth_pool, matching, taken
from tablebayes.io.readings import Readings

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
ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]{1,6})?Z?)?$"
ISO_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
SERIAL = r"^[2-5][0-9]{4}(?:\.[0-9]+)?$"  # from 1954 to 2064
SERIAL_ZERO = datetime(1899, 12, 30)
SHORT = r"^[0-9]{2}[/.][0-9]{2}[/.][0-9]{2}(?:[^0-9]|$)"  # may begin or end with its year
WEEK, SHORTEST_MONTH, SEASON = 7, 28, 3  # days, days and months: the least that show a daily or a monthly series
NEITHER: Pair = (None, None)


def date_readings(texts: pl.Series, date_format: str | None, digits_too: bool = False) -> Readings:
    """Read trimmed texts as dates, with the day first and with the month first.

    `digits_too` also takes 20240131, and 45322 as a spreadsheet counts the days.
    """
    both = np.full((2, len(texts)), np.datetime64("NaT", "us"))
    is_open = matching(texts, "[0-9]" if date_format else MOMENT)
    if digits_too:
        is_open = is_open | matching(texts, f"^[0-9]{{8}}$|{SERIAL}")
    if is_worth_pool(texts) and not date_format and len(rows := np.flatnonzero(matching(texts, ISO))):
        iso = taken(texts, rows).str.strip_suffix("Z")
        attempts = [iso.str.to_datetime(format_, time_unit="us", strict=False) for format_ in ISO_FORMATS]
        both[:, rows] = pl.select(pl.coalesce(attempts)).to_series().to_numpy()
        is_open = is_open & np.isnan(both[0])
    if len(rows := np.flatnonzero(is_open)):
        pairs = [_read(text, date_format, digits_too) for text in taken(texts, rows).to_list()]
        for way, moments in enumerate(zip(*pairs, strict=True)):
            both[way, rows] = pl.Series(moments, dtype=pl.Datetime("us")).to_numpy()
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


def _read(text: str, date_format: str | None, digits_too: bool) -> Pair:
    for format_ in filter(None, [date_format, digits_too and len(text) == 8 and text.isdecimal() and "%Y%m%d"]):
        with suppress(ValueError, OverflowError):
            moment = datetime.strptime(text, str(format_))
            moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            return moment, moment
    if digits_too and re.match(SERIAL, text):
        return (SERIAL_ZERO + timedelta(seconds=round(float(text) * 86_400)),) * 2
    if not (found := re.match(MOMENT, text)):
        return NEITHER
    first, second = _days(found[1].lower())
    if date_format and first != second and not date_format.lower().startswith("%y"):
        first = second = first if date_format.find("%d") < date_format.find("%m") else second
    try:
        time = _time(*found.groups()[1:]) if found[2] else timedelta()
        return first and first + time, second and second + time
    except (ValueError, OverflowError):
        return NEITHER


@lru_cache(maxsize=1 << 15)
def _days(text: str) -> Pair:
    fields = re.findall("[0-9]+", text)
    if month := next((MONTHS[word] for word in re.findall("[a-z]+", text) if word in MONTHS), None):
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


def _time(*fields: str | None) -> timedelta:
    hour, minute, second, half, sign, zone_hours, zone_minutes = fields
    hours, minutes, seconds = int(hour or 0), int(minute or 0), float((second or "0").replace(",", "."))
    if hours > (12 if half else 24) or minutes > 59 or seconds >= 61:
        raise ValueError("no such time")
    if half:
        hours = hours % 12 + 12 * (half.lower() == "p")
    ahead = (60 * int(zone_hours or 0) + int(zone_minutes or 0)) * (-1 if sign == "-" else 1)
    return timedelta(hours=hours, minutes=minutes - ahead, seconds=seconds)
