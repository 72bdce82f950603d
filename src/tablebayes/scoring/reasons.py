"""Reasons: the columns that did most for a class in each row. A pair's effect is shared evenly between its two."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.errors import TableBayesError
from tablebayes.model.classes import class_meant, find_class
from tablebayes.model.conventions import TIE
from tablebayes.model.feature import NO_EVIDENCE_LABEL
from tablebayes.model.importance import effects
from tablebayes.model.inputs import Input
from tablebayes.model.state import ModelState
from tablebayes.scoring.batch import Scorer, Slots
from tablebayes.scoring.explain import slot_labels
from tablebayes.scoring.plan import Matcher, ScoringPlan, Summand
from tablebayes.scoring.terms import HeldTerms

MOST_REASONS = 100
DECIMALS = 4  # of an effect


class Candidate(NamedTuple):
    """An input that may be a reason. Its group is named as in its own feature, or failing that in its first pair."""

    parts: dict[int, Summand]  # by position in the plan; the points are this input's share of the effects
    named_in: int  # that position
    side: int
    matcher: Matcher

    @property
    def texts(self) -> list[str]:
        """The reason's text for each of the matcher's slots."""
        groups = self.matcher.groups
        labels = [*groups.labels, *[NO_EVIDENCE_LABEL] * (groups.slots - len(groups))]
        return [f"{groups.name}: {label}" for label in labels]

    def slots(self, slots: Slots) -> Positions:
        shape = [matcher.slots for matcher in self.parts[self.named_in].matchers]
        own: Positions = slots.single[self.named_in].astype(np.intp)
        return own if len(shape) == 1 else np.unravel_index(own, shape)[self.side]


def candidates(plan: ScoringPlan) -> list[Candidate]:
    found: dict[Input, Candidate] = {}
    for at, summand in sorted(enumerate(plan.summands), key=lambda each: each[1].feature.is_pair):
        shared = summand._replace(points=effects(summand.points) / len(summand.matchers))
        for side, matcher in enumerate(summand.matchers):
            found.setdefault(matcher.input, Candidate({}, at, side, matcher)).parts[at] = shared
    return list(found.values())


def reason_names(most: int) -> list[str]:
    return [f"{part}_{rank + 1}" for rank in range(most) for part in ("reason", "effect")]


def reason_class(model: ModelState, most: int, given: Any) -> int | None:
    """Check a request for reasons, and return the position of the class they are for, or None for the prediction."""
    if isinstance(most, bool) or most not in range(MOST_REASONS + 1):
        raise TableBayesError(f"reasons is {most!r}; give a whole number from 0 to {MOST_REASONS}")
    if given is None:
        return None
    if not most:
        raise TableBayesError("a class was named for the reasons, but none are asked for; give their number too")
    if given == "positive" and model.positive is not None and class_meant(given, model.classes) is None:
        return model.positive
    return model.classes.index(find_class(given, model.classes))


class Reasons:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.candidates = scorer, candidates(scorer.plan)
        terms = ([f"{text.name}: {label}" for label in slot_labels(text)] for text in scorer.plan.texts)
        texts: Sequence[list[str]] = [*(candidate.texts for candidate in self.candidates), *terms]
        self._starts = [0, *accumulate(map(len, texts))]
        self._texts = pl.Series([*(text for own in texts for text in own), None], dtype=pl.String)

    def __call__(self, slots: Slots, classes: Positions, most: int) -> list[pl.Series]:
        """Return a text and an effect for each of so many reasons. `classes` says which class each row's are for."""
        height, width = len(classes), len(self.scorer.model.classes)
        cells, effect = np.zeros((len(self.candidates), height), np.intp), np.zeros((len(self.candidates), height))
        for number, candidate in enumerate(self.candidates):
            cells[number] = self._starts[number] + candidate.slots(slots)
            for at, part in candidate.parts.items():
                effect[number] += part.points.take(slots.single[at].astype(np.intp) * width + classes)
        for number, held in enumerate(slots.terms):
            terms, own = _best_terms(held.merged(), self._term_effects[number], classes, most)
            cells = np.vstack([cells, terms + self._starts[len(self.candidates) + number]])
            effect = np.vstack([effect, own])
        effect, rows = np.ascontiguousarray(effect.T), np.arange(height)
        columns = []
        for _ in range(most):
            cell, amount = np.zeros(height, np.intp), np.zeros(height)
            if len(cells):
                best = effect.argmax(axis=1)
                cell, amount = cells[best, rows], effect[rows, best]
                effect[rows, best] = 0
            is_reason = amount > TIE
            columns.append(self._texts.gather(np.where(is_reason, cell, len(self._texts) - 1).astype(np.uint32)))
            columns.append(pl.Series(np.where(is_reason, amount.round(DECIMALS), np.nan), nan_to_null=True))
        return columns

    @cached_property
    def _term_effects(self) -> list[Floats]:
        return [effects(text.slot_points) for text in self.scorer.plan.texts]


def _best_terms(held: HeldTerms, by_slot: Floats, classes: Positions, most: int) -> tuple[Positions, Floats]:
    """As `most` × rows: the slots and effects of the terms that do most for each row's class."""
    effect = by_slot[held.slots, classes[held.rows]] * held.amounts
    order = np.lexsort((-effect, held.rows))
    ranks = np.arange(len(order)) - held.rows.searchsorted(held.rows)
    best, places = order[ranks < most], (ranks[ranks < most], held.rows[ranks < most])
    slots, best_effects = np.zeros((most, len(classes)), np.intp), np.zeros((most, len(classes)))
    slots[places], best_effects[places] = held.slots[best], effect[best]
    return slots, best_effects
