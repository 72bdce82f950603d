"""What the page shows of an evaluation: its scores, whom to pick, and drift."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from tablebayes.base.formatting import percent
from tablebayes.evaluation.drift import Drift
from tablebayes.evaluation.ranking import TOPS, Gain
from tablebayes.evaluation.result import EvaluationResult
from tablebayes.model.state import ModelState
from tablebayes.report.formatting import fixed, in_rows, rows_text
from tablebayes.report.labels import plain_labels

MOST_CLASSES = 30  # in the confusion matrix and the ROC chart
CONFUSIONS = 8  # that are listed
# In characters. The first fits across a sheet of paper, beside the names, and the second across a phone.
MATRIX_WIDTH, NAMES_WIDTH = 84, 28
SHORT_NAME = 3  # no wider than the counts below it
ALIKE = 0.01  # a log-loss within this share of guessing's is no better, and no worse


class Confusion(NamedTuple):
    actual: int
    predicted: int
    rows: float


@dataclass(frozen=True)
class ScoresView:
    by_size: list[int]  # the positions of the classes: the positive one, or else the largest, first
    classes: list[int]  # those that are drawn
    actual: list[int]  # the same, and then the row for classes that the model lacks, if there is one
    columns_at_once: int  # of the matrix
    is_numbered: bool  # its columns go by number, as their names would not fit
    confusions: list[Confusion]  # the commonest first
    cutoffs: list[Gain]  # that the reader can choose among, each picking more rows than the last
    first_cutoff: int
    warning: str  # that the model is no better than guessing, where that is so

    @property
    def gains_points(self) -> list[tuple[float, float]]:
        """The share of the rows that is picked and the share reached: with none picked, and at each cut-off."""
        return [(0.0, 0.0), *((gain.rows / self.cutoffs[-1].rows, gain.reached) for gain in self.cutoffs)]


def scores_view(evaluation: EvaluationResult) -> ScoresView:
    confusion, names = np.array(evaluation.confusion), [each.name for each in evaluation.classes]
    by_size = sorted(range(len(names)), key=lambda at: (names[at] != evaluation.positive, -confusion[at].sum()))
    classes = by_size if evaluation.positive is not None else sorted(by_size[:MOST_CLASSES])
    longest = max(cell_len(names[at]) for at in classes)
    mistakes = confusion * (1 - np.eye(*confusion.shape))
    commonest = zip(*np.unravel_index(np.argsort(-mistakes, None, "stable")[:CONFUSIONS], mistakes.shape), strict=True)
    cutoffs = list({gain.rows: gain for gain in evaluation.gains_curve}.values())
    # Picking more rows than there are positive ones is bound to waste some.
    top = max((top for top in TOPS if top <= min(0.5, evaluation.positive_rate or 0)), default=TOPS[0])
    return ScoresView(
        by_size=by_size,
        classes=classes,
        actual=[*classes, *range(len(names), len(confusion))],
        columns_at_once=MATRIX_WIDTH
        // (1 + max(min(longest, SHORT_NAME), 2, *(len(rows_text(rows)) for rows in confusion.flat))),
        is_numbered=len(classes) > 2 and longest > SHORT_NAME and longest * len(classes) > NAMES_WIDTH,
        confusions=[Confusion(int(a), int(p), mistakes[a, p]) for a, p in commonest if mistakes[a, p]],
        cutoffs=cutoffs,
        first_cutoff=next((at for at, gain in enumerate(cutoffs) if gain.top >= top), 0),
        warning=_against_guessing(evaluation),
    )


def drift_in_plain_words(model: ModelState, drifts: Sequence[Drift], in_use: Container[str]) -> list[Drift]:
    """Name the groups as the page does. Features that moved come first, and among them those that are in use."""
    features, found = {feature.name: feature for feature in model.shown}, []
    for drift in drifts:
        feature = features[drift.feature]
        plain = {} if feature.terms else dict(zip(feature.labels, plain_labels(feature.groups[0]), strict=True))
        groups = [replace(own, group=plain.get(own.group, own.group)) for own in drift.groups]
        found.append(replace(drift, group=plain.get(drift.group, drift.group), groups=groups))
    return sorted(found, key=lambda drift: (not drift.moved, drift.feature not in in_use))


def _against_guessing(scores: EvaluationResult) -> str:
    loss, guess, right, usual = scores.log_loss, scores.baseline_log_loss, scores.accuracy, scores.baseline_accuracy
    if loss is None or guess is None or right is None or usual is None:
        return ""
    figures = f"log-loss {fixed(loss)} against {fixed(guess)}, where lower is better"
    if loss > guess * (1 + ALIKE):
        if right > usual:
            return f"This model is too sure of itself: its probabilities score worse than guessing ({figures})."
        return f"This model scores worse than guessing on {in_rows(scores.rows)} ({figures})."
    if loss > guess * (1 - ALIKE):
        return f"This model scores no better than guessing ({figures})."
    if right < usual - ALIKE:
        return (
            f"Its answers are right less often than always guessing “{scores.majority_class}” ({percent(right)} "
            f"against {percent(usual)}), though its probabilities are better than guessing."
        )
    return ""
