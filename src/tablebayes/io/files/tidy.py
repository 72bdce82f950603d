"""Rows of a file or a sheet that are no records: units, empty rows, the header again, and a closing total."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from tablebayes.base.errors import counted
from tablebayes.io.files.layout import Layout
from tablebayes.io.numbers import number_readings
from tablebayes.io.pool import trimmed
from tablebayes.io.table import Block

TOTAL = re.compile(r"(?:grand )?totals?|sum|summe|gesamt|totale|totaal|合计|总计|合計|итого", re.IGNORECASE)


class Tidier:
    """For one pass, in which it counts what it takes out."""

    def __init__(self, layout: Layout, label: str) -> None:
        self.layout, self.label = layout, label
        self.skipped: Counter[str] = Counter()

    @property
    def notes(self) -> list[str]:
        return [f"Skipped {counted(rows, what)} in {self.label}." for what, rows in self.skipped.items() if rows]

    def tidied(self, blocks: Iterable[Block]) -> Iterator[Block]:
        held = None  # until it is known whether it is the last
        has_units = self.layout.has_units
        for frame, share in blocks:
            if has_units and frame.height:
                frame, has_units = self._counted(frame, frame[1:], "row of units"), False
            frame = self._without_headers(self._without_empty_rows(frame))
            if frame.height:
                yield from [held] if held else []
                held = Block(frame, share)
        if held:
            yield Block(self._without_total(held.frame), held.share)

    def _without_empty_rows(self, frame: pl.DataFrame) -> pl.DataFrame:
        if self.layout.keeps_empty_rows or not all(column.null_count() for column in frame):
            return frame
        return self._counted(frame, frame.filter(pl.any_horizontal(pl.all().is_not_null())), "empty row")

    def _without_headers(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Files that were joined end to end have theirs in the middle."""
        header = self.layout.header
        names = {name: header.at(at) for name, at in self.layout.columns.items() if header and header.at(at)}
        if len(names) < 2 or not (frame[last := list(names)[-1]] == names[last]).any():
            return frame
        cells = (frame[name].str.strip_chars(" \t\ufeff").eq_missing(cell) for name, cell in names.items())
        return self._counted(frame, frame.filter(~pl.all_horizontal(cells)), "repeated header")

    def _without_total(self, frame: pl.DataFrame) -> pl.DataFrame:
        """It has a word like Total that no other row has there, and then numbers, with a gap or a true sum."""
        cells = {name: cell for name, cell in frame.row(-1, named=True).items() if cell and cell.strip()}
        if frame.height < 3 or len(cells) < 2:
            return frame
        (name, word), *sums = cells.items()
        is_total = TOTAL.fullmatch(word.strip(" :")) and all(re.search("[0-9]", cell) for _, cell in sums)
        if not is_total or (frame[name] == word).sum() > 1:
            return frame
        if len(cells) == frame.width and not any(_ends_in_sum(frame[other]) for other, _ in sums):
            return frame
        return self._counted(frame, frame[:-1], "row of totals")

    def _counted(self, before: pl.DataFrame, after: pl.DataFrame, what: str) -> pl.DataFrame:
        self.skipped[what] += before.height - after.height
        return after


def _ends_in_sum(column: pl.Series) -> bool:
    """A long column may be only the last block of the rows that were summed."""
    *numbers, last = number_readings(trimmed(column), None, points_are_plain=True).values()
    total = np.nansum(numbers)
    is_sum = np.isclose(last, total, 1e-3) or (len(numbers) > 50 and last > total)
    return bool(is_sum and total > np.nanmax(numbers, initial=0))
