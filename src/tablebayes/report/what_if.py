"""The data behind the what-if form, which assets/what_if.js reads.

A column can be grouped one way alone and other ways in pairs. So the form offers *choices* that lie
within one group of every feature, and the model's own groups say here which group that is.
"""

import base64
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.formatting import escaped
from tablebayes.base.kinds import Value, to_number
from tablebayes.model import terms
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import FLOOR, TIE
from tablebayes.model.feature import Feature
from tablebayes.model.groups import (
    MISSING_LABEL,
    OTHERS_LABEL,
    Categories,
    Groups,
    Intervals,
    by_slot,
    without_collisions,
)
from tablebayes.model.importance import ranked, telling_terms
from tablebayes.model.state import ModelState
from tablebayes.report.features import largest
from tablebayes.report.formatting import colour, group_text
from tablebayes.scoring.plan import Cuts, Matcher

MOST_CHOICES = 500  # of a category; past this, the rarest are not offered
MOST_TERM_POINTS = 1_000_000  # terms × classes of one text, which take 11 MB
TYPICAL_WORDS = 5
TERM_RULE = {
    "folded": terms.FOLDED,
    "masks": terms.MASKS,
    "word": terms.WORD,
    "unspaced": terms.UNSPACED,
    "start": terms.START,
    "end": terms.END,
    "beginning": terms.BEGINNING,
    "andSoOn": terms.AND_SO_ON,
    "lengths": list(terms.LENGTHS.items()),
}


class FormChoice(NamedTuple):
    label: str
    slots: tuple[int, ...]  # one for each grouping of its column


class FormField(NamedTuple):
    """One column of the form."""

    position: int
    sides: list[Groups]  # its groupings, that of the most important feature first
    choices: list[FormChoice]
    omitted: int
    typical: list[int]  # for each class, the choice in its likeliest group


def what_if(model: ModelState) -> dict[str, Any]:
    features = [feature for feature, _ in ranked(model) if feature.weight and not feature.terms]
    by_column: dict[str, list[tuple[Feature, int]]] = {}
    for feature in features:
        for axis, side in enumerate(feature.groups):
            by_column.setdefault(side.name, []).append((feature, axis))
    fields = {column: _field(at, uses) for at, (column, uses) in enumerate(by_column.items())}
    return {
        "multiply": model.method == "classic",
        "floor": FLOOR,
        "tie": TIE,
        "classes": [
            {"name": escaped(class_name(label)), "colour": colour(at), "points": float(model.class_points[at])}
            for at, label in enumerate(model.classes)
        ],
        "fields": [
            {
                "name": escaped(column),
                "choices": without_collisions(escaped(choice.label) for choice in field.choices),
                "omitted": field.omitted,
                "typical": field.typical,
            }
            for column, field in fields.items()
        ],
        "features": [_feature(feature, fields) for feature in features],
        "texts": [_text(feature) for feature in model.texts],
        "termRule": TERM_RULE if model.texts else None,
    }


def _text(feature: Feature) -> dict[str, Any]:
    """Describe a text's terms. The typical text of a class is its most telling words and pairs."""
    assert feature.terms
    labels, kept = feature.labels, largest(feature.share, MOST_TERM_POINTS // feature.points.shape[1])
    telling = ([labels[at] for at in slots] for slots in telling_terms(feature, TYPICAL_WORDS**2))
    return {
        "name": escaped(feature.name),
        "kind": feature.terms.rule,
        "terms": [labels[at] for at in kept],
        "omitted": len(labels) - len(kept),
        "typical": [" ".join([t for t in own if re.fullmatch(r"[\w ]+", t)][:TYPICAL_WORDS]) for own in telling],
        "points": _packed(feature.points[kept]),
        "noEvidence": None if feature.no_evidence_points is None else feature.no_evidence_points.tolist(),
    }


def _field(position: int, uses: Sequence[tuple[Feature, int]]) -> FormField:
    sides = [feature.groups[axis] for feature, axis in uses]
    feature, axis = min(uses, key=lambda use: use[0].is_pair)
    own = sides.index(feature.groups[axis])
    # Of this column alone, by slot. Missing may be typical, but unseen never is.
    other_axis, side = tuple({0, len(feature.groups) - 1} - {axis}), (sides[own],)
    share = by_slot(side, feature.share.sum(axis=other_axis)[:, None])[:, 0]
    probability = by_slot(side, feature.probability.sum(axis=other_axis))

    values = _values(sides)
    kept = largest(share[[choice.slots[own] for choice in values]], MOST_CHOICES)
    others = _ranges(sides) or [FormChoice(OTHERS_LABEL, tuple(Matcher(side).default_slot for side in sides))]
    missing = FormChoice(MISSING_LABEL, tuple(side.missing_slot for side in sides))
    choices = [*(values[at] for at in kept), *others, missing]
    typical = probability[[choice.slots[own] for choice in choices]].argmax(axis=0)
    return FormField(position, sides, choices, len(values) - len(kept), typical.tolist())


def _ranges(sides: Sequence[Groups]) -> list[FormChoice]:
    """Return a choice for each range between the cuts and limits of all the groupings."""
    cut_sides = [side for side in sides if isinstance(side, Intervals)]
    if not cut_sides:
        return []
    cuts = tuple(sorted({cut for side in cut_sides for cut in Cuts.of(side).cuts}))
    finest = Intervals(cut_sides[0].input, cuts, names=cut_sides[0].names if cuts == cut_sides[0].cuts else ())
    matchers = [Matcher(side) for side in sides]
    prefix = "" if len(cut_sides) == len(sides) else "other values "
    return [
        FormChoice(
            prefix + group_text(label, finest.kind),
            tuple(m.slot(high) if isinstance(m.first, Cuts) else m.default_slot for m in matchers),
        )
        for label, high in zip(finest.labels, [*finest.cuts, math.inf], strict=True)
    ]


def _values(sides: Sequence[Groups]) -> list[FormChoice]:
    """The sets of values that all the groupings treat alike, and where there are few values, each of them."""
    values = sorted({value for side in sides if isinstance(side, Categories) for value in side.slot_of})
    matchers = [Matcher(side) for side in sides]
    alike: dict[tuple[int, ...], list[Value]] = {}
    for value in values:
        alike.setdefault(_slots(matchers, value), []).append(value)
    labels = Categories(sides[0].input, tuple(map(tuple, alike.values()))).labels
    groups = list(map(FormChoice, labels, alike))
    if len(values) > MOST_CHOICES // 2:
        return groups
    # People know values, not groups. The sets stay, as a typical row cannot say which of its values it has.
    sets = [group for group in groups if len(alike[group.slots]) > 1]
    return sets + [FormChoice(sides[0].input.label(value), _slots(matchers, value)) for value in values]


def _slots(matchers: Sequence[Matcher], value: Any) -> tuple[int, ...]:
    return tuple(m.slot(to_number(value, m.input.kind) if isinstance(m.first, Cuts) else value) for m in matchers)


def _feature(feature: Feature, fields: dict[str, FormField]) -> dict[str, Any]:
    """Describe the groups that some choice leads to. Each side gives each choice's group, or -1 for no evidence."""
    sides, kept = [], []
    for side in feature.groups:
        field = fields[side.name]
        own, labels = field.sides.index(side), side.labels
        slots = [choice.slots[own] for choice in field.choices]
        positions = {slot: at for at, slot in enumerate(sorted({slot for slot in slots if slot < len(side)}))}
        type_ = "category" if isinstance(side, Categories) else side.kind
        kept.append(np.array(list(positions), np.intp))
        sides.append(
            {
                "field": field.position,
                "groups": [positions.get(slot, -1) for slot in slots],
                "labels": [escaped(group_text(labels[slot], type_)) for slot in positions],
            }
        )
    return {
        "name": escaped(feature.name),
        "sides": sides,
        "points": _packed(feature.points[np.ix_(*kept)]),
        "noEvidence": None if feature.no_evidence_points is None else feature.no_evidence_points.tolist(),
    }


def _packed(points: Floats) -> str:
    """Encode doubles in Base64, which is exact and half the size of their text."""
    return base64.b64encode(points.astype("<f8").tobytes()).decode()
