"""What the page shows of an evaluation's scores."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from tablebayes.evaluation.result import EvaluationResult
from tablebayes.report import charts
from tablebayes.report.features import largest

MOST_CLASSES = 30  # in the confusion matrix and the ROC chart


@dataclass(frozen=True)
class ScoresView:
    classes: list[int]  # the positions of those that are drawn
    curves: list[int]  # and of those with an ROC curve
    roc: Markup
    calibration: Markup


def scores_view(evaluation: EvaluationResult) -> ScoresView:
    classes = largest(np.array([each.rows for each in evaluation.classes]), MOST_CLASSES)
    # Of two classes, one's curve is the other's turned over.
    drawn = [at for at in classes if evaluation.positive in (None, evaluation.classes[at].name)]
    curves = [at for at in drawn if evaluation.classes[at].roc]
    roc = charts.roc({at: evaluation.classes[at].roc for at in curves})
    return ScoresView(classes, curves, roc, charts.calibration(evaluation.calibration))
