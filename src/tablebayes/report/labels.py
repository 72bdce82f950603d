"""Groups in plain words. The tables keep their exact labels, such as (30, 40], which programs read back."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tablebayes.base.errors import listed
from tablebayes.base.kinds import Value
from tablebayes.model.conditions import Condition
from tablebayes.model.groups import Categories, Definition, Groups, Intervals, Segments
from tablebayes.model.inputs import Input
from tablebayes.model.transforms import DATES, TimeOfDay

WORDINGS = [
    (re.compile(r"<= (.+)"), r"up to \1"),
    (re.compile(r"< (.+)"), r"{under} \1"),
    (re.compile(r"> (.+)"), r"{over} \1"),
    (re.compile(r"\((.+), (.+)\]"), r"{over} \1 to \2"),
    (re.compile(r"\((.+), (.+)\)"), r"between \1 and \2"),
]
MOST_NAMED = 4  # values in the label of a set
MOST_SETS, MOST_VALUES = 30, 3_000  # that are spelt out for one feature
AMOUNT = 3_000  # a column with no larger number may hold years, which have no comma
LARGEST_WHOLE = 1e15  # beyond it, a float does not hold every whole number


class Clause(NamedTuple):
    """A part of a sentence, such as: age, is, over 40."""

    name: str
    verb: str
    value: str


def plain_labels(groups: Groups) -> list[str]:
    """Return a label for each group."""
    if isinstance(groups, Intervals):
        return [_interval(groups, group) for group in groups.definitions]
    if isinstance(groups, Segments):
        return [" and ".join(" ".join(clause_of(condition)) for condition in rule) for rule in groups.rules]
    return [alternatives(groups.input, own.values) if own.values else own.label for own in groups.definitions]


def clause_of(condition: Condition) -> Clause:
    """Put one of a segment's conditions in words."""
    input_, ends = condition.input, tuple(end for end in (condition.low, condition.high) if end is not None)
    if condition.values is None:
        choices = [plain_labels(Intervals(input_, ends))[condition.low is not None] if ends else "given"]
    else:
        choices = [alternatives(input_, condition.values)] if condition.values else []
    return Clause(
        input_.name, "is", " or ".join(choices + ["rare"] * condition.others + ["missing"] * condition.missing)
    )


def run_label(groups: Intervals, first: int, last: int) -> str:
    """Return one label for the intervals from `first` to `last`."""
    joined = replace(groups, cuts=groups.cuts[:first] + groups.cuts[last:], names=())
    return _interval(joined, joined.definitions[first])


def outer_values(groups: Groups) -> str:
    """Say where other numbers go, if the first or last interval is named for the one number that was seen in it."""
    if not isinstance(groups, Intervals) or not groups.whole or groups.names:
        return ""
    labels = plain_labels(groups)[: groups.missing_slot]
    ends = zip(("smaller", "larger"), (labels[0], labels[-1]), groups.whole, strict=True)
    named = [(side, label) for side, label, end in ends if label == _whole(end, groups.whole[1])]
    return " ".join(f"A {side} number counts as {label}." for side, label in named)


def long_sets(groups: Groups) -> list[str]:
    """Spell out the sets of categories whose labels name only a few."""
    sets = [own for own in groups.members if len(own) > MOST_NAMED] if isinstance(groups, Categories) else []
    return [listed(map(groups.input.label, own), MOST_VALUES // len(sets[:MOST_SETS])) for own in sets[:MOST_SETS]]


def alternatives(input_: Input, values: Sequence[Value]) -> str:
    """Name a set of categories, as in: red, green or blue."""
    named = values if len(values) <= MOST_NAMED else values[: MOST_NAMED - 1]
    *first, last = [*map(input_.label, named), *[f"{len(values) - len(named):,} more"] * (len(named) < len(values))]
    return f"{', '.join(first)} or {last}" if first else last


def _interval(groups: Intervals, group: Definition) -> str:
    if groups.whole and not groups.names and not group.missing and (label := _whole_numbers(group, *groups.whole)):
        return label
    is_time = groups.kind in DATES or isinstance(groups.input.transform, TimeOfDay)
    for pattern, words in WORDINGS:
        if found := pattern.fullmatch(group.label):
            return found.expand(
                words.format(under="before" if is_time else "under", over="after" if is_time else "over")
            )
    return group.label


def _whole_numbers(group: Definition, least: float, greatest: float) -> str | None:
    """Name the whole numbers in an interval, of a column that held none but those from `least` to `greatest`."""
    first = least if group.low is None else math.floor(group.low) + 1
    last = greatest if group.high is None else math.floor(group.high)
    if first > last or max(-first, last) > LARGEST_WHOLE or group.low is group.high is None:
        return None
    if first == last:
        return _whole(first, greatest)
    if group.low is None:
        return f"up to {_whole(last, greatest)}"
    ending = "" if group.high is None else f" to {_whole(last, greatest)}"
    if greatest > AMOUNT:  # "over 40,000" is rounder than "40,001 or more"
        return f"over {_whole(first - 1, greatest)}{ending}"
    return f"{_whole(first, greatest)}{ending or ' or more'}"


def _whole(number: float, greatest: float) -> str:
    return f"{number:z,.0f}" if greatest > AMOUNT else f"{number:z.0f}"
