"""The evidence on a Spark frame's columns, with as few cells sent to Python as will settle each one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import polars as pl

from tablebayes.io.batch import Batch
from tablebayes.io.inference.evidence import Evidence, examine
from tablebayes.io.inference.spelling import Spelling
from tablebayes.io.options import ReadOptions
from tablebayes.io.spark.frame import SparkFrame
from tablebayes.io.spark.passes import Pass
from tablebayes.io.spark.tasks import Converter

WHOLE_ROWS = 100_000  # more than a fit's sample, so a table that fits in that is judged exactly as a local one
PROBE_ROWS = 5_000  # of a longer table


@dataclass(frozen=True)
class Found:
    columns: dict[str, Evidence]

    def __add__(self, other: Self) -> Self:
        return type(self)({name: evidence + other.columns[name] for name, evidence in self.columns.items()})


def survey(frame: SparkFrame, names: Sequence[str], options: ReadOptions) -> dict[str, Evidence]:
    """Of integers only the extremes matter, and a few rows show that a column holds words. Other text is all read."""
    texts, integers = ([name for name in names if frame.dtype(name) == dtype] for dtype in (pl.String, pl.Int64))
    found = dict.fromkeys(names, Evidence())
    if not texts and not integers:
        return found
    ends = [f"array(min({column}), max({column}))" for column in frame.sql(integers)]
    rows, *extremes = frame.select(["count(*)", *ends]).first()
    for name, pair in zip(integers, extremes, strict=False):
        found[name] = examine(pl.Series(name, pair, pl.Int64), Spelling(options)).evidence
    if not texts:
        return found

    converter, share = Converter(options, {}), 1.0 if rows <= WHOLE_ROWS else PROBE_ROWS / rows
    probe = Batch.concat(Pass(_kept, texts, converter).over(frame, share).result)
    found |= _examined(Spelling(options), probe).columns
    if share < 1 and (unsettled := [name for name in texts if not _is_words(found[name])]):
        # Taken as untyped, no batch is judged by a few of its cells.
        work = partial(_examined, Spelling(options, is_untyped=True))
        found |= Pass(work, unsettled, converter).over(frame).result.columns
    return found


def _kept(batch: Batch) -> list[Batch]:
    return [batch]


def _examined(spelling: Spelling, batch: Batch) -> Found:
    return Found({name: examine(batch.raw(name), spelling).evidence for name in batch.columns})


def _is_words(evidence: Evidence) -> bool:
    return evidence.cells["word"] > evidence.cells.total() / 2
