"""What a file, a database or a stream offers: its columns, and its rows block by block."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from tablebayes.io.schema import TextStyle

BLOCK_CELLS = 1_000_000


class Block(NamedTuple):
    frame: pl.DataFrame
    share: float | None = None  # of the table that has been read by its end, where that is known


# Is given each pass over the rows, and what the pass is for. The progress bar is one.
Watch = Callable[[Iterator[Block], str], Iterator[Block]]


def unwatched(blocks: Iterator[Block], _purpose: str) -> Iterator[Block]:
    return blocks


class Table(ABC):
    label: str  # what messages call it
    dtypes: dict[str, pl.DataType]
    has_names = True
    categorical: frozenset[str] = frozenset()
    style = TextStyle()
    notes: Sequence[str] = ()

    @abstractmethod
    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        """At least these columns, as the same rows every time. There may be no block at all."""


def block_rows(columns: int) -> int:
    return min(max(BLOCK_CELLS // max(1, columns), 100), 100_000)
