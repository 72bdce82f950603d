"""The Scorecard that users hold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.api.opening import open_to_score
from tablebayes.api.skipped import warn_of_unused, with_gaps
from tablebayes.base.atomic import PathLike
from tablebayes.base.kinds import Value
from tablebayes.io.batch import Batch
from tablebayes.io.write import write_table
from tablebayes.model.state import ModelState
from tablebayes.scoring.batch import Scorer
from tablebayes.scoring.scorecard import Card, Scale
from tablebayes.scoring.unused import UnusedValues


class Scorecard:
    """Whole points for each group, which add up to a row's score. Make one with `Model.scorecard`."""

    def __init__(self, state: ModelState, scale: Scale) -> None:
        self._scorer = Scorer(state)
        self._card = Card(self._scorer.plan, scale)

    def __repr__(self) -> str:
        from tablebayes.terminal.scorecard import scorecard_view
        from tablebayes.terminal.style import as_text

        return as_text(scorecard_view(self._card))

    def _repr_html_(self) -> str:
        from tablebayes.report.notebook import as_html
        from tablebayes.terminal.scorecard import scorecard_view

        return as_html(scorecard_view(self._card))

    @property
    def positive(self) -> Value:
        """The class that a higher score makes less likely."""
        return self._card.model.classes[self._card.positive]

    def table(self) -> pl.DataFrame:
        """A row per group: feature, group, count, rate of the positive class, woe, iv and points."""
        return self._card.table()

    def score(self, data: Any, *, n_jobs: int | None = None) -> NDArray[Any]:
        """Each row's score: the sum of the points of its groups."""

        def scored(batch: Batch) -> tuple[NDArray[np.int64], UnusedValues]:
            slots, unused = self._scorer.bin(batch)
            return self._card.scores(slots), unused

        source = open_to_score(self._card.model, data)
        scores, unused = zip(*self._scorer.map(scored, source, n_jobs), strict=True)
        warn_of_unused(sum(unused, UnusedValues()), source)
        return with_gaps(np.concatenate(scores), source)

    def save(self, path: PathLike) -> None:
        """Write the table as .xlsx, .csv or .parquet."""
        write_table([self.table()], path)

    def to_sql(
        self,
        table: str,
        dialect: str = "duckdb",
        *,
        keep: Sequence[str] | None = None,
        view: str | None = None,
        reasons: int = 0,
    ) -> str:
        """One SELECT over `table` that gives its columns (or those to `keep`) and score.

        `view` names a view to create from it. `reasons` adds so many of the columns that lowered the score most.
        """
        from tablebayes.export.sql import scorecard_sql

        return scorecard_sql(self._card, table, dialect, keep=keep, view=view, reasons=reasons)
