"""The scoring plan: a model's inputs, the ordered rules that take each value to a slot, and each slot's points.

The kernels, `predict_row`, the report's form and every export translate this plan, and add no rule of their own.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from tablebayes.base.arrays import Codes, Flags, Floats
from tablebayes.base.folding import by_folded, fold
from tablebayes.base.kinds import Kind, Value
from tablebayes.base.missing import MISSING
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories, Groups, Intervals, Segments, Terms
from tablebayes.model.state import ModelState
from tablebayes.scoring.retyping import retyped_slots
from tablebayes.scoring.segments import allowed_segments

USUAL_WORDS = ("", *sorted(MISSING))  # missing among texts, unless they are categories of the model


class Cuts(NamedTuple):
    """A number's slot is the number of cuts below it."""

    cuts: tuple[float, ...]

    @classmethod
    def of(cls, intervals: Intervals) -> "Cuts":
        """A limit is listed twice, which takes a number above it past the missing slot to the unseen one."""
        return cls(intervals.cuts if intervals.limit is None else (*intervals.cuts, intervals.limit, intervals.limit))


class Exact(NamedTuple):
    """A value that equals a key has that key's slot."""

    slots: Mapping[Value, int]


class Folded(NamedTuple):
    """A text whose folded form equals a key has that key's slot."""

    slots: Mapping[str, int]


class MissingWords(NamedTuple):
    """A text that is one of these words, but for padding, is missing."""

    words: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Conditions:
    """A row has the slot of the first segment that the slots of all these inputs allow, or else is missing."""

    matchers: tuple["Matcher", ...]
    allowed: tuple[Flags, ...]  # for each matcher, slots × segments

    @classmethod
    def of(cls, segments: Segments) -> "Conditions":
        groups, allowed = zip(*(allowed_segments(segments, input_) for input_ in segments.inputs), strict=True)
        return cls(tuple(map(Matcher, groups)), allowed)

    @property
    def missing_slot(self) -> int:
        """The slot of a row that is in no segment, which is also the number of segments."""
        return int(self.allowed[0].shape[1])

    @property
    def tests(self) -> dict[int, list[tuple["Matcher", list[int]]]]:
        """For each segment that a row can be in: the inputs that it asks about, each with the slots that it allows."""
        inputs = list(zip(self.matchers, self.allowed, strict=True))
        return {
            at: [(matcher, np.flatnonzero(own[:, at]).tolist()) for matcher, own in inputs if not own[:, at].all()]
            for at in range(self.missing_slot)
            if all(own[:, at].any() for own in self.allowed)
        }

    @cached_property
    def bits(self) -> list[Codes]:
        """For each matcher and slot, a bit for every segment that it allows."""
        return [allowed @ (1 << np.arange(self.missing_slot, dtype=np.int32)) for allowed in self.allowed]


Rule = Cuts | Exact | Folded | MissingWords | Conditions


class Matcher:
    """Takes an input's values to slots. Null and NaN are missing. Else the first rule that matches decides.

    A value that no rule matches takes `default_slot`: the group of any other value if there is one, or else unseen.
    """

    def __init__(self, groups: Groups) -> None:
        assert not isinstance(groups, Terms)
        self.groups, self.input = groups, groups.input
        self.missing_slot, self.unseen_slot, self.slots = groups.missing_slot, groups.unseen_slot, groups.slots
        has_others = isinstance(groups, Categories) and groups.has_others
        self.default_slot = self.missing_slot - 1 if has_others else self.unseen_slot
        self.missing_words = self.input.columns[0].rules.missing_words
        self.first: Cuts | Exact | Conditions
        if isinstance(groups, Categories):
            self.first = Exact(groups.slot_of)
        else:
            self.first = Cuts.of(groups) if isinstance(groups, Intervals) else Conditions.of(groups)
        if self.missing_words and isinstance(self.first, Exact) and self.input.kind is Kind.TEXT:
            slots = self.first.slots.items()
            self.first = Exact({text: slot for text, slot in slots if str(text).strip() not in self.missing_words})

    @cached_property
    def known(self) -> Mapping[Value, int]:
        """The categories that match as they are spelt."""
        return self.first.slots if isinstance(self.first, Exact) else {}

    @property
    def readers(self) -> tuple["Matcher", ...]:
        """The matchers that read a value for this one: itself, or for segments, one for each of their inputs."""
        return self.first.matchers if isinstance(self.first, Conditions) else (self,)

    @cached_property
    def rules(self) -> list[Rule]:
        """Made on demand, as folding every category is slow and most values match the first rule."""
        if not isinstance(self.first, Exact):
            return [self.first]
        if self.input.kind is not Kind.TEXT:
            return [self.first] if self.first.slots else []
        slots = {key: self.first.slots[text] for key, text in by_folded(self.first.slots).items()}
        folded = Folded(slots | retyped_slots(slots, self.first.slots))
        rules: list[Exact | Folded | MissingWords] = [
            self.first,
            MissingWords(self.missing_words),
            folded,
            MissingWords(USUAL_WORDS),
        ]
        return [rule for rule in rules if (rule.words if isinstance(rule, MissingWords) else rule.slots)]

    def slot(self, value: Any) -> int:
        """Apply the rules to one value of the input's kind. An interval takes it on the scale of the cuts."""
        if value is None or value != value:
            return self.missing_slot
        if type(first := self.first) is Cuts:
            return bisect_left(first.cuts, value)
        if value in self.known:
            return self.known[value]
        for rule in self.rules:
            if isinstance(rule, MissingWords) and value.strip() in rule.words:
                return self.missing_slot
            if isinstance(rule, Folded) and (key := fold(value)) in rule.slots:
                return rule.slots[key]
        return self.default_slot

    def slots_of(self, values: Sequence[Any]) -> Codes:
        """Return the slot of each of many categories. Most match exactly, which is looked up for all at once."""
        assert isinstance(self.first, Exact)
        slots = np.fromiter(map(self.first.slots.get, values, repeat(-1)), np.int32, len(values))
        for at in np.flatnonzero(slots < 0).tolist():
            slots[at] = self.slot(values[at])
        return slots


class Summand(NamedTuple):
    """One feature's part of the sum. A pair's slot is the first slot × the second matcher's slots + the second."""

    feature: Feature
    matchers: tuple[Matcher, ...]
    points: Floats  # slots × classes


class ScoringPlan:
    """ln G of a class is its `class_points` plus, for each summand, the points of the row's slot.

    Each of `texts` then adds the points of every term that the row holds, by the rule in model/terms.py.
    """

    def __init__(self, model: ModelState) -> None:
        self.model, self.classes, self.class_points = model, model.classes, model.class_points
        self.texts, features = model.texts, [feature for feature in model.scored if not feature.terms]
        # Pairs often share a grouping, which then needs matching only once.
        matchers = {groups: Matcher(groups) for feature in features for groups in feature.groups}
        self.matchers = list(matchers.values())
        self.readers = [reader for matcher in self.matchers for reader in matcher.readers]
        self.summands = [
            Summand(feature, tuple(matchers[groups] for groups in feature.groups), feature.slot_points)
            for feature in features
        ]
        self.features = [*features, *self.texts]
