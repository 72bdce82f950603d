"""The groups that one input's values are divided into.

A value's *slot* is its group's position. After the ordinary groups come two more slots: missing, and
unseen. Missing is a group where training saw it. A slot that is no group is no evidence.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind, Value
from tablebayes.model.conditions import Condition
from tablebayes.model.inputs import Input
from tablebayes.model.terms import TermRule

MISSING_LABEL, UNSEEN_LABEL, OTHERS_LABEL = "(missing)", "(unseen)", "(any other value)"
MOST_SEGMENTS = 16  # in one table: more are too many to read, and scoring gives each a bit of an int32


class Definition(NamedTuple):
    """One group, as the feature table states it."""

    label: str
    low: float | None = None
    high: float | None = None
    values: tuple[Value, ...] | None = None
    missing: bool = False


@dataclass(frozen=True)
class _Groups:
    input: Input
    missing: bool = field(default=False, kw_only=True)

    @property
    def name(self) -> str:
        return self.input.name

    @property
    def kind(self) -> Kind:
        return self.input.kind

    @property
    def inputs(self) -> tuple[Input, ...]:
        """The inputs whose values decide the group."""
        return (self.input,)

    @property
    def missing_slot(self) -> int:
        raise NotImplementedError

    @property
    def unseen_slot(self) -> int:
        return self.missing_slot + 1

    @property
    def slots(self) -> int:
        return self.missing_slot + 2

    def __len__(self) -> int:
        return self.missing_slot + self.missing

    @cached_property
    def definitions(self) -> list[Definition]:
        groups = self._ordinary() + [Definition(MISSING_LABEL, missing=True)] * self.missing
        # A single category always keeps its value as its label, so it claims labels first.
        order = sorted(range(len(groups)), key=lambda slot: len(groups[slot].values or ()) != 1)
        labels = dict(zip(order, without_collisions(groups[slot].label for slot in order), strict=True))
        return [group._replace(label=labels[slot]) for slot, group in enumerate(groups)]

    @property
    def labels(self) -> list[str]:
        return [group.label for group in self.definitions]

    @property
    def slot_labels(self) -> list[str]:
        """The groups' labels, and then why each other slot is no group."""
        return [*self.labels, *[MISSING_LABEL] * (not self.missing), UNSEEN_LABEL]

    def _ordinary(self) -> list[Definition]:
        raise NotImplementedError


@dataclass(frozen=True)
class Intervals(_Groups):
    """An interval is (low, high]. The outer ones are open-ended and take the infinities, unless there is a limit."""

    cuts: tuple[float, ...]
    span: tuple[float, float] | None = field(default=None, compare=False)  # of the values that were cut
    names: tuple[str, ...] = field(default=(), compare=False)  # labels typed by hand, such as 31..40
    limit: float | None = field(default=None, kw_only=True)  # ends the last interval; a value above it is unseen
    # The span of the counted values, if they were all whole numbers. It only names the groups for a reader.
    whole: tuple[float, float] | None = field(default=None, compare=False, kw_only=True)

    @property
    def missing_slot(self) -> int:
        return len(self.cuts) + 1

    def named_slot(self, text: object) -> int:
        """Return the interval that a text names, as a textbook's data does with 31..40, or -1 for any other value."""
        return self._named_slots.get("".join(fold(text).split()), -1) if isinstance(text, str) else -1

    @cached_property
    def _named_slots(self) -> dict[str, int]:
        return {"".join(fold(name).split()): slot for slot, name in enumerate(self.names)}

    @cached_property
    def _codes(self) -> dict[float | None, float]:
        """The special codes, each of which is an interval of its own, by the cut below it."""
        return {low: high for low, high in pairwise(self.cuts) if low == just_below(high)}

    def _ordinary(self) -> list[Definition]:
        bounds = zip((None, *self.cuts), (*self.cuts, self.limit), strict=True)
        groups = [Definition(self._label(low, high), low, high) for low, high in bounds]
        return [group._replace(label=name) for group, name in zip(groups, self.names, strict=False)] or groups

    def _label(self, low: float | None, high: float | None) -> str:
        ends = -math.inf if low is None else low, math.inf if high is None else high
        if self.input.transform and (label := self.input.transform.range_label(*ends)):
            return label
        text = self.input.cut_label
        if high is not None and low == just_below(high):
            return text(high)
        if high in self._codes:
            code = text(self._codes[high])
            return f"< {code}" if low is None else f"({text(low)}, {code})"
        if low is None:
            return "(any)" if high is None else f"<= {text(high)}"
        return f"> {text(low)}" if high is None else f"({text(low)}, {text(high)}]"


@dataclass(frozen=True)
class Categories(_Groups):
    """Each group is a value or a set of values. An empty set, which comes last, takes any other value."""

    members: tuple[tuple[Value, ...], ...]

    @classmethod
    def each_alone(cls, input_: Input, values: Iterable[Value], missing: bool = False) -> Self:
        return cls(input_, tuple((value,) for value in sorted(set(values))), missing=missing)

    @property
    def missing_slot(self) -> int:
        return len(self.members)

    @property
    def has_others(self) -> bool:
        """Whether the last group is "(any other value)"."""
        return self.members[-1:] == ((),)

    @cached_property
    def slot_of(self) -> dict[Value, int]:
        return {value: slot for slot, values in enumerate(self.members) for value in values}

    def _ordinary(self) -> list[Definition]:
        return [Definition(self.input.set_label(own) if own else OTHERS_LABEL, values=own) for own in self.members]


@dataclass(frozen=True)
class Terms(_Groups):
    """Each group is a term, and a row is in the group of every term that it holds."""

    terms: tuple[str, ...]
    is_open: bool = field(default=False, kw_only=True)  # counting gives each new word a group

    def __bool__(self) -> bool:
        """True even without terms, so that `if feature.terms` asks only whether it is a text."""
        return True

    @property
    def column(self) -> str:
        return self.input.columns[0].name

    @property
    def rule(self) -> TermRule:
        assert self.input.terms
        return self.input.terms

    @property
    def missing_slot(self) -> int:
        return len(self.terms)

    @property
    def labels(self) -> list[str]:
        return list(self.terms)

    def _ordinary(self) -> list[Definition]:
        return [Definition(term) for term in self.terms]


@dataclass(frozen=True)
class Segments(_Groups):
    """Each group is a rule: conditions that must all hold. A row is in the first that fits, or else is no evidence."""

    rules: tuple[tuple[Condition, ...], ...]

    @classmethod
    def of(cls, title: str, rules: Sequence[Sequence[Condition]]) -> Self:
        if not (0 < len(rules) <= MOST_SEGMENTS and all(rules) and title):
            raise ValueError(f"a table of segments has a name and 1 to {MOST_SEGMENTS} rules, each with a condition")
        columns = dict.fromkeys(column for rule in rules for condition in rule for column in condition.input.columns)
        return cls(Input(tuple(columns), title=title), tuple(map(tuple, rules)))

    @property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(dict.fromkeys(condition.input for rule in self.rules for condition in rule))

    @property
    def missing_slot(self) -> int:
        return len(self.rules)

    def _ordinary(self) -> list[Definition]:
        return [Definition(" & ".join(condition.label for condition in rule)) for rule in self.rules]


Groups = Intervals | Categories | Terms | Segments


def is_correction(groups: Sequence[Groups]) -> bool:
    """Whether a table of these groups adds only what other tables do not say, as a pair and segments do."""
    return len(groups) == 2 or any(isinstance(side, Segments) for side in groups)


def just_below(code: float) -> float:
    """Return the cut that sets a code apart from the numbers below it. It has no more digits than Excel keeps."""
    return float(f"{code - 1e-12 * max(1e3, abs(code)):.15g}")


def by_slot(groups: Sequence[Groups], by_group: Floats, otherwise: Floats | float = 0.0) -> Floats:
    """Lay out an array by group (an axis per input) and class as slots × classes. `otherwise` fills the other slots."""
    padded = np.full((*(side.slots for side in groups), by_group.shape[-1]), otherwise, np.float64)
    padded[tuple(map(slice, by_group.shape))] = by_group
    return padded.reshape(-1, by_group.shape[-1])


def with_missing(groups: Groups, missing: bool) -> Groups:
    return groups if groups.missing == missing else replace(groups, missing=missing)


def without_collisions(labels: Iterable[str]) -> list[str]:
    """The labels, with ` #2`, ` #3`... after any that was already taken."""
    taken: dict[str, None] = {}
    for label in labels:
        free, number = label, 1
        while free in taken:
            number += 1
            free = f"{label} #{number}"
        taken[free] = None
    return list(taken)
