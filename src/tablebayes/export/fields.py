"""What every export takes in and gives out.

An export sees a column as text or as a double. A date, a timestamp or a boolean becomes a double on the scale
of the cuts, so that no format needs more than one way to compare numbers and one to compare texts.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.folding import by_folded, fold
from tablebayes.base.kinds import Kind, text_of, to_number
from tablebayes.model.classes import class_name
from tablebayes.model.feature import Feature, inputs_of
from tablebayes.model.groups import Categories, Groups
from tablebayes.model.inputs import Input
from tablebayes.model.state import ModelState
from tablebayes.model.transforms import Word
from tablebayes.scoring.plan import Conditions, Cuts, Exact, Folded, Matcher, Rule

PREDICTION = "prediction"
LARGEST_EXACT = 2**53  # from here on, neighbouring integers can be one double
SPACE = r"[\pZ\t-\r\x1c-\x1f\x85]"  # what Python strips, in the syntax of RE2, PCRE and Java
MOST_MIXED_LETTERS = 3  # beyond A to Z in a category, for every mix of their cases to be listed


class Field(Matcher):
    """A matcher, adapted to what other engines can compare."""

    def __init__(self, groups: Groups) -> None:
        if isinstance(groups, Categories) and any(type(v) is int and abs(v) >= LARGEST_EXACT for v in groups.slot_of):
            # Codes too long for a double are read as their digits.
            members = tuple(tuple(map(text_of, values)) for values in groups.members)
            groups = replace(
                groups, input=Input.of(groups.name, Kind.TEXT, groups.input.columns[0].rules), members=members
            )
        super().__init__(groups)
        self.is_text = groups.kind is Kind.TEXT
        # Where missing scores as an unmatched text does, the last rule for texts changes nothing.
        is_idle = self.is_text and not groups.missing and self.default_slot == self.unseen_slot
        self.rules = [*map(self._for_engines, self.rules[:-1] if is_idle else self.rules)]

    def _for_engines(self, rule: Rule) -> Rule:
        """An engine only trims and lower-cases, and may know no letters but A to Z. So list all that it may give."""
        if not isinstance(rule, Folded):
            return rule
        trained = by_folded(self.known)
        spellings = ((key, _spellings(key, trained.get(key, key))) for key in rule.slots)
        return Folded({text: rule.slots[key] for key, texts in spellings for text in texts if fold(text) == key})


class Range(NamedTuple):
    """The doubles in (low, high] fall in this slot. None is an open end."""

    low: float | None
    high: float | None
    slot: int


def _spellings(key: str, trained: str) -> list[str]:
    """List what an engine may make of a text that the library folds to `key`, and that training saw as `trained`."""
    if trained.isascii():
        return [key, f"{key}.0"]
    lower = unicodedata.normalize("NFC", trained).strip().lower()
    texts = [key, trained.strip(), lower, lower.upper(), lower.title(), lower.capitalize()]
    cases = [letter if letter.isascii() else dict.fromkeys([letter, letter.upper()]) for letter in lower]
    if sum(len(own) > 1 for own in cases) <= MOST_MIXED_LETTERS:
        texts += map("".join, product(*cases))
    texts += [unicodedata.normalize("NFD", text) for text in texts]
    return [lowered for text in texts for lowered in (text.lower(), text.encode().lower().decode())]


def ranges_of(field: Field) -> list[Range]:
    """List the ranges that rules match, in ascending order. A category is a range that holds a single double."""
    match field.first:
        case Cuts(cuts):
            ends = enumerate(pairwise((None, *cuts, None)))
            return [Range(low, high, slot) for slot, (low, high) in ends if slot < field.missing_slot]
        case Conditions():  # the value is the segment's number, from 1
            return [Range(float(slot), slot + 1.0, slot) for slot in range(field.missing_slot)]
        case Exact(slots):
            numbers = sorted((to_number(value, field.input.kind), slot) for value, slot in slots.items())
            return [
                Range(None if x == -math.inf else math.nextafter(x, -math.inf), None if x == math.inf else x, slot)
                for x, slot in numbers
            ]


def words_pattern(words: Iterable[str]) -> str:
    """Match any of the words, however it is padded."""
    return f"^{SPACE}*(?:{'|'.join(map(re.escape, words))}){SPACE}*$"


def input_kinds(features: Iterable[Feature], format_: str) -> dict[str, Kind]:
    """Give each column's type, for formats that declare one."""
    kinds: dict[str, Kind] = {}
    sides = (Matcher(groups) for feature in features if not feature.terms for groups in feature.groups)
    for column in (column for side in sides for own in side.readers for column in Field(own.groups).input.columns):
        if kinds.setdefault(column.name, column.kind) is not column.kind:
            raise TableBayesError(
                f'{format_} cannot read "{column.name}" both as codes of over 15 digits and as a number; '
                "fit with that column as text"
            )
    return kinds


def refuse_words(features: Iterable[Feature], format_: str) -> None:
    """Refuse a feature that tells the words among a column's numbers apart, for formats that declare a double."""
    for input_ in inputs_of(features):
        if isinstance(input_.transform, Word):
            (column,) = input_.columns
            raise TableBayesError(
                f'{format_} takes "{column.name}" as a number, so it cannot compute the feature "{input_.name}"; '
                "export SQL, or fit again and exclude it by that name"
            )


def output_names(model: ModelState) -> list[str]:
    return [PREDICTION, *(f"p_{class_name(label)}" for label in model.classes)]


def refuse_clashes(columns: Iterable[str], outputs: Sequence[str], format_: str) -> None:
    if clashes := [column for column in columns if column in outputs]:
        raise TableBayesError(
            f"{format_} cannot give an input and an output the same name; "
            f"rename the column {quoted(clashes)} and fit again"
        )


def free_prefix(names: Iterable[str]) -> str:
    """Return a start for working names that none of `names` has."""
    return "_" * (1 + max((len(name) - len(name.lstrip("_")) for name in names), default=0))


def refuse_texts(model: ModelState, target: str) -> None:
    """Raise if the model scores a text, which this target cannot split into terms."""
    if model.texts:
        raise TableBayesError(text_refusal(model, target))


def text_refusal(model: ModelState, target: str) -> str:
    if any(feature.terms and feature.terms.rule.is_sparse for feature in model.texts):
        return f'{target} cannot score the feature "{model.texts[0].name}"; fit on the texts, or on a dense table'
    return (
        f"{target} cannot score the text {quoted(feature.name for feature in model.texts)}; use lookup SQL in DuckDB "
        "or PostgreSQL, or fit without text: --no-text, or text=False"
    )
