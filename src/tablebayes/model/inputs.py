"""What a model reads: columns with their rules of reading, and the inputs that are made of them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Self, TypeVar

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, Value, clock_text, from_number, from_text, text_of, to_number
from tablebayes.base.limits import MOST_CATEGORIES
from tablebayes.base.reading_rules import NO_RULES, ReadingRules
from tablebayes.model.formula import Arithmetic, Formula
from tablebayes.model.terms import TermRule
from tablebayes.model.transforms import TRANSFORMS, Transform, Word

T = TypeVar("T")

TERMS_NAME, SEGMENTS_NAME = "{}: terms", "segments by {}"
VALUES_IN_A_LABEL = 4


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    rules: ReadingRules = NO_RULES

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The numbers or dates that the user named as missing, on the scale of cuts."""
        numbers = []
        for text in self.rules.missing or () if self.kind.is_ordered else ():
            with suppress(ValueError, TypeError):  # a word, which no typed column holds
                numbers.append(to_number(from_text(text, self.kind), self.kind))
        return [number for number in numbers if number == number]


@dataclass(frozen=True)
class Input:
    """What a feature puts into groups: a column as it is, its terms, a number that a transform derives, or segments."""

    columns: tuple[Column, ...]
    transform: Transform | None = None
    terms: TermRule | None = None
    width: int = 0  # of a sparse matrix, whose columns are the terms
    is_beside_values: bool = False  # the column's whole values are a feature too, which has its name
    title: str = ""  # of segments, whose rules read the columns

    @classmethod
    def of(cls, name: str, kind: Kind, rules: ReadingRules = NO_RULES) -> Self:
        return cls((Column(name, kind, rules),))

    @classmethod
    def terms_of(cls, name: str, rule: TermRule, width: int = 0) -> Self:
        return cls((Column(name, Kind.TEXT),), terms=rule, width=width)

    @cached_property
    def name(self) -> str:
        names = [column.name for column in self.columns]
        if self.title:
            return self.title
        if self.is_beside_values:
            return TERMS_NAME.format(*names)
        return self.transform.name.format(*names) if self.transform else names[0]

    @cached_property
    def kind(self) -> Kind:
        return Kind.NUMBER if self.transform or self.title else self.columns[0].kind

    @cached_property
    def cut_kind(self) -> Kind:
        """The kind whose round values make good cuts. Times of day are cut at whole hours and minutes."""
        return Kind.TIMESTAMP if self.columns[0].rules.notation == "time" and not self.transform else self.kind

    @property
    def is_computed(self) -> bool:
        """Whether its formula does more than read a column."""
        return bool(self.title) or self.formula.operation != "column"

    @cached_property
    def is_number_as_read(self) -> bool:
        """Whether its values are just those of a column of numbers."""
        return self.kind is Kind.NUMBER and not (self.transform or self.title or self.columns[0].rules.words)

    @property
    def is_plain(self) -> bool:
        """Whether its name and kind say all there is to say."""
        return self == Input.of(self.name, self.kind)

    @cached_property
    def formula(self) -> Formula:
        values = []
        for position, column in enumerate(self.columns):
            words = () if isinstance(self.transform, Word) else column.rules.word_codes.values()
            values.append(reduce(Formula.missing_if, [*column.missing_numbers, *words], Formula.column(position)))
        return self.transform.formula(values, [c.kind for c in self.columns]) if self.transform else values[0]

    def compute(self, arithmetic: Arithmetic[T], read: Callable[[Column], T]) -> T:
        """Return the input's value in a target's terms, given how that target reads a column."""
        try:
            return arithmetic.translate(self.formula, [read(column) for column in self.columns])
        except NotImplementedError:
            raise TableBayesError(
                f'{arithmetic.target} cannot compute the feature "{self.name}"; fit again and exclude it by that name'
            ) from None

    def label(self, value: Value) -> str:
        """Write one of its values for a reader."""
        rules = self.columns[0].rules
        if isinstance(self.transform, Word):
            labels: dict[Value, str] = dict(enumerate(["(a number)", *(rules.words or ())]))
            return labels.get(value, text_of(value))
        if self.transform:
            return self.transform.label(to_number(value, self.kind))
        return clock_text(to_number(value, self.kind)) if rules.notation == "time" else text_of(value)

    def cut_label(self, cut: float) -> str:
        text = self.label(from_number(cut, self.kind))
        return text.removesuffix(":00") if self.kind is Kind.TIMESTAMP else text

    def set_label(self, values: Sequence[Value]) -> str:
        if len(values) == 1:
            return self.label(values[0])
        shown = values if len(values) <= VALUES_IN_A_LABEL else values[: VALUES_IN_A_LABEL - 1]
        rest = f" and {len(values) - len(shown):,} more" if len(shown) < len(values) else ""
        return "{" + ", ".join(map(self.label, shown)) + rest + "}"

    def to_document(self) -> dict[str, Any]:
        columns = [{"name": c.name, "type": c.kind, **rules_to_document(c.rules)} for c in self.columns]
        if self.terms:
            own = {"terms": self.terms, "width": self.width, "beside_values": self.is_beside_values}
            return columns[0] | {key: value for key, value in own.items() if value}
        return {"transform": self.transform.key, "columns": columns} if self.transform else columns[0]

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        """Raises ValueError, TypeError or LookupError if the document is not one that `to_document` gives."""
        if "terms" in document:
            if not 0 <= (width := int(document.get("width", 0))) <= MOST_CATEGORIES:
                raise ValueError("a sparse matrix is too wide")
            column = Column(str(document["name"]), Kind.TEXT, rules_from_document(document))
            return cls((column,), None, TermRule(document["terms"]), width, bool(document.get("beside_values")))
        transform = TRANSFORMS[document["transform"]] if "transform" in document else None
        entries = document["columns"] if transform else [document]
        columns = tuple(Column(str(e["name"]), Kind(e["type"]), rules_from_document(e)) for e in entries)
        if transform and not all(c.kind in kinds for c, kinds in zip(columns, transform.takes, strict=True)):
            raise ValueError(f'"{transform.key}" does not take columns of these types')
        return cls(columns, transform)


def rules_to_document(rules: ReadingRules) -> dict[str, Any]:
    return {name: rule for name, rule in vars(rules).items() if rule != getattr(NO_RULES, name)}


def rules_from_document(document: dict[str, Any]) -> ReadingRules:
    given = {name: document[name] for name in vars(NO_RULES) if document.get(name) is not None}
    return ReadingRules(**{k: tuple(map(str, v)) if k in ("missing", "words") else str(v) for k, v in given.items()})  # type: ignore[arg-type]
