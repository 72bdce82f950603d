"""One pass over a table that gathers the evidence on its columns, and can keep a short copy of them.

Parsing text is most of a fit's work. The copy, of numbers and numbered values, spares the later passes that.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from tablebayes.base.kinds import Kind
from tablebayes.base.threads import in_threads
from tablebayes.io.convert import convert
from tablebayes.io.inference.evidence import Evidence, Examined, Sign, examine
from tablebayes.io.inference.judge import Judge, is_examined
from tablebayes.io.inference.spelling import Spelling
from tablebayes.io.spool import Shelf, Spool
from tablebayes.io.table import Block, Table, Watch


class Survey:
    def __init__(self, table: Table, spelling: Spelling, watch: Watch) -> None:
        self.table, self.spelling, self.watch = table, spelling, watch
        self._spool: Spool | None = None
        self._shelves: list[Shelf] = []
        self._as_numbers: set[str] = set()  # columns of text of which some block was copied as numbers

    def keep_copy(self) -> None:
        self._spool = self._spool or Spool()

    def __call__(self) -> dict[str, Evidence]:
        spool, schema = self._spool, self.table.schema
        names = [name for name, dtype in schema.items() if spool or is_examined(dtype)]

        def look(block: Block) -> tuple[dict[str, Examined], Shelf]:
            found = {name: examine(block.frame[name], self.spelling) for name in names}
            return found, spool.put({name: _packed(column) for name, column in found.items()}) if spool else {}

        totals, shelves = dict.fromkeys(names, Evidence()), []
        blocks = (block for block in self.watch(self.table.blocks(names), "Finding types") if block.frame.height)
        for found, shelf in in_threads(look, blocks, None):
            totals = {name: total + found[name].evidence for name, total in totals.items()}
            self._as_numbers |= {name for name in names if found[name].codes is None and schema[name] == pl.String}
            shelves += [shelf] if shelf else []
        self._shelves = shelves
        return totals

    def has_copy(self, kinds: Mapping[str, Kind | None]) -> bool:
        """Where numbers were kept without their text, the copy serves only to read numbers."""
        return bool(self._shelves) and all(kinds[name] is Kind.NUMBER for name in self._as_numbers & kinds.keys())

    def copied_blocks(self, names: Sequence[str], judge: Judge, n_jobs: int | None) -> Iterator[Block]:
        def column(shelf: Shelf, name: str) -> pl.Series:
            assert self._spool
            values, codes = self._spool.get(shelf[name])
            values = pl.Series(name, values)
            if name in self._as_numbers:  # every block must come in the same dtype
                found = judge.evidence[name]
                dtype = pl.Float64 if Sign.FLOAT in found.signs or found.marks.doubtful else pl.Int64
                values = convert(values, Kind.NUMBER, judge).series.cast(dtype)
            return values if codes is None else values.gather(codes.astype(np.uint32))

        frames = in_threads(lambda shelf: pl.DataFrame([column(shelf, n) for n in names]), self._shelves, n_jobs)
        return (Block(frame, number / len(self._shelves)) for number, frame in enumerate(frames, 1))


def _packed(column: Examined) -> tuple[object, object]:
    values, codes = column.values, column.codes
    if codes is not None:
        return values, codes.astype(np.min_scalar_type(len(values)))
    # An array is stored several times faster than a Series.
    is_array = values.dtype == pl.Float64 or (values.dtype == pl.Int64 and not values.null_count())
    return values.to_numpy() if is_array else values, None
