"""A table's schema: what each column holds and how its cells are spelled, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tablebayes.base.kinds import Kind
from tablebayes.base.missing import MISSING
from tablebayes.base.reading_rules import NO_RULES, ReadingRules

NO_PATTERN = "\0"  # ends the name of a Series such as ^x$, which Polars would take for a pattern


@dataclass(frozen=True)
class TextStyle:
    """What a table's format says about all its text. The default is that of a frame."""

    is_untyped: bool = False  # as in CSV, where text is all there is. In a frame, text is meant as text
    points_are_plain: bool = True  # nothing suggests that 1.234 could be a thousand and more
    separator: str | None = None  # of a text file's fields, which hints at its decimal mark
    declared: frozenset[str] = frozenset()  # values that the input lists as real, even if they look like missing


@dataclass(frozen=True)
class ColumnSchema:
    kind: Kind | None = None  # None for lists, bytes and the like
    style: TextStyle = TextStyle()
    # What the user said.
    rules: ReadingRules = NO_RULES
    only_decimal: str | None = None  # a number with the other mark is unreadable
    is_label: bool = False  # it holds classes or categories, so no value may be lost or respelled as a number
    # What inference found.
    decimal_comma: bool | None = None  # how 1,234 and 1.234 are read; None refuses them
    month_first: bool | None = None  # how 01/02/2024 is read; None refuses it
    missing_words: frozenset[str] = frozenset()  # in a column of text
    respellings: Mapping[str, str] = field(default_factory=dict)  # such as a stray YES for Yes

    def with_rules(self, **rules: Any) -> Self:
        return replace(self, rules=replace(self.rules, **rules))

    def with_decimal_commas(self, even_among_real_numbers: bool = False) -> Self:
        """Remember them, and let 2.500 be 2500. But a workbook or a database gives its real numbers with points."""
        are_plain = self.style.is_untyped and not self.style.separator and not even_among_real_numbers
        return replace(self.with_rules(decimal=","), style=replace(self.style, points_are_plain=are_plain))


@dataclass(frozen=True)
class Schema:
    columns: Mapping[str, ColumnSchema] = field(default_factory=dict)
    default: ColumnSchema = ColumnSchema()  # for any other column
    notes: tuple[str, ...] = ()  # each guess, as a sentence for the user

    def of(self, name: str) -> ColumnSchema:
        return self.columns.get(name.removesuffix(NO_PATTERN), self.default)


def column_schema(kind: Kind | None, style: TextStyle, rules: ReadingRules, only_decimal: str | None) -> ColumnSchema:
    """Return a column's schema as far as it is known without looking at the cells."""
    usual = MISSING - style.declared if style.is_untyped else ()
    missing = frozenset(usual if rules.missing is None else rules.missing)
    # Where no cell tells, a text file's 1,234 is a thousand and more only if commas separate its fields.
    decimal_comma = False if style.separator in (None, ",") else None
    column = ColumnSchema(kind, style, rules, only_decimal, decimal_comma=decimal_comma, missing_words=missing)
    if rules.decimal == "," and not (column := column.with_decimal_commas()).style.points_are_plain:
        return replace(column, decimal_comma=None if style.separator == "," else True)
    return column
