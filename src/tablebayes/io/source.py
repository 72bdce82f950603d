"""What every source of rows offers to the layers above."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from typing import Protocol, Self, TypeVar

from tablebayes.base.errors import TableBayesError, not_found
from tablebayes.base.folding import by_folded, fold
from tablebayes.base.kinds import Kind
from tablebayes.base.reading_rules import ReadingRules
from tablebayes.base.threads import in_threads
from tablebayes.io.batch import Batch
from tablebayes.io.options import ReadOptions


class Addable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


T = TypeVar("T")
A = TypeVar("A", bound=Addable)


class Source(ABC):
    """A table that can be read any number of times, always as the same rows."""

    names: Sequence[str]
    height: int | None = None  # where it is known without reading
    has_names: bool = True  # False where the names were made up: column_1, column_2, ...
    categorical: frozenset[str] = frozenset()  # columns that the input itself declares to be categories
    options: ReadOptions = ReadOptions()
    notes: Sequence[str] = ()  # each guess made in reading, as a sentence for the user

    @abstractmethod
    def kinds(self, names: Sequence[str]) -> dict[str, Kind | None]:
        """What these columns hold, judged on all their rows. None for lists, bytes and the like."""

    @abstractmethod
    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        """These columns, named exactly as in `self.names`. There is always a batch, if only an empty one."""

    def find(self, name: str) -> str:
        """This source's spelling of a column name, which may differ in case and padding."""
        found = name if name in self._names else self._loose_names.get(fold(name))
        if found is None and not self.has_names:
            last = len([own for own in self.names if not own.startswith("\0")])
            raise TableBayesError(f'no column "{name}", as the data has no header; choose column_1 to column_{last}')
        if found is None:
            raise not_found("column", name, self.names)
        return found

    def has(self, name: str) -> bool:
        return name in self._names or fold(name) in self._loose_names

    def rules(self, name: str) -> ReadingRules:
        """What the user said about this column, as a model should remember it."""
        options = self.options
        date_format = options.date_format if str(options.date_format).startswith("%y") else None
        return ReadingRules(
            None if options.missing is None else tuple(options.missing), options.letter_case, date_format
        )

    def mend_slips(self, names: Sequence[str]) -> None:  # noqa: B027
        """From now on, read a stray YES in these columns of text as Yes. Asking for `kinds` does so too."""

    def thinned(self, share: float) -> tuple["Source", float]:
        """At least this share of the rows, drawn at random, if that is cheaper to read; and the share that it is."""
        return self, 1.0

    def map(self, work: Callable[[Batch], T], names: Sequence[str], n_jobs: int | None) -> Iterator[T]:
        """Do `work` on each batch, in order. The batches hold the columns under the names asked for."""
        spellings = {name: self.find(name) for name in names}
        batches = self.read(list(dict.fromkeys(spellings.values())))
        return in_threads(lambda batch: work(batch.renamed(spellings)), batches, n_jobs)

    def total(self, work: Callable[[Batch], A], names: Sequence[str], n_jobs: int | None) -> A:
        """The sum of `work` over the batches. This is all that learning asks of a source."""
        return reduce(operator.add, self.map(work, names, n_jobs))

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.names)

    @cached_property
    def _loose_names(self) -> dict[str, str]:
        return by_folded(self.names)


def numbered_names(count: int) -> list[str]:
    return [f"column_{number}" for number in range(1, count + 1)]
