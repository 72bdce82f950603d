"""Rows taken from another source and held in memory, with that source's spellings and kinds."""

from collections.abc import Iterator, Sequence

from tablebayes.base.kinds import Kind
from tablebayes.io.batch import Batch
from tablebayes.io.source import Source


class Held(Source):
    def __init__(self, rows: Batch, origin: Source) -> None:
        self.rows, self.origin = rows, origin
        self.names = list(rows.columns)

    def kinds(self, names: Sequence[str]) -> dict[str, Kind | None]:
        return self.origin.kinds(names)

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        yield self.rows
