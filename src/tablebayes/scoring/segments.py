"""Segments as ordinary groups of each of their inputs, so that their conditions need no matching of their own."""

from collections.abc import Sequence

import numpy as np

from tablebayes.base.arrays import Flags
from tablebayes.base.kinds import Value
from tablebayes.model.conditions import Condition
from tablebayes.model.groups import Categories, Definition, Groups, Intervals, Segments
from tablebayes.model.inputs import Input


def allowed_segments(segments: Segments, input_: Input) -> tuple[Groups, Flags]:
    """Return groups of one input, and as slots × segments, whether a row in that slot may be in that segment."""
    own = [(at, each) for at, rule in enumerate(segments.rules) for each in rule if each.input == input_]
    groups = _telling_apart([condition for _, condition in own])
    allowed = np.ones((groups.slots, len(segments.rules)), bool)
    for at, condition in own:
        allowed[: len(groups), at] &= np.array([_holds(condition, group) for group in groups.definitions], bool)
        allowed[len(groups) :, at] = False
    return groups, allowed


def _telling_apart(conditions: Sequence[Condition]) -> Groups:
    """Return the fewest groups of one input such that each condition holds for all of a group or none of it."""
    input_, missing = conditions[0].input, any(condition.missing for condition in conditions)
    if not any(condition.values or condition.others for condition in conditions) and input_.kind.is_ordered:
        cuts = {end for condition in conditions for end in (condition.low, condition.high) if end is not None}
        return Intervals(input_, tuple(sorted(cuts)), missing=missing)
    listed = [frozenset(condition.values or ()) for condition in conditions]
    alike: dict[tuple[bool, ...], list[Value]] = {}
    for value in sorted(frozenset().union(*listed)):
        alike.setdefault(tuple(value in values for values in listed), []).append(value)
    others = [()] * any(condition.others for condition in conditions)
    return Categories(input_, (*map(tuple, alike.values()), *others), missing=missing)


def _holds(condition: Condition, group: Definition) -> bool:
    if group.missing:
        return condition.missing
    if condition.values is not None:
        return group.values[0] in condition.values if group.values else condition.others
    is_above = condition.low is None or (group.low is not None and group.low >= condition.low)
    return is_above and (condition.high is None or (group.high is not None and group.high <= condition.high))
