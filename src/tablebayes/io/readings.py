"""Cells that can be read in two ways: 1,234 by its decimal mark, and 01/02/2024 by its order of day and month."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Flags


@dataclass(frozen=True)
class Votes:
    """The first cell that has only the first reading, only the second, and two that differ."""

    for_first: str | None = None
    for_second: str | None = None
    ambiguous: str | None = None

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.for_first or other.for_first, self.for_second or other.for_second, self.ambiguous or other.ambiguous
        )

    @property
    def is_second(self) -> bool | None:
        """Which reading the cells prove, or None if they prove neither or both."""
        return None if bool(self.for_first) == bool(self.for_second) else bool(self.for_second)


class Readings(NamedTuple):
    """Each cell as read in each way, and NaN or NaT where it cannot be."""

    first: NDArray[Any]  # with a decimal point, or with the day first
    second: NDArray[Any]  # with a decimal comma, or with the month first

    @property
    def readable(self) -> Flags:
        return np.asarray(~(np.isnan(self.first) & np.isnan(self.second)))

    def values(self, prefer_second: bool = False) -> NDArray[Any]:
        """Return each cell's preferred reading, or else its only one."""
        preferred, other = reversed(self) if prefer_second else self
        return np.where(np.isnan(preferred), other, preferred)

    def votes(self, texts: pl.Series) -> Votes:
        def example(rows: Flags) -> str | None:
            return str(texts[int(rows.argmax())]) if rows.any() else None

        no_first, no_second = np.isnan(self.first), np.isnan(self.second)
        differ = (self.first < self.second) | (self.first > self.second)
        return Votes(example(no_second & ~no_first), example(no_first & ~no_second), example(differ))
