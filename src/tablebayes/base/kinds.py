"""What a column can hold, and how its values are written and compared."""

from datetime import date, datetime, timedelta
from enum import StrEnum

Value = str | int | float | bool | date | datetime

EPOCH = datetime(1970, 1, 1)


class Kind(StrEnum):
    NUMBER = "number"
    DATE = "date"  # cut as days since 1970-01-01
    TIMESTAMP = "timestamp"  # cut as seconds since 1970-01-01 00:00, in UTC where a zone is given
    BOOLEAN = "boolean"
    TEXT = "text"

    @property
    def is_ordered(self) -> bool:
        return self in (Kind.NUMBER, Kind.DATE, Kind.TIMESTAMP)


def kind_of(value: Value) -> Kind:
    # A bool is an int and a datetime is a date, so the order matters.
    for type_, kind in (
        (bool, Kind.BOOLEAN),
        (str, Kind.TEXT),
        (datetime, Kind.TIMESTAMP),
        (date, Kind.DATE),
    ):
        if isinstance(value, type_):
            return kind
    return Kind.NUMBER


def to_number(value: Value, kind: Kind) -> float:
    """A number, date or timestamp on the scale of the cuts of a column of that kind."""
    if not isinstance(value, date):
        return float(value)
    moment = value if isinstance(value, datetime) else datetime.combine(value, EPOCH.time())
    return (moment - EPOCH) / (timedelta(days=1) if kind is Kind.DATE else timedelta(seconds=1))


def from_number(number: float, kind: Kind) -> Value:
    """The value of an ordered column that a cut stands for."""
    if kind is Kind.DATE:
        return EPOCH.date() + timedelta(days=number)
    if kind is Kind.TIMESTAMP:
        return EPOCH + timedelta(seconds=number)
    return number


def text_of(value: Value) -> str:
    """The one way a value is written: 1 and 1.0 are both `1`, and nothing is rounded."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(value + 0.0).removesuffix(".0")
    return str(value)


def clock_text(seconds: float) -> str:
    """Write a time of day or a duration, as in 07:30 or 36:00:15.5."""
    minutes, rest = divmod(abs(seconds), 60)
    ending = f":{rest:09.6f}".rstrip("0").removesuffix(".") if rest else ""
    return f"{'-' * (seconds < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}{ending}"


def from_text(text: str, kind: Kind) -> Value:
    """The inverse of `text_of`. Raises ValueError for text that it would not have written."""
    if kind is Kind.NUMBER:
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    if kind is Kind.DATE:
        return date.fromisoformat(text)
    if kind is Kind.TIMESTAMP:
        return datetime.fromisoformat(text)
    if kind is Kind.BOOLEAN:
        return bool(["false", "true"].index(text))
    return text


def is_blank(value: Value | None) -> bool:
    """NaN, and text with nothing in it, are as missing as None."""
    return value != value or (isinstance(value, str) and not value.strip())
