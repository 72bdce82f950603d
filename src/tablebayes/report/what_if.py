"""The scoring plan as data for the what-if form. assets/plan.js applies it, and adds no rule of its own."""

import base64
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.formatting import escaped
from tablebayes.base.kinds import Value, text_of
from tablebayes.model import terms
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import FLOOR, TIE
from tablebayes.model.feature import Feature, columns_of
from tablebayes.model.formula import Arithmetic
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.importance import ranked
from tablebayes.model.inputs import Column
from tablebayes.report.labels import plain_labels
from tablebayes.report.rates import largest
from tablebayes.scoring.plan import Conditions, Cuts, Exact, Folded, Matcher, Rule, ScoringPlan
from tablebayes.scoring.scorecard import Card
from tablebayes.scoring.values import NUMPY

MOST_VALUES = 5_000  # of a category; past this, the rarest are left out
MOST_LISTED = 12  # more are searched for by typing
MOST_TERM_POINTS = 1_000_000  # terms × classes of one text, which take 11 MB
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
# A formula becomes nested lists, each an operation's name and then its operands.
LISTS: Arithmetic[Any] = Arithmetic(
    "the report", float, {name: partial(lambda *parts: list(parts), name) for name in NUMPY.operations}
)


class Field:
    """One column of the form."""

    def __init__(self, position: int, column: Column, plan: ScoringPlan) -> None:
        self.position, self.column = position, column
        self.matchers = [own for own in plan.readers if column.name in (c.name for c in own.input.columns)]
        self.texts = [text for text in plan.texts if columns_of([text])[0].name == column.name]
        self.categories = [
            own.groups for own in self.matchers if isinstance(own.groups, Categories) and not own.input.transform
        ]
        shares = _value_shares(column, plan)
        values = sorted({value for groups in self.categories for value in groups.slot_of})
        self.values = [values[at] for at in largest(np.array([shares.get(v, 0.0) for v in values]), MOST_VALUES)]
        self.omitted = len(values) - len(self.values)

    @property
    def control(self) -> str:
        """Name the element, or the type of input, that takes its value."""
        if self.texts:
            return "textarea"
        if len(self.categories) == len(self.matchers) and len(self.values) <= MOST_LISTED:
            return "select"
        if self.column.rules.words or self.column.rules.notation == "time":
            return "text"
        return {"number": "number", "date": "date", "timestamp": "datetime-local"}.get(self.column.kind, "text")

    @property
    def prompt(self) -> str:
        """Say what to type, to follow the words "not known"."""
        if self.values:
            return "; type to search"
        spans = (side.whole for own in self.matchers if isinstance(side := own.groups, Intervals))
        return next((f" ({text_of(span[0])} to {text_of(span[1])})" for span in spans if span), "")

    def to_document(self) -> dict[str, Any]:
        labels = [self.categories[0].input.label(value) for value in self.values]
        is_empty_a_term = any(terms.LENGTHS[0] in text.labels for text in self.texts)
        return {
            "name": escaped(self.column.name),
            "kind": self.column.kind,
            "control": self.control,
            "prompt": self.prompt,
            "values": [[text_of(value), escaped(label)] for value, label in zip(self.values, labels, strict=True)],
            "omitted": self.omitted,
            "words": self.column.rules.word_codes,
            "hasOthers": any(groups.has_others for groups in self.categories),
            "hasMissing": is_empty_a_term or any(own.groups.missing for own in self.matchers),
        }


def what_if(plan: ScoringPlan, card: Card | None, colours: Sequence[str]) -> dict[str, Any]:
    """The fields come in the order of their features' importance. With a `card`, the form gives its score too."""
    model = plan.model
    columns = {column.name: column for column in columns_of(own for own, _ in ranked(model) if own.weight)}
    fields = {name: Field(at, column, plan) for at, (name, column) in enumerate(columns.items())}
    matchers = {matcher: _matcher(matcher, fields) for matcher in plan.matchers}
    features = []
    for at, (feature, own, points) in enumerate(plan.summands):
        sides, slots = zip(*(matchers[matcher] for matcher in own), strict=True)
        shape, kept = [matcher.slots for matcher in own], np.ix_(*slots)
        features.append(
            {
                "name": escaped(feature.name),
                "sides": sides,
                "points": _packed(points.reshape(*shape, -1)[kept]),
                "card": card and _packed(card.summands[at].points.reshape(shape)[kept]),
            }
        )
    return {
        "multiply": model.method == "classic",
        "floor": FLOOR,
        "tie": TIE,
        "positive": model.positive,
        "classes": [
            {"name": escaped(class_name(label)), "colour": colour, "points": points}
            for label, colour, points in zip(model.classes, colours, plan.class_points.tolist(), strict=True)
        ],
        "fields": [field.to_document() for field in fields.values()],
        "features": features,
        "texts": [_text(feature, fields) for feature in plan.texts],
        "termRule": TERM_RULE if plan.texts else None,
    }


def _value_shares(column: Column, plan: ScoringPlan) -> dict[Value, float]:
    """Estimate how common each of a column's categories is, from the share of its group."""
    shares: dict[Value, float] = {}
    for feature in plan.features:
        for axis, side in enumerate(feature.groups):
            if isinstance(side, Categories) and side.name == column.name:
                by_group = feature.share.swapaxes(0, axis).reshape(len(side), -1).sum(axis=1)
                shares |= {value: by_group[at] / len(side.members[at]) for value, at in side.slot_of.items()}
    return shares


def _matcher(matcher: Matcher, fields: Mapping[str, Field]) -> tuple[dict[str, Any], list[int]]:
    """Describe a matcher, and list the slots that the form can reach. The description counts only those."""
    input_, slots, rules = matcher.input, list(range(matcher.slots)), matcher.rules
    field = fields[input_.columns[0].name]
    if field.omitted and isinstance(matcher.first, Exact) and not input_.transform:
        kept = {value: matcher.slot(value) for value in field.values}
        slots = sorted({*kept.values(), matcher.default_slot, matcher.missing_slot, matcher.unseen_slot})
        position = {slot: at for at, slot in enumerate(slots)}
        rules = [Exact({value: position[slot] for value, slot in kept.items()})]
    labels = plain_labels(matcher.groups)
    document = {
        "kind": input_.kind,
        "fields": [fields[column.name].position for column in input_.columns],
        "isDerived": bool(input_.transform),
        "formula": input_.compute(LISTS, lambda column: ["field", fields[column.name].position]),
        "rules": [_rule(rule, fields) for rule in rules],
        "missing": slots.index(matcher.missing_slot),
        "unseen": slots.index(matcher.unseen_slot),
        "otherwise": slots.index(matcher.default_slot),
        "labels": [escaped(labels[slot]) if slot < len(labels) else None for slot in slots],
    }
    return document, slots


def _rule(rule: Rule, fields: Mapping[str, Field]) -> dict[str, Any]:
    if isinstance(rule, Conditions):
        sides, slots = zip(*(_matcher(matcher, fields) for matcher in rule.matchers), strict=True)
        return {
            "sides": sides,
            "allowed": [own[at].astype(int).tolist() for own, at in zip(rule.allowed, slots, strict=True)],
        }
    if isinstance(rule, Cuts):
        return {"cuts": rule.cuts}
    if isinstance(rule, Exact | Folded):
        slots = [[text_of(value), slot] for value, slot in rule.slots.items()]
        return {"exact" if isinstance(rule, Exact) else "folded": slots}
    return {"missingWords": rule.words}


def _text(feature: Feature, fields: Mapping[str, Field]) -> dict[str, Any]:
    assert feature.terms
    labels, kept = feature.labels, largest(feature.share, MOST_TERM_POINTS // feature.points.shape[1])
    return {
        "name": escaped(feature.name),
        "field": fields[feature.terms.column].position,
        "kind": feature.terms.rule,
        "terms": [labels[at] for at in kept],
        "omitted": len(labels) - len(kept),
        "points": _packed(np.vstack([feature.points[kept], feature.slot_points[-1]])),  # the last is no evidence
    }


def _packed(points: Floats) -> str:
    """Encode doubles in Base64, which is exact and half the size of their text."""
    return base64.b64encode(points.astype("<f8").tobytes()).decode()
