"""Cells that can be read in two ways: 1,234 by its decimal mark, and 01/02/2024 by its order of day and month."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Flags

FIRST, SECOND = 0, 1


@dataclass(frozen=True)
class Votes:
    """For each way, the first cell that can be read only in that way. And the first that is in doubt."""

    only: tuple[str | None, str | None] = (None, None)
    doubtful: str | None = None

    def __add__(self, other: Self) -> Self:
        only = (self.only[FIRST] or other.only[FIRST], self.only[SECOND] or other.only[SECOND])
        return type(self)(only, self.doubtful or other.doubtful)

    @property
    def way(self) -> int | None:
        """The one way that cells speak for."""
        first, second = map(bool, self.only)
        return None if first == second else int(second)


class Readings(NamedTuple):
    """Each cell as read in each way, and NaN or NaT where it cannot be."""

    first: NDArray[Any]  # with a decimal point, or with the day first
    second: NDArray[Any]  # with a decimal comma, or with the month first

    @property
    def readable(self) -> Flags:
        return np.asarray(~(np.isnan(self.first) & np.isnan(self.second)))

    @property
    def doubtful(self) -> Flags:
        return np.asarray((self.first < self.second) | (self.first > self.second))

    def taken(self, way: int) -> NDArray[Any]:
        """A cell that can be read in only one way is read so."""
        return np.where(np.isnan(self[way]), self[1 - way], self[way])

    def votes(self, texts: pl.Series) -> Votes:
        def example(rows: Flags) -> str | None:
            return str(texts[int(rows.argmax())]) if rows.any() else None

        no_first, no_second = np.isnan(self.first), np.isnan(self.second)
        return Votes((example(no_second & ~no_first), example(no_first & ~no_second)), example(self.doubtful))
