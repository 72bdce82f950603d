"""The conditions that a segment is made of, such as `amount > 2000`."""

import math
from dataclasses import dataclass
from typing import Any, Self

from tablebayes.base.kinds import Value, from_number, from_text, text_of
from tablebayes.model.inputs import Input


@dataclass(frozen=True)
class Condition:
    """It holds for the numbers in (low, high], or if `values` are given, for those."""

    input: Input
    low: float | None = None
    high: float | None = None
    values: tuple[Value, ...] | None = None
    others: bool = False  # also for any value that none of the feature's conditions lists
    missing: bool = False  # also where the value is missing

    @property
    def label(self) -> str:
        name, alternatives = self.input.name, []
        if self.values is None:
            alternatives.append(self._range_label)
        elif self.values:
            alternatives.append(f"{'in' if self.values[1:] else '='} {self.input.set_label(self.values)}")
        alternatives += ["rare"] * self.others + ["missing"] * self.missing
        if self.values is None and self.low is None and self.high is None:
            return f"{name} is {' or '.join(alternatives)}"
        return f"{name} {'is ' * (self.values == ())}{' or '.join(alternatives)}"

    @property
    def _range_label(self) -> str:
        low, high = (None if end is None else self.input.cut_label(end) for end in (self.low, self.high))
        if low is None:
            return "given" if high is None else f"<= {high}"
        return f"> {low}" if high is None else f"in ({low}, {high}]"

    def to_document(self) -> dict[str, Any]:
        values = None if self.values is None else [*map(text_of, self.values)]
        own = vars(self) | {"input": self.input.to_document(), "values": values}
        return {key: value for key, value in own.items() if value is not None and value is not False}

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        """Raises ValueError, TypeError, LookupError or OverflowError if the document is not a condition."""
        input_ = Input.from_document(document["input"])
        low, high = (None if document.get(end) is None else float(document[end]) for end in ("low", "high"))
        values = tuple(from_text(text, input_.kind) for text in document["values"]) if "values" in document else None
        for end in (end for end in (low, high) if end is not None):
            from_number(math.floor(end), input_.kind)  # refuses an infinity, and a date outside the calendar
        if input_.terms or input_.title or (values is None and not input_.kind.is_ordered):
            raise ValueError(f'a condition does not suit "{input_.name}"')
        return cls(input_, low, high, values, bool(document.get("others")), bool(document.get("missing")))
