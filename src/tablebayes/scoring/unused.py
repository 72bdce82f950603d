"""Counting the values that scoring could not use, and saying so."""

from collections import Counter
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple, Self

import numpy as np

from tablebayes.base.arrays import Codes
from tablebayes.base.errors import counted
from tablebayes.scoring.plan import Exact, Matcher, ScoringPlan
from tablebayes.scoring.values import InputValues

LEAST_ROWS = 3  # fewer say nothing of a column as a whole
SURPRISE = 1e-3  # the chance, going by training, below which a whole column in one group is worth a warning


@dataclass(frozen=True)
class UnusedValues:
    """Counts of values, by input."""

    unseen: Counter[str] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)
    rows: int = 0
    # Inputs in which every row is missing, or is any other value, with that group's share in training.
    all_missing: dict[str, float] = field(default_factory=dict)
    all_others: dict[str, float] = field(default_factory=dict)

    def __add__(self, other: Self) -> Self:
        # A part without rows rules nothing out.
        left, right = self if self.rows else other, other if other.rows else self
        return type(self)(
            self.unseen + other.unseen,
            self.unreadable + other.unreadable,
            self.rows + other.rows,
            {name: share for name, share in left.all_missing.items() if name in right.all_missing},
            {name: share for name, share in left.all_others.items() if name in right.all_others},
        )

    @property
    def notes(self) -> list[str]:
        """Everything that there is to say."""
        return [*map(self._unseen_note, self.unseen), *self._faults]

    @property
    def warnings(self) -> list[str]:
        """The notes that suggest a fault in the data. Some unseen values are to be expected."""
        mostly = [name for name, values in self.unseen.items() if values >= LEAST_ROWS and values > self.rows / 2]
        advice = " That is most of the column; check that it is coded as in training."
        return [*(self._unseen_note(name) + advice for name in mostly), *self._faults]

    def _unseen_note(self, name: str) -> str:
        return f'"{name}": {counted(self.unseen[name], "unseen value")}, taken as no evidence.'

    @property
    def _faults(self) -> list[str]:
        notes = [
            f'"{name}": {counted(values, "unreadable value")}, taken as missing.'
            for name, values in self.unreadable.items()
        ]
        for shares, what in ((self.all_missing, "is empty"), (self.all_others, "has none of its usual values")):
            notes += [
                f'"{name}" {what} in all {self.rows:,} rows, unlike in training; check the column.'
                for name, share in shares.items()
                if self.rows >= LEAST_ROWS and share**self.rows < SURPRISE and name not in self.unreadable
            ]
        return notes


class InputSlots(NamedTuple):
    """Where one input's slots can be read from those of a feature."""

    matcher: Matcher
    summand: int
    stride: int
    shares: list[float]  # of its groups in training


class UnusedCounter:
    def __init__(self, plan: ScoringPlan) -> None:
        by_name: dict[str, InputSlots] = {}
        for at, (feature, matchers, _) in enumerate(plan.summands):
            for axis, matcher in enumerate(matchers):
                if not feature.segments and (matcher.input.name not in by_name or not feature.is_pair):
                    shares = feature.share.sum(axis=1 - axis) if feature.is_pair else feature.share
                    stride = prod(later.slots for later in matchers[axis + 1 :])
                    by_name[matcher.input.name] = InputSlots(matcher, at, stride, [*shares.tolist(), 0.0])
        self.inputs = list(by_name.values())
        matchers = tuple(own.matcher for own in self.inputs)
        self.with_unseen = [m for m in matchers if isinstance(m.first, Exact) and m.default_slot == m.unseen_slot]
        # As arrays, since a model may have thousands of inputs.
        self.summands = np.array([own.summand for own in self.inputs], np.intp)
        self.strides = np.array([own.stride for own in self.inputs], np.intp)
        self.sizes = np.array([m.slots for m in matchers], np.intp)
        self.missing = np.array([m.missing_slot for m in matchers])
        self.others = np.array([-1 if m.default_slot == m.unseen_slot else m.default_slot for m in matchers])

    def count(self, values: InputValues, slots: Codes) -> UnusedValues:
        """`slots` is summands × rows. A date past a limit is not counted, as all future dates are."""
        batch = values.batch
        if not batch.height:
            return UnusedValues()
        unused = UnusedValues(unreadable=+Counter(batch.unreadable), rows=batch.height)
        first_row = slots[self.summands, 0] // self.strides % self.sizes
        for at in np.flatnonzero((first_row == self.missing) | (first_row == self.others)):
            (matcher, summand, stride, shares), slot = self.inputs[at], first_row[at]
            if np.all(slots[summand] // stride % matcher.slots == slot):
                found = unused.all_missing if slot == matcher.missing_slot else unused.all_others
                found[matcher.input.name] = shares[slot]
        for matcher in self.with_unseen:
            codes, distinct = values.coded(matcher.input)
            if (is_unseen := matcher.slots_of(distinct) == matcher.unseen_slot).any():
                unused.unseen[matcher.input.name] = int(np.count_nonzero(is_unseen[codes]))
        return unused
