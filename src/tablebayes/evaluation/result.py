"""An evaluation as plain data, which the terminal, the HTML report and the JSON all render."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from tablebayes.base.errors import counted
from tablebayes.base.formatting import percent
from tablebayes.evaluation.drift import Drift
from tablebayes.evaluation.metrics import LEAST_PROBABILITY, Metrics
from tablebayes.evaluation.ranking import CalibrationBin, Gain
from tablebayes.model.classes import class_name
from tablebayes.model.state import ModelState

Basis = Literal["cross-validation", "training rows", "partly training rows", "unknown rows", "no target"]
OTHER_CLASS_LABEL = "(not in the model)"


@dataclass(frozen=True)
class ClassScores:
    name: str
    rows: float
    precision: float | None  # None if the class was never predicted
    recall: float | None
    auc: float | None  # against all the other classes
    roc: list[list[float]]  # [false positive rate, true positive rate]


@dataclass(frozen=True)
class LatestScores:
    """Scores on the latest rows by a date, from a fit on the earlier ones."""

    column: str
    rows: float
    accuracy: float | None
    log_loss: float | None
    baseline_log_loss: float | None
    auc: float | None

    @classmethod
    def of(cls, column: str, scores: "EvaluationResult") -> "LatestScores":
        rows = sum(each.rows for each in scores.classes)
        return cls(column, rows, scores.accuracy, scores.log_loss, scores.baseline_log_loss, scores.auc)

    @property
    def sentence(self) -> str:
        return (
            f'The date "{self.column}" carries weight, which later rows may not bear out. Fitted on the earlier rows, '
            f"the model is right on {percent(self.accuracy)} of the latest {counted(self.rows, 'row')}, with log-loss "
            f"{self.log_loss:.4f} where guessing gives {self.baseline_log_loss:.4f}."
        )


@dataclass(frozen=True)
class EvaluationResult:
    basis: Basis
    description: str  # of the rows that the scores come from, as a sentence
    rows: float
    held_out: bool | None  # None where that cannot be known
    accuracy: float | None = None
    baseline_accuracy: float | None = None  # of always predicting `majority_class`
    majority_class: str | None = None
    log_loss: float | None = None
    baseline_log_loss: float | None = None  # of always giving the class table's probabilities
    auc: float | None = None  # with more than two classes, the mean of each against the rest
    positive: str | None = None  # of two classes, the one that the next seven fields are about
    gini: float | None = None  # 2 × AUC - 1
    ks: float | None = None
    gains: list[Gain] = field(default_factory=list)
    gains_curve: list[Gain] = field(default_factory=list)  # the same for each hundredth of the rows; not for parts
    positive_rate: float | None = None  # its share of the rows that have a class
    mean_probability: float | None = None
    predicted_rate: float | None = None  # the share of the rows that are predicted to be of it
    classes: list[ClassScores] = field(default_factory=list)
    confusion: list[list[float]] = field(default_factory=list)  # `actual_classes` × predicted `classes`
    calibrated_class: str | None = None  # None where it is each row's likeliest class
    calibration: list[CalibrationBin] = field(default_factory=list)
    calibration_error: float | None = None  # the mean gap between stated and observed
    latest: LatestScores | None = None
    drift: list[Drift] = field(default_factory=list)
    score_drift: Drift | None = None
    by: dict[str, "EvaluationResult"] = field(default_factory=dict)  # the same for each part of the rows
    notes: list[str] = field(default_factory=list)

    @property
    def moved(self) -> list[str]:
        """The features whose groups' shares have moved since training."""
        return [drift.feature for drift in self.drift if drift.moved]

    @property
    def actual_classes(self) -> list[str]:
        """Name the rows of `confusion`. Rows of classes that the model lacks share a last one."""
        return [*(each.name for each in self.classes), OTHER_CLASS_LABEL][: len(self.confusion)]

    def with_scores(self, model: ModelState, metrics: Metrics) -> "EvaluationResult":
        names = [class_name(label) for label in model.classes]
        confusion, total = metrics.confusion[:-1], float(metrics.confusion.sum())
        actual, predicted, right = confusion.sum(axis=1), metrics.confusion.sum(axis=0), np.diag(confusion)
        curves = [(ranking.auc, ranking.roc) for ranking in metrics.rankings[: len(names)]]
        result, positive, claims = self, model.positive, metrics.rankings[-1]
        if positive is not None:
            ((auc, roc),) = curves  # the other class's curve is the same, turned over
            curves.insert(1 - positive, (auc, [[round(1 - y, 4), round(1 - x, 4)] for x, y in roc[::-1]]))
            gini, rate = None if auc is None else 2 * auc - 1, float(actual[positive]) / total
            result = replace(self, gini=gini, ks=claims.ks, gains=claims.gains(), positive_rate=rate)
        aucs = [auc for auc, _ in curves if auc is not None]
        guess = np.append(model.class_probability, 0).clip(LEAST_PROBABILITY)
        bands = claims.calibration
        return replace(
            result,
            accuracy=float(right.sum()) / total,
            baseline_accuracy=float(actual.max()) / total,
            majority_class=names[actual.argmax()],
            log_loss=metrics.loss / total,
            baseline_log_loss=-float(metrics.confusion.sum(axis=1) @ np.log(guess)) / total,
            auc=float(np.mean(aucs)) if aucs else None,
            classes=[
                ClassScores(
                    name, float(actual[c]), _ratio(right[c], predicted[c]), _ratio(right[c], actual[c]), *curves[c]
                )
                for c, name in enumerate(names)
            ],
            confusion=(metrics.confusion if metrics.confusion[-1].any() else confusion).tolist(),
            calibrated_class=None if positive is None else names[positive],
            calibration=bands,
            calibration_error=sum(band.rows * abs(band.stated - band.observed) for band in bands) / total,
        )


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
