"""Predictions as a table: kept columns, prediction, p_<class>..."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.io.batch import Batch
from tablebayes.model.classes import class_name
from tablebayes.scoring.batch import Scorer, probabilities
from tablebayes.scoring.decide import Decision
from tablebayes.scoring.reasons import Reasons, reason_names
from tablebayes.scoring.scorecard import SCORE, Card
from tablebayes.scoring.unused import UnusedValues


@dataclass(frozen=True)
class Predictor:
    scorer: Scorer
    decide: Decision
    keep: Sequence[str] = ()  # columns of the input to copy, as they came
    discriminant: bool = False
    reasons: int = 0
    reasons_for: int | None = None  # the position of a class, in place of the predicted one
    card: Card | None = None

    def __post_init__(self) -> None:
        self.refuse_clashes(self.keep)

    def refuse_clashes(self, names: Sequence[str], identity: Callable[[str], str] = str) -> None:
        """`identity` gives the same for any two names that the output takes for one."""
        taken = set(map(identity, self.added))
        if clashes := [name for name in names if identity(name) in taken]:
            raise TableBayesError(f"the output has its own column {quoted(clashes)}; rename the one in the data")

    @property
    def columns(self) -> list[str]:
        """The columns to read."""
        return [*self.scorer.columns, *self.keep]

    @property
    def added(self) -> list[str]:
        prefixes = ["p_", "g_", "ln_g_"] if self.discriminant else ["p_"]
        by_class = [prefix + class_name(label) for prefix in prefixes for label in self.scorer.model.classes]
        return ["prediction", *by_class, *[SCORE] * bool(self.card), *reason_names(self.reasons)]

    @cached_property
    def _reasons(self) -> Reasons:
        return Reasons(self.scorer)

    def __call__(self, batch: Batch) -> tuple[pl.DataFrame, UnusedValues]:
        slots, unused = self.scorer.bin(batch)
        scores = self.scorer.scores(slots)
        # G is below the smallest float with a few hundred features, so its logarithm comes too.
        numbers = [probabilities(scores), *([np.exp(scores), scores] if self.discriminant else [])]
        predicted = self.decide(scores)
        prediction = pl.Series(self.scorer.model.classes).gather(predicted.astype(np.uint32))
        added = [prediction, *(np.ascontiguousarray(column) for array in numbers for column in array.T)]
        if self.card:
            added.append(self.card.scores(slots))
        if self.reasons:
            classes = predicted if self.reasons_for is None else np.full(batch.height, self.reasons_for)
            added += self._reasons(slots, classes, self.reasons)
        kept = {name: batch.raw(name) for name in self.keep}
        return pl.DataFrame(kept | dict(zip(self.added, added, strict=True))), unused
