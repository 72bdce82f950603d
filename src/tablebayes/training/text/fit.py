"""The weighted method for texts: choose their terms, smoothing and weights, and drop the terms that add nothing.

A weight per term fits its own rows too well for their scores to be weighed against other columns. So the whole fit
is repeated without each part of the rows, and what it says of that part is weighed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Flags, Floats, Positions, Singles
from tablebayes.base.threads import in_threads
from tablebayes.model.groups import Groups, Terms
from tablebayes.model.inputs import Input
from tablebayes.model.smoothing import Smoothing
from tablebayes.scoring.terms import TermMatcher
from tablebayes.training.counting import FeatureCounts
from tablebayes.training.sample import Sample
from tablebayes.training.tables import Table, TrainingData
from tablebayes.training.text.vocabulary import common_terms
from tablebayes.training.text.weights import Problem, Text, add_scores, log_odds, to_residuals
from tablebayes.training.weighted.held_out import HeldOutPoints
from tablebayes.training.weighted.rows import FOLDS, Rows
from tablebayes.training.weighted.weights import Fit, with_features

AMOUNTS = (1.5, 6.0)  # of smoothing, to be multiplied by the root of the classes
MOST_HELD = 6_000_000  # terms held by the rows that one fit uses, which bounds its time
MANY_CLASSES = 25  # with more, a term costs so much time that it counts as several
FEW_HELD, MANY_PARTS, FEW_PARTS = 1_000_000, 5, 2  # past so many, a fit on half of the rows is much like one on all
SCALES = np.array([0.6, 0.7, 0.8, 0.9, 1.0, 1.1], np.float32)  # of the scores: the column's weight is yet to come
IDLE = 0.01  # of all the evidence, which the dropped terms may hold together
# Terms are long to read, may be names, and rule some exports out. So beside other features a text must save this share
# of the held-out log-loss, within these bounds on the log-likelihood.
WORTH_STORING, NEEDED_GAIN = 0.04, (2.0, 40.0)
DIGITS = 3  # of a weight, so that a person can copy it


class LearnedText(NamedTuple):
    """A text as it would stand at weight 1."""

    cells: FeatureCounts
    smoothing: Smoothing
    term_weights: Floats
    offsets: Floats  # by class: the points that go with it
    held_out: Singles  # (classes - 1) × rows, with the offsets

    def points(self, rows: Rows, scored: Rows) -> HeldOutPoints:
        """`scored` is all or some of the `rows` that it was learned from."""
        keys, wanted = (each.positions * FOLDS + each.folds for each in (rows, scored))
        order = keys.argsort()
        return HeldOutPoints(self.cells.groups, self.held_out.take(order[keys[order].searchsorted(wanted)], axis=1))

    def table(self, weight: float) -> Table:
        weights = np.array([float(f"{own:.{DIGITS}g}") for own in (weight * self.term_weights).tolist()])
        return Table(self.cells, self.smoothing, 1.0, weights, weight * self.offsets)


def learn_texts(
    data: TrainingData, sample: Sample, rows: Rows, inputs: Sequence[Input], given: float | None
) -> list[LearnedText]:
    """Learn the texts together. `given` is the user's smoothing. A text without common terms is not returned."""
    found = (common_terms(input_, sample) for input_ in inputs)
    if not (layout := [(groups,) for groups in found if len(groups) > 1]):
        return []
    totals = data.count(layout, grow=False)
    counted = [cells.by_group() for cells in totals.features]
    by_fold = np.argsort(rows.folds, kind="stable")
    rows = rows.take(by_fold)
    texts = [
        Text.of(groups, TermMatcher(groups).match(sample.batch).take(rows.positions), counts / sample.row_weights)
        for (groups,), counts in zip(layout, counted, strict=True)
    ]
    smoothings = [Smoothing(shares=round(amount * rows.classes**0.5, 1)) for amount in AMOUNTS]
    smoothing, held_out = _cross_fitted(texts, rows, smoothings if given is None else [Smoothing(given)], data.n_jobs)

    weights, offsets = _problem(texts, rows, np.arange(len(rows)), smoothing).solved()
    learned, rows_counted = [], np.sum(totals.class_counts / sample.row_weights)
    for text, counts, own, scores in zip(texts, counted, weights, held_out, strict=True):
        kept = _worth_keeping(text, smoothing, own)
        # Dropping terms changes each class's total. The offsets make up for what that does to the average row.
        lost = own[:, None] * text.points(smoothing, text.counts)[:-2]
        lost[kept] -= own[kept, None] * text.points(smoothing, text.counts[kept])[:-2]
        by_class = np.append(0, offsets / len(texts) + np.einsum("t,tc", text.counts.sum(axis=1), lost) / rows_counted)
        cells = _cells(replace(text.groups, terms=tuple(compress(text.groups.terms, kept))), counts[kept])
        learned.append(
            LearnedText(cells, smoothing, own[kept], by_class - by_class.mean(), scores[by_fold.argsort()].T)
        )
    return learned


def with_telling_texts(fit: Fit, texts: Sequence[LearnedText], rows: Rows) -> Fit:
    """Weigh the texts with the other features, the best first, if they add more than chance would."""
    points = [text.points(rows, fit.rows) for text in texts]
    for own in sorted(points, key=lambda own: -fit.gain_from(own)):
        is_optional = bool(fit.features) and not own.groups[0].input.is_beside_values  # whose values are stored anyway
        needed = np.clip(WORTH_STORING * fit.loss * is_optional, *NEEDED_GAIN)
        if (better := with_features(fit, [own])).loss < fit.loss - needed:
            fit = better
    return fit


def text_tables(
    inputs: Sequence[Input], texts: Sequence[LearnedText], weights: Mapping[tuple[Groups, ...], float], classes: int
) -> list[Table]:
    """A text of weight 0 keeps none of its terms, which could be names."""
    used = {text.cells.groups[0].input: text for text in texts if weights.get(text.cells.groups)}
    idle = (Terms(input_, ()) for input_ in inputs if input_ not in used and not input_.is_beside_values)
    return [
        *(text.table(weights[text.cells.groups]) for text in used.values()),
        *(Table(_cells(groups, np.zeros((0, classes))), Smoothing(1.0), 0.0) for groups in idle),
    ]


def _cells(groups: Terms, counts: Floats) -> FeatureCounts:
    return FeatureCounts((groups,), np.pad(counts, ((0, 2), (0, 0))))


def _problem(texts: Sequence[Text], rows: Rows, used: Positions, smoothing: Smoothing) -> Problem:
    """Set up a fit on these rows, or on an even share of them if they hold too many terms."""
    if (held := _held(texts, used, rows.classes)) > MOST_HELD:
        used = used[np.linspace(0, len(used) - 1, max(1, len(used) * MOST_HELD // held)).astype(np.intp)]
    return Problem([replace(text, held=text.held.take(used)) for text in texts], rows.take(used), smoothing)


def _held(texts: Sequence[Text], used: Positions, classes: int) -> int:
    return int(sum(np.diff(text.held.starts)[used].sum() for text in texts) * max(1, classes / MANY_CLASSES))


def _cross_fitted(
    texts: Sequence[Text], rows: Rows, smoothings: Sequence[Smoothing], n_jobs: int | None
) -> tuple[Smoothing, Singles]:
    """Return the best smoothing on the first part, and each text's held-out scores as rows × (classes - 1)."""
    parts = MANY_PARTS if _held(texts, np.arange(len(rows)), rows.classes) < FEW_HELD else FEW_PARTS
    first, *others = (rows.folds % parts == part for part in np.unique(rows.folds % parts))
    held_out = np.zeros((len(texts), len(rows), rows.classes - 1), np.float32)
    if not others:
        return smoothings[0], held_out
    tried = list(in_threads(partial(_scores_of_part, texts, rows, first), smoothings, n_jobs))
    best = int(np.argmin([_least_loss(scores.sum(axis=0), rows.take(np.flatnonzero(first))) for scores in tried]))
    rest = in_threads(lambda part: _scores_of_part(texts, rows, part, smoothings[best]), others, n_jobs)
    for part, scores in zip([first, *others], [tried[best], *rest], strict=True):
        held_out[:, part] = scores
    return smoothings[best], held_out


def _scores_of_part(texts: Sequence[Text], rows: Rows, is_out: Flags, smoothing: Smoothing) -> Singles:
    """Score some rows from a fit that neither counted nor weighed them, as texts × rows × (classes - 1)."""
    without = [
        replace(text, counts=(text.counts - text.count(rows.labels, rows.classes, rows.weights * is_out)).clip(min=0))
        for text in texts
    ]
    weights, offsets = _problem(without, rows, np.flatnonzero(~is_out), smoothing).solved()
    out = np.flatnonzero(is_out)
    scores = np.tile((offsets / len(texts)).astype(np.float32), (len(texts), len(out), 1))
    for text, own, by_row in zip(without, weights, scores, strict=True):
        add_scores(text.held.take(out), np.zeros_like(out), text.points(smoothing, text.counts)[None], own, by_row)
    return scores


def _least_loss(scores: Singles, rows: Rows) -> float:
    shares = log_odds(rows).astype(np.float32)
    return min(to_residuals(scale * scores + shares, rows.labels, rows.weights) for scale in SCALES)


def _worth_keeping(text: Text, smoothing: Smoothing, weights: Floats) -> Flags:
    """A term's evidence is how far it moves the rows that hold it toward their own classes, on the whole."""
    points = np.pad(text.points(smoothing, text.counts)[:-2], ((0, 0), (1, 0)))
    expected = np.outer(text.counts.sum(axis=1), text.counts.sum(axis=0)) / text.counts.sum()
    evidence = weights * np.sum((text.counts - expected) * points, axis=1).clip(min=0)
    ordered = np.sort(evidence)
    least = ordered[min(np.cumsum(ordered).searchsorted(IDLE * evidence.sum()), len(ordered) - 2)]
    return np.asarray(evidence >= least)
