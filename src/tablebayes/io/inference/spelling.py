"""How a source spells its cells."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind
from tablebayes.base.missing import MISSING
from tablebayes.io.inference.dates import has_points
from tablebayes.io.inference.readings import FIRST
from tablebayes.io.options import ReadOptions
from tablebayes.io.pool import is_worth_pool


@dataclass(frozen=True, eq=False)
class Spelling:
    """Knows only the cells at hand. A `Judge` answers the same questions from whole columns."""

    options: ReadOptions = field(default_factory=ReadOptions)
    is_untyped: bool = False  # as in CSV, where text is all there is. In a frame, text is meant as text
    points_are_plain: bool = True  # nothing suggests that 1.234 could be a thousand and more
    declared: frozenset[str] = frozenset()  # real values, whatever they look like

    def way(self, column: str, kind: Kind, doubtful: str) -> int:
        """Which of their two readings the column's doubtful cells take."""
        if kind is Kind.NUMBER:
            raise TableBayesError(
                f'"{doubtful}" in "{column}" may have a decimal mark or a thousands separator; '
                'give --decimal "." or --decimal "," (in Python, decimal= of tablebayes.read)'
            )
        if has_points(doubtful):
            return FIRST
        formats = "%y-%m-%d or %d-%m-%y" if re.match(r"\d\d-\d+-\d\d\b", doubtful) else "%d/%m/%Y or %m/%d/%Y"
        raise TableBayesError(
            f'cannot tell the day from the month in "{column}", as in "{doubtful}"; give a format such as '
            f"--date-format {formats} (in Python, date_format= of tablebayes.read)"
        )

    def check_years(self, column: str) -> None:
        """For dates such as 23/01/05, which are about to be read with the year last."""

    def is_na_a_value(self, column: str) -> bool:
        return False

    def slips_in(self, column: str) -> Mapping[str, str]:
        return {}

    def words(self, texts: pl.Series) -> pl.Series:
        """A column of categories, without padding and with null for missing."""
        is_lowered = self.options.letter_case == "lower"
        if not (self.is_untyped or is_lowered) and self.options.missing is None:
            return texts
        cells = (unpadded(texts) if self.is_untyped or is_lowered else texts).to_list()
        missing = self.missing_words(texts.name, has_na="NA" in cells)
        meant = self.slips_in(texts.name)
        cells = [None if cell in missing else meant.get(cell, cell) for cell in cells]
        if is_lowered:  # NA must stay a spelling of missing
            cells = [cell.lower() if cell and cell not in MISSING else cell for cell in cells]
        return pl.Series(texts.name, cells, pl.String)

    def missing_words(self, column: str, has_na: bool) -> frozenset[str]:
        if self.options.missing is not None or not self.is_untyped:
            return frozenset(self.options.missing or ())
        missing = MISSING - self.declared
        return missing - {"NA"} if has_na and "NA" in missing and self.is_na_a_value(column) else missing

    def plain_numbers(self, texts: pl.Series) -> pl.Series | None:
        """The numbers, if every cell is one as a program writes it. Integers stay integers."""
        has_points = self.options.decimal == "." or (self.points_are_plain and not self.options.decimal)
        head = texts.slice(0, 8)  # spares most columns a cast of every cell
        for dtype in (pl.Int64, pl.Float64) if has_points else (pl.Int64,):
            if head.cast(dtype, strict=False).null_count() == head.null_count():
                numbers = texts.cast(dtype, strict=False)
                if numbers.null_count() == texts.null_count():
                    return self.without_sentinels(numbers)
        return None

    @property
    def sentinels(self) -> Floats:
        """The numbers that the user named as missing, such as -999."""
        named = pl.Series(self.options.missing or (), dtype=pl.String)
        return named.cast(pl.Float64, strict=False).drop_nulls().to_numpy()

    def without_sentinels(self, numbers: pl.Series) -> pl.Series:
        if not self.options.missing:
            return numbers
        rows = np.flatnonzero(np.isin(numbers.cast(pl.Float64).to_numpy(), self.sentinels))
        return numbers.clone().scatter(rows, None) if len(rows) else numbers


def unpadded(texts: pl.Series) -> pl.Series:
    if is_worth_pool(texts):
        return texts.str.strip_chars()
    return pl.Series(texts.name, [text and text.strip() for text in texts.to_list()], pl.String)
