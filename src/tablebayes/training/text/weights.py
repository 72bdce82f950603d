"""A weight for each term, fitted on the points that the other folds' counts give it.

ln weight = the level of its kind of term + its own deviation. The levels do most of the work, and a term departs
from its level only as far as its rows bear that out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tablebayes.base.arrays import Codes, Floats, Positions, Singles
from tablebayes.base.kernels import kernel
from tablebayes.model import terms
from tablebayes.model.groups import Terms
from tablebayes.model.smoothing import Smoothing
from tablebayes.scoring.terms import HeldTerms
from tablebayes.training.text.lbfgs import minimised
from tablebayes.training.weighted.held_out import TINY
from tablebayes.training.weighted.rows import FOLDS, Rows

# A deviation's precision is PRECISION / count ** TRUST. A rare term's held-out points are mostly luck, which a free
# weight would learn, while a common term's weight must make up for the others that come with it.
PRECISION, TRUST = 60.0, 0.75
CALLS = 25  # of the loss, in one fit. More change little
STARTING_TOTAL = 1.5  # the first weight is this over the root of a row's terms, which is near where fits end
TERMS_TOGETHER = 3.0  # how much more the loss bends along a level than along its terms one by one
NEGLIGIBLE = 1e-3  # of a row's largest residual
LEAST_LOG_ODDS = -60.0  # lower ones would be subnormal in float32, which is slow
KINDS = WORD, PAIR, BEGINNING, EDGE, LENGTH = range(5)


@dataclass(frozen=True, eq=False)
class Text:
    """One text column in some rows."""

    groups: Terms
    held: HeldTerms
    counts: Floats  # terms × classes, in observations: of these rows, and of any others that may be counted
    kinds: Positions  # of each term

    @classmethod
    def of(cls, groups: Terms, held: HeldTerms, counts: Floats) -> Self:
        return cls(groups, held, counts, np.array([_kind(term) for term in groups.terms], np.intp))

    def count(self, labels: Codes, classes: int, weights: Floats) -> Floats:
        counts = np.zeros((self.groups.slots, classes))
        self.held.add_counts(labels, weights, counts)
        return counts[: len(self.groups)]

    def points(self, smoothing: Smoothing, counts: Floats) -> Singles:
        """Return each other class's points less the first's, at weight 1, as slots × (classes - 1)."""
        shares = counts.sum(axis=0) + TINY
        smoothed = (counts + (smoothing.each + (smoothing.shares + TINY) * shares / shares.sum())).astype(np.float32)
        logs = np.log(smoothed / smoothed.sum(axis=0, dtype=np.float64).astype(np.float32))
        return np.pad(logs[:, 1:] - logs[:, :1], ((0, 2), (0, 0)))


class TermWeights(NamedTuple):
    weights: list[Floats]  # of each text's terms
    offsets: Floats  # each other class's points less the first's, beyond the shares of the classes


@dataclass(frozen=True, eq=False)
class Problem:
    """The parameters are every text's deviations, then every text's levels, then the offsets."""

    texts: Sequence[Text]
    rows: Rows  # in order of fold, which keeps one fold's points in cache
    smoothing: Smoothing

    def solved(self) -> TermWeights:
        start = np.zeros(len(self._precisions))
        parameters = minimised(self._objective, start, self._curvature(start), CALLS)
        return TermWeights(self._by_text(self._weights(parameters)), parameters[1 - self.rows.classes :])

    @cached_property
    def _tables(self) -> list[Singles]:
        """For each text, its points as folds × slots × (classes - 1), each without that fold's rows."""
        rows, tables = self.rows, []
        for text in self.texts:
            table = np.zeros((FOLDS, text.groups.slots, rows.classes - 1), np.float32)
            for fold in np.unique(rows.folds):
                first, last = rows.folds.searchsorted([fold, fold + 1])
                own = replace(text, held=text.held._replace(starts=text.held.starts[first : last + 1]))
                rest = text.counts - own.count(rows.labels[first:last], rows.classes, rows.weights[first:last])
                table[fold] = text.points(self.smoothing, rest.clip(min=0))
            tables.append(table)
        return tables

    @cached_property
    def _levels(self) -> Positions:
        """The level of each term."""
        return np.concatenate([text.kinds + at * len(KINDS) for at, text in enumerate(self.texts)])

    @cached_property
    def _precisions(self) -> Floats:
        counts = np.concatenate([text.counts.sum(axis=1) for text in self.texts]).clip(min=1)
        return np.append(PRECISION / counts**TRUST, np.ones(len(self.texts) * len(KINDS) + self.rows.classes - 1))

    @cached_property
    def _first_weight(self) -> float:
        held = sum(np.diff(text.held.starts) @ self.rows.weights for text in self.texts)
        return float(STARTING_TOTAL / np.sqrt(held / self.rows.total))

    def _weights(self, parameters: Floats) -> Floats:
        size = len(self._levels)
        return self._first_weight * np.exp(parameters[:size] + parameters[size:].take(self._levels))

    def _by_text(self, by_term: Floats) -> list[Floats]:
        return np.split(by_term, np.cumsum([len(text.groups) for text in self.texts])[:-1])

    def _loss(self, weights: Floats, offsets: Floats) -> tuple[float, Singles]:
        """Return the log-loss, and its slope along each row's scores."""
        rows = self.rows
        scores = np.tile((log_odds(rows) + offsets).astype(np.float32), (len(rows), 1))
        for text, table, own in zip(self.texts, self._tables, self._by_text(weights), strict=True):
            add_scores(text.held, rows.folds, table, own, scores)
        return to_residuals(scores, rows.labels, rows.weights), scores

    def _slopes(self, residuals: Singles, squared: bool) -> Floats:
        """Sum, for each term, the slope of each row's loss along its weight."""
        sums = [np.zeros(text.groups.slots, np.float32) for text in self.texts]
        for text, table, own in zip(self.texts, self._tables, sums, strict=True):
            _add_slopes(text.held.starts, text.held.slots, self.rows.folds, table, residuals, squared, own)
        return np.concatenate([own[:-2] for own in sums], dtype=np.float64)

    def _with_levels(self, by_term: Floats, factor: float, by_offset: Floats) -> Floats:
        by_level = factor * np.bincount(self._levels, by_term, len(self.texts) * len(KINDS))
        return np.concatenate([by_term, by_level, by_offset])

    def _objective(self, parameters: Floats) -> tuple[float, Floats]:
        weights, pulls = self._weights(parameters), self._precisions * parameters
        loss, residuals = self._loss(weights, parameters[1 - self.rows.classes :])
        slopes = self._with_levels(self._slopes(residuals, False) * weights, 1, residuals.sum(axis=0, dtype=np.float64))
        return loss + float(np.sum(pulls * parameters)) / 2, slopes + pulls

    def _curvature(self, parameters: Floats) -> Floats:
        """Estimate the Hessian's diagonal from the squares of the rows' slopes."""
        weights = self._weights(parameters)
        residuals = self._loss(weights, parameters[1 - self.rows.classes :])[1]
        residuals /= np.sqrt(self.rows.weights, dtype=np.float32)[:, None]
        by_term, by_offset = (
            self._slopes(residuals, True) * weights**2,
            np.square(residuals).sum(axis=0, dtype=np.float64),
        )
        return self._with_levels(by_term, TERMS_TOGETHER, by_offset) + self._precisions


def log_odds(rows: Rows) -> Floats:
    """Return the logarithm of each other class's share over the first's."""
    logs = np.log(rows.class_rows + TINY)
    return np.asarray(logs[1:] - logs[0])


def add_scores(held: HeldTerms, folds: Positions, tables: Singles, weights: Floats, scores: Singles) -> None:
    """Add to each row's scores the weighted points of its terms, from the table of its fold."""
    _add_scores(held.starts, held.slots, folds, tables, np.append(weights, [0, 0]).astype(np.float32), scores)


def _kind(term: str) -> int:
    if term[-1] == terms.AND_SO_ON:
        return BEGINNING
    if "(" in term and (term.startswith(terms.START) or term.endswith(terms.END)):
        return EDGE
    if "(" in term and term in terms.LENGTHS.values():
        return LENGTH
    return PAIR if " " in term or (len(term) == 2 and terms.is_unspaced(term)) else WORD


HELD = "const int64[::1], const int32[::1], const int64[::1], const float32[:, :, ::1]"


@kernel(f"void({HELD}, const float32[::1], float32[:, ::1])")
def _add_scores(
    starts: Positions, slots: Codes, folds: Positions, tables: Singles, weights: Singles, scores: Singles
) -> None:
    for row in range(len(scores)):
        table, own = tables[folds[row]], scores[row]
        if len(own) == 1:  # two classes, whose sum can stay in a register
            total = own[0]
            for slot in slots[starts[row] : starts[row + 1]]:
                total += weights[np.uint32(slot)] * table[np.uint32(slot), 0]
            own[0] = total
            continue
        for slot in slots[starts[row] : starts[row + 1]]:
            weight = weights[np.uint32(slot)]
            for c in range(len(own)):
                own[c] += weight * table[np.uint32(slot), c]


@kernel(f"void({HELD}, const float32[:, ::1], boolean, float32[::1])")
def _add_slopes(
    starts: Positions, slots: Codes, folds: Positions, tables: Singles, residuals: Singles, squared: bool, sums: Singles
) -> None:
    for row in range(len(residuals)):
        table, own = tables[folds[row]], residuals[row]
        if len(own) == 1 and not squared:
            residual = own[0]
            for slot in slots[starts[row] : starts[row + 1]]:
                sums[np.uint32(slot)] += residual * table[np.uint32(slot), 0]
            continue
        # Of many classes, most have next to no probability in any one row.
        likely = np.flatnonzero(np.abs(own) > NEGLIGIBLE * np.abs(own).max())
        for slot in slots[starts[row] : starts[row + 1]]:
            slope = np.float32(0)
            for c in likely:
                slope += own[np.uint32(c)] * table[np.uint32(slot), np.uint32(c)]
            sums[np.uint32(slot)] += slope * slope if squared else slope


@kernel("float64(float32[:, ::1], const int32[::1], const float64[::1])")
def to_residuals(scores: Singles, labels: Codes, weights: Floats) -> float:
    """Return the log-loss, and turn each score into the loss's slope along it. The first class's score is 0."""
    loss = 0.0
    for row in range(len(scores)):
        own, label, top = scores[row], labels[row], np.float32(0)
        for c in range(len(own)):
            top = max(top, own[c])
        behind, total = top - (own[label - 1] if label else 0), np.exp(-top)
        for c in range(len(own)):
            own[c] = np.exp(max(own[c] - top, np.float32(LEAST_LOG_ODDS)))
            total += own[c]
        loss += weights[row] * (np.log(total) + behind)
        for c in range(len(own)):
            own[c] = weights[row] * (own[c] / total - (c == label - 1))
    return loss
