"""A model of two classes as whole points that add up to a score. A higher score is less likely to be positive."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.model.feature import NO_EVIDENCE_LABEL, Feature
from tablebayes.model.groups import by_slot, without_collisions
from tablebayes.scoring.batch import Slots
from tablebayes.scoring.plan import ScoringPlan, Summand

SCORE = "score"
LARGEST = 1e6  # of a score or the points to double, so that every engine adds points exactly
HALF_ROW = 0.5  # added to both classes of a group that lacks one, whose weight of evidence would be infinite


@dataclass(frozen=True)
class Scale:
    """`score` stands for `odds` to 1 against the positive class, and `pdo` more points double those odds."""

    score: float = 600
    odds: float = 50
    pdo: float = 20

    def __post_init__(self) -> None:
        for name, least in (("score", -LARGEST), ("odds", 0), ("pdo", 0)):
            value = getattr(self, name)
            if not isinstance(value, Real) or not least < float(value) < LARGEST:
                raise TableBayesError(f"{name} is {value!r}; give a number above {least:,.0f} and below {LARGEST:,.0f}")

    @property
    def factor(self) -> float:
        return self.pdo / math.log(2)

    @property
    def offset(self) -> float:
        """The score at even odds."""
        return self.score - self.factor * math.log(self.odds)


class Card:
    """Each feature has the model's points on the scale, rounded, and an even share of the points that every row has."""

    def __init__(self, plan: ScoringPlan, scale: Scale) -> None:
        self.model, self.scale, self.positive = plan.model, scale, _checked_positive(plan)
        base = round(scale.offset + float(self._scaled(plan.class_points)))
        share, rest = divmod(base, len(plan.summands))
        # As the plan's, but with one column of points in place of one for each class.
        self.summands = [
            summand._replace(points=np.rint(self._scaled(summand.points))[:, None] + share + (at < rest))
            for at, summand in enumerate(plan.summands)
        ]

    def scores(self, slots: Slots) -> NDArray[np.int64]:
        total = np.zeros(slots.single.shape[1])
        for summand, own in zip(self.summands, slots.single, strict=True):
            total += summand.points.take(own)
        return total.astype(np.int64)

    def table(self) -> pl.DataFrame:
        """Return a line per group, and after each feature's groups one for a row that is in none of them."""
        table = pl.concat(map(self._lines, self.summands))
        is_whole = (table["count"] % 1 == 0).all()
        return table.cast({"count": pl.Int64}) if is_whole else table

    def _scaled(self, points: Floats) -> Floats:
        return np.asarray(self.scale.factor * (points[..., 1 - self.positive] - points[..., self.positive]))

    def _lines(self, summand: Summand) -> pl.DataFrame:
        feature, points = summand.feature, summand.points[:, 0]
        is_group = by_slot(feature.groups, np.ones((*feature.share.shape, 1)))[:, 0] > 0
        evidence = {name: np.append(own, np.nan) for name, own in self._evidence(feature).items()}
        columns: dict[str, Any] = {
            "feature": [feature.name] * (feature.share.size + 1),
            "group": without_collisions([*feature.labels, NO_EVIDENCE_LABEL]),
            **evidence,
            "points": np.append(points[is_group], points[-1]).astype(np.int64),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def _evidence(self, feature: Feature) -> dict[str, Floats]:
        """Describe each group by its raw counts, or by the probabilities where the tables have no counts."""
        is_counted = feature.counts is not None
        counts = feature.probability * self.model.class_probability if feature.counts is None else feature.counts
        counts = counts.reshape(-1, 2)[:, [1 - self.positive, self.positive]]
        rows = counts.sum(axis=1)
        present = np.where(rows > 0, 1.0, np.nan)
        filled = counts + HALF_ROW * ~counts.all(axis=1, keepdims=True)
        negatives, positives = (present[:, None] * filled / counts.sum(axis=0).clip(min=1e-300)).T
        woe = np.log(negatives / positives)
        return {
            "count": rows if is_counted else rows * np.nan,
            "rate": counts[:, 1] / (rows * present),
            "woe": woe,
            "iv": (negatives - positives) * woe,
        }


def _checked_positive(plan: ScoringPlan) -> int:
    model = plan.model
    if model.positive is None:
        raise TableBayesError(
            f"a scorecard needs two classes, and this model has {len(model.classes):,}; fit on a target of two"
        )
    if plan.texts:
        raise TableBayesError(
            f"a scorecard cannot hold the terms of {quoted(text.name for text in plan.texts)}; "
            "fit without text: --no-text, or text=False"
        )
    if not plan.summands:
        raise TableBayesError("no feature of this model moves a score, so it has no scorecard; give telling columns")
    if not (model.class_probability.all() and all(feature.probability.all() for feature in plan.features)):
        raise TableBayesError(
            "a probability of 0 in this model would be worth endless points; fit with smoothing and priors above 0"
        )
    return model.positive
