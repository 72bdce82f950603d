"""Formats with one record to a line."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from tablebayes.base.errors import TableBayesError, counted
from tablebayes.io.files.input import Input

T = TypeVar("T")


@dataclass
class LineReader:
    """One pass over a file."""

    file: Input
    encoding: str
    skips_bad_rows: bool
    share: float = 0
    bad_rows: int = 0

    def lines(self) -> Iterator[tuple[int, str]]:
        """Those that are not blank, with their numbers."""
        number = 0
        for text, share in self.file.texts(self.encoding):
            self.share = share
            for line in text[:-1].split("\n"):
                number += 1
                if line := line.strip():
                    yield number, line

    def parsed(self, lines: Iterable[tuple[int, str]], parse: Callable[[str], T]) -> Iterator[T]:
        """`parse` raises a ValueError that goes on from the words "line 7 of the file"."""
        for number, line in lines:
            try:
                yield parse(line)
            except ValueError as error:
                if not self.skips_bad_rows:
                    where = f"line {number:,} of {self.file.label}"
                    raise TableBayesError(f"{where} {error}; correct it, or give --skip-bad-rows") from None
                self.bad_rows += 1

    @property
    def notes(self) -> list[str]:
        return [f"Skipped {counted(self.bad_rows, 'bad row')} of {self.file.label}."] if self.bad_rows else []
