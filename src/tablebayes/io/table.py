"""What a file, a database or a stream offers: its columns, and its rows block by block."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from tablebayes.base.folding import fold
from tablebayes.io.schema import TextStyle

BLOCK_CELLS = 1_000_000
BLOCK_ROWS = (100, 100_000)  # the least and the most


@dataclass(frozen=True)
class Expected:
    """What the caller knows of the table, which helps to find its header, its sheet and its records."""

    names: Sequence[str] = ()  # the columns that will be asked for
    inputs: Sequence[str] = ()  # all that a model was fitted on, used or not
    keeps_places: bool = False  # each row gets a result, so a skipped bad row stays as an empty one

    @cached_property
    def folded(self) -> frozenset[str]:
        return frozenset(map(fold, self.names or self.inputs))

    def count_in(self, cells: Iterable[str]) -> int:
        return len(self.folded.intersection(map(fold, set(cells))))

    def are_all_in(self, cells: Iterable[str]) -> bool:
        return self.count_in(cells) == len(self.folded)


class Block(NamedTuple):
    frame: pl.DataFrame
    share: float | None = None  # of the table that has been read by its end, where that is known
    bad_rows: Sequence[int] = ()  # positions of empty rows that stand in for skipped ones


# Wraps each pass over the rows, as the progress bar does. It takes the blocks, and a word for what the pass does.
Watch = Callable[[Iterator[Block], str], Iterator[Block]]


def unwatched(blocks: Iterator[Block], _purpose: str) -> Iterator[Block]:
    return blocks


class Table(ABC):
    label: str  # what messages call it
    dtypes: dict[str, pl.DataType]
    has_names = True
    categorical: frozenset[str] = frozenset()
    weight: str | None = None  # the column that the input itself declares to hold its rows' weights
    style = TextStyle()
    guesses: Sequence[str] = ()  # made in opening it, as sentences for the user
    skipped: Sequence[str] = ()  # the lines that the last whole pass left out, as sentences too

    @abstractmethod
    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        """Yield at least these columns, as the same rows every time. There may be no block at all."""


def block_rows(columns: int) -> int:
    return min(max(BLOCK_CELLS // max(1, columns), BLOCK_ROWS[0]), BLOCK_ROWS[1])
