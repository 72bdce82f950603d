"""A row of the class table or the feature table: parsing its cells, and naming them in errors."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind, text_of
from tablebayes.base.typed_numbers import parse_number

T = TypeVar("T")

FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class TableRow:
    cells: Mapping[str, Any]  # None or absent where empty
    place: Callable[[str], str]  # of a column's cell, in the user's terms
    edited: Collection[str] = ()  # columns known to have been changed, which an error should point to

    def __getitem__(self, column: str) -> Any:
        return self.cells.get(column)

    def refusal(self, column: str, why: str) -> TableBayesError:
        return TableBayesError(f"{self.place(column)}: {why}")

    def required(self, column: str) -> Any:
        if self[column] is None:
            raise self.refusal(column, f"it is empty; fill in the {column} on every row")
        return self[column]

    def text(self, column: str) -> str | None:
        return None if self[column] is None else text_of(self[column])

    def number(self, column: str, least: float = 0.0, most: float = math.inf) -> float | None:
        if self[column] is None:
            return None
        try:
            number = parse_number(self[column])
        except (ValueError, TypeError, ArithmeticError):
            raise self.refusal(
                column, f'"{self[column]}" is not a number; write one such as 0.25, 25% or 1/4'
            ) from None
        if not (least <= number <= most and math.isfinite(number)):
            limits = f"{least:,.0f} or more" if most == math.inf else f"from {least:,.0f} to {most:,.0f}"
            raise self.refusal(column, f"the {column} is {number:g}; it must be {limits}")
        return number

    def choice(self, column: str, choices: Mapping[str, T]) -> T | None:
        text = self.text(column)
        if text is not None and fold(text) not in choices:
            raise self.refusal(column, f'"{text}" means nothing here; choose from {quoted(choices)}')
        return None if text is None else choices[fold(text)]

    def flag(self, column: str) -> bool:
        return bool(self.choice(column, FLAGS))

    def kind(self, column: str) -> Kind | None:
        return self.choice(column, {kind.value: kind for kind in Kind} | {"category": Kind.TEXT})


def common_value(rows: Sequence[TableRow], column: str, read: Callable[[TableRow, str], T | None]) -> T | None:
    """Return the one value that a feature's rows have in a column, or None if all are empty. Refuse two values."""
    rows_by_value: dict[T, list[TableRow]] = {}
    for row in rows:
        if (value := read(row, column)) is not None:
            rows_by_value.setdefault(value, []).append(row)
    if len(rows_by_value) > 1:
        odd, *_, usual = sorted(rows_by_value.values(), key=len)
        raise odd[0].refusal(
            column,
            f'"{rows[0]["feature"]}" has the {column} {odd[0].text(column)} here but {usual[0].text(column)} in '
            f"{usual[0].place(column)}; give all {len(rows):,} of its rows the same {column}",
        )
    return next(iter(rows_by_value), None)
