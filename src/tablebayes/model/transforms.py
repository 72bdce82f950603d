"""The ways to derive a number from columns. docs/development.md shows how to add one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from tablebayes.base.kinds import Kind, clock_text, text_of
from tablebayes.base.reading_rules import WORD_CODE
from tablebayes.model.formula import Formula

DAY, HOUR = 86_400, 3_600  # seconds
NUDGE = 1e-9  # more than the rounding of a ratio or difference of everyday numbers
NEARLY_ZERO = 1e-30  # added to a divisor, of which it changes only 0
DATES, NUMBERS = frozenset({Kind.DATE, Kind.TIMESTAMP}), frozenset({Kind.NUMBER})


@dataclass(frozen=True)
class Transform(ABC):
    key: ClassVar[str]  # its name in a model's file and tables
    name: ClassVar[str]  # of the feature, with {} for each column
    takes: ClassVar[tuple[frozenset[Kind], ...]]  # the kinds that each column may have

    @abstractmethod
    def formula(self, values: Sequence[Formula], kinds: Sequence[Kind]) -> Formula:
        """Return the derived number, given the values of the columns and their kinds."""

    def label(self, number: float) -> str:
        """Write a derived number for a reader."""
        return text_of(number)

    def range_label(self, low: float, high: float) -> str | None:
        """Name the numbers in (low, high], or return None if the interval's two ends say it best."""
        return None


class TimeOfDay(Transform):
    """Hours since midnight."""

    key, name, takes = "time of day", "{}: time of day", (frozenset({Kind.TIMESTAMP}),)

    def formula(self, values: Sequence[Formula], kinds: Sequence[Kind]) -> Formula:
        return values[0] % DAY // 1 / HOUR

    def label(self, number: float) -> str:
        # Whole seconds, rounded down as the values are, so that the label holds what the cut holds.
        return clock_text(int(number * HOUR + 1e-6))


class NamedPart(Transform):
    """A part of a date whose values count from 1 and have names."""

    takes = (DATES,)
    names: ClassVar[tuple[str, ...]]

    def label(self, number: float) -> str:
        return self.names[int(number) - 1] if number in range(1, len(self.names) + 1) else text_of(number)

    def range_label(self, low: float, high: float) -> str | None:
        inside = [name for number, name in enumerate(self.names, 1) if low < number <= high]
        return f"{inside[0]} to {inside[-1]}" if inside[1:] else next(iter(inside), None)


class Weekday(NamedPart):
    key, name = "weekday", "{}: weekday"
    names = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

    def formula(self, values: Sequence[Formula], kinds: Sequence[Kind]) -> Formula:
        return (_whole_days(values[0], kinds[0]) + 3) % 7 + 1  # 1970 began on a Thursday


class Month(NamedPart):
    key, name = "month", "{}: month"
    names = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

    def formula(self, values: Sequence[Formula], kinds: Sequence[Kind]) -> Formula:
        # Counted from 1 March of the year 0, a leap day is the last of its year. 400 years have 146,097 days,
        # four years 1,461, and five months 153.
        day = _whole_days(values[0], kinds[0]) + 719_468
        day_of_century = (day * 4 + 3) % 146_097 // 4
        day_of_year = (day_of_century * 4 + 3) % 1_461 // 4
        return ((day_of_year * 5 + 2) // 153 + 2) % 12 + 1


class DaysBetween(Transform):
    """From the first column to the second."""

    key, name, takes = "days between", "days from {} to {}", (DATES, DATES)

    def formula(self, values: Sequence[Formula], kinds: Sequence[Kind]) -> Formula:
        start, end = (value * DAY if kind is Kind.DATE else value for value, kind in zip(values, kinds, strict=True))
        return (end - start) / DAY

    def label(self, number: float) -> str:
        return text_of(round(number, 5))  # to about a second


class Arithmetical(Transform):
    """Of two numbers. The result is lowered by NUDGE, or 0.8 − 0.6 would be above a cut at 0.2."""

    takes = (NUMBERS, NUMBERS)

    def label(self, number: float) -> str:
        return text_of(float(f"{round(number, 8):.12g}"))


class Ratio(Arithmetical):
    """No engine divides by 0, so anything over 0 is past every cut, and 0 over 0 is 0."""

    key, name = "ratio", "{} ÷ {}"

    def formula(self, values: Sequence[Formula], kinds: Sequence[Kind]) -> Formula:
        return values[0] / (values[1] + NEARLY_ZERO) - NUDGE

    def label(self, number: float) -> str:
        return "(divided by 0)" if abs(number) > NUDGE / NEARLY_ZERO else super().label(number)


class Difference(Arithmetical):
    key, name = "difference", "{} − {}"

    def formula(self, values: Sequence[Formula], kinds: Sequence[Kind]) -> Formula:
        return values[0] - values[1] - NUDGE


class Word(Transform):
    """Which of its recurring words a column of numbers holds, counting from 1, or 0 for a number."""

    key, name, takes = "word", "{}: word", (NUMBERS,)

    def formula(self, values: Sequence[Formula], kinds: Sequence[Kind]) -> Formula:
        return (values[0] + WORD_CODE / 2) // WORD_CODE


TRANSFORMS: dict[str, Transform] = {
    each.key: each for each in (TimeOfDay(), Weekday(), Month(), DaysBetween(), Ratio(), Difference(), Word())
}


def _whole_days(value: Formula, kind: Kind) -> Formula:
    return value if kind is Kind.DATE else value // DAY
