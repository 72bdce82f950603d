"""The signs of each class: the groups that say most for it, one from each feature."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Floats, Positions
from tablebayes.model import terms
from tablebayes.model.feature import Feature
from tablebayes.model.groups import MISSING_LABEL, OTHERS_LABEL, Intervals, Segments
from tablebayes.model.importance import effects, surplus, telling_terms
from tablebayes.model.state import ModelState
from tablebayes.report.formatting import scale_for
from tablebayes.report.labels import Clause, clause_of, plain_labels, run_label
from tablebayes.report.rates import Rates, class_sizes, is_counted, is_flattered, rows_by_group

SIGNS, LONG_SIGNS = 5, 2  # for each class
MOST_FEATURES = 60  # the most important, which are searched
MOST_INTERVALS = 64  # among more, runs of neighbours are not tried
TERMS_TRIED = 40  # for each class, since many are passed over
IN_A_SENTENCE = {
    MISSING_LABEL: "missing",
    OTHERS_LABEL: "a rare value",
    "(e-mail)": "an e-mail address",
    "(number)": "a phone number, or one as long",
}


class Sign(NamedTuple):
    feature: int  # its position among the used features
    clauses: list[Clause]  # that all hold
    rates: Rates
    strength: float


def signs_by_class(
    model: ModelState, used: Sequence[tuple[Feature, float]], classes: Sequence[int]
) -> list[list[Sign]]:
    """`used` holds the scored features, each with its share of the importance and the most important first.

    Of two classes, the signs keep that order. Of more, a feature that matters little overall may be all that marks
    some class, so its strongest signs come first.
    """
    found: dict[int, list[Sign]] = {class_: [] for class_ in classes}
    for at, (feature, importance) in enumerate(used[:MOST_FEATURES]):
        own = _terms(model, feature, at, importance, classes) if feature.terms else _groups(model, feature, at, classes)
        for class_, sign in own:
            if all(sign.rates != other.rates for other in found[class_]):  # the same rows by another name
                found[class_].append(sign)
    found = {class_: [own for own in signs if not _is_outdone(own, signs, class_)] for class_, signs in found.items()}
    if model.positive is None:
        for signs in found.values():
            signs.sort(key=lambda sign: -sign.strength)
    return [_first_signs(signs) for signs in found.values()]


def _is_outdone(sign: Sign, signs: Sequence[Sign], class_: int) -> bool:
    """Whether one of its several columns gives more of the class's rows alone, and at a higher rate."""
    names = {clause.name for clause in sign.clauses}
    return any(
        {clause.name for clause in other.clauses} < names
        and other.rates.by_class[class_] >= sign.rates.by_class[class_]
        and (other.rates.of(class_) or 0) >= (sign.rates.of(class_) or 0)
        for other in signs
    )


def _first_signs(signs: Sequence[Sign]) -> list[Sign]:
    """Sentences of several clauses are slow to read, so only the first few of those are kept."""
    too_many = [sign for sign in signs if len(sign.clauses) > 1][LONG_SIGNS:]
    return [sign for sign in signs if sign not in too_many][:SIGNS]


def signs_scale(model: ModelState, signs: Sequence[Sequence[Sign]]) -> float:
    """Return the share at which the bars beside the signs are full."""
    if (positive := model.positive) is None:
        return 1.0
    return scale_for(max((sign.rates.of(positive) or 0 for own in signs for sign in own), default=1))


def _groups(model: ModelState, feature: Feature, at: int, classes: Sequence[int]) -> Iterator[tuple[int, Sign]]:
    """Yield for each class the group, or run of intervals, that holds most surprisingly many of its rows."""
    by_group, runs = rows_by_group(model, feature), _runs(feature)
    below = np.vstack([np.zeros(len(model.classes)), by_group.cumsum(axis=0)])
    rows = below[runs[:, 1] + 1] - below[runs[:, 0]]
    strengths = _strengths(model, rows) * ~is_flattered(model, feature)[runs[:, :1]]
    if feature.is_pair:  # a cell is worth naming only if it says more than either of its columns does alone
        cells = by_group.reshape(feature.probability.shape)
        strengths *= strengths > np.vstack([_strengths(model, cells.sum(axis=axis)) for axis in (0, 1)]).max(axis=0)
    if feature.expected is not None:  # a segment must itself help the class, beyond what its columns do
        strengths *= effects(feature.points) > 0
    labels = [[IN_A_SENTENCE.get(label, label) for label in plain_labels(side)] for side in feature.groups]
    for class_ in classes:
        best = int(strengths[:, class_].argmax())
        if strengths[best, class_] > 0:
            clauses = _clauses(feature, labels, *runs[best].tolist())
            yield class_, Sign(at, clauses, Rates(rows[best].tolist(), is_counted(feature)), strengths[best, class_])


def _clauses(feature: Feature, labels: list[list[str]], first: int, last: int) -> list[Clause]:
    if isinstance(side := feature.groups[0], Segments):
        return [*map(clause_of, side.rules[first])]
    if first < last and isinstance(side, Intervals):
        return [Clause(side.name, "is", run_label(side, first, last))]
    slots = np.unravel_index(first, feature.share.shape)
    return [Clause(side.name, "is", own[slot]) for side, own, slot in zip(feature.groups, labels, slots, strict=True)]


def _runs(feature: Feature) -> Positions:
    """List the first and last group of each candidate: every group alone, and every run of neighbouring intervals."""
    alone, side = np.arange(feature.share.size).repeat(2).reshape(-1, 2), feature.groups[0]
    if feature.is_pair or not isinstance(side, Intervals) or side.missing_slot > MOST_INTERVALS:
        return alone
    runs = np.transpose(np.triu_indices(side.missing_slot, 1))
    return np.concatenate([alone, runs[runs[:, 1] - runs[:, 0] < side.missing_slot - 1]])


def _terms(
    model: ModelState, feature: Feature, at: int, importance: float, classes: Sequence[int]
) -> Iterator[tuple[int, Sign]]:
    """Yield each class's most telling words: as many as the text's share of the importance earns it."""
    assert feature.terms
    rows, labels, telling = rows_by_group(model, feature), feature.labels, telling_terms(feature, TERMS_TRIED)
    for class_ in classes:
        slots = [slot for slot in telling[class_] if _is_words(labels[slot])]
        strengths = _strengths(model, rows[slots])[:, class_]
        kept = [(slot, strength) for slot, strength in zip(slots, strengths, strict=True) if strength > 0]
        for slot, strength in kept[: max(1, round(SIGNS * importance))]:
            label = IN_A_SENTENCE.get(labels[slot], f"“{labels[slot]}”")
            rates = Rates(rows[slot].tolist(), is_counted(feature))
            yield class_, Sign(at, [Clause(feature.terms.column, "holds", label)], rates, strength)


def _is_words(term: str) -> bool:
    """A word's beginning, or its place in the text, would need explaining."""
    return not (term.endswith((terms.AND_SO_ON, terms.END)) or term.startswith(terms.START))


def _strengths(model: ModelState, rows: Floats) -> Floats:
    sizes = class_sizes(model)
    return surplus(rows, rows.sum(axis=1, keepdims=True), sizes / sizes.sum())
