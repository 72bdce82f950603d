"""What the user can say about the data, in place of each guess."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from tablebayes.base.errors import TableBayesError
from tablebayes.base.folding import fold
from tablebayes.base.reading_rules import ReadingRules

EVERY_COLUMN = "*"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read data. None leaves a choice to the reader. `tablebayes.read` says what each one means."""

    separator: str | None = None
    quote: str | None = None
    encoding: str | None = None
    header: int | bool | None = None
    sheet: str | int | None = None
    decimal: str | None = None
    date_format: str | None = None
    missing: Any = None  # becomes the spellings by column, with those for every column under EVERY_COLUMN
    letter_case: str | None = None
    table: str | None = None
    query: str | None = None
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
            if len(separator) != 1 or separator in '"\r\n':
                raise TableBayesError(f'the separator is "{separator}"; give one character, or "tab"')
            object.__setattr__(self, "separator", separator)
        if self.quote not in (None, '"', "'", "none"):
            raise TableBayesError(f"the quote is {self.quote}; give \" or ' or none")
        if self.decimal not in (None, ".", ","):
            raise TableBayesError(f'the decimal mark is "{self.decimal}"; give "." or ","')
        if self.letter_case not in (None, "keep", "lower"):
            raise TableBayesError(f'the letter case is "{self.letter_case}"; give "keep" or "lower"')
        if self.header is not None and (not isinstance(self.header, int) or self.header < 0):
            raise TableBayesError(f"the header is {self.header!r}; give its line's number, counting from 1")
        if self.header == 0 and self.header is not False:  # pandas means the first line by it, and others mean none
            raise TableBayesError("the header's line is counted from 1; for no header, give --no-header or False")
        if self.table is not None and self.query is not None:
            raise TableBayesError("both a table and a query were given; give one of them")
        by_column = self.missing if isinstance(self.missing, Mapping) else {EVERY_COLUMN: self.missing}
        missing = {str(column): _spellings(given) for column, given in by_column.items() if given is not None}
        object.__setattr__(self, "missing", missing)
        self._check_encoding()
        self._check_date_format()

    def rules(self, column: str, remembered: ReadingRules) -> ReadingRules:
        """Return the rules for a column: those given here, or else those that a model remembers."""
        missing = remembered.missing
        if given := [
            texts for name, texts in self.missing.items() if name == EVERY_COLUMN or fold(name) == fold(column)
        ]:
            missing = tuple(dict.fromkeys(text for texts in given for text in texts))
        letter_case = self.letter_case or remembered.letter_case
        date_format = self.date_format or remembered.date_format
        return replace(remembered, missing=missing, letter_case=letter_case, date_format=date_format)

    def _check_encoding(self) -> None:
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise TableBayesError(f'no encoding "{self.encoding}"; give one such as utf-8, cp1252 or gbk') from None

    def _check_date_format(self) -> None:
        if self.date_format is None:
            return
        day = datetime(2001, 2, 3)
        try:
            is_whole = datetime.strptime(day.strftime(self.date_format), self.date_format).year == day.year
        except ValueError:
            is_whole = False
        if not is_whole:
            raise TableBayesError(f'cannot read dates as "{self.date_format}"; give a format such as %d/%m/%Y')


def _spellings(given: Any) -> tuple[str, ...]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(str(text).strip() for text in several)
