"""A column's groups from their definitions: low, high, values and missing."""

import math
from collections.abc import Sequence
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind, Value, from_number, text_of, to_number
from tablebayes.editing.escaping import listed
from tablebayes.editing.labels import Side, categories, typed
from tablebayes.editing.ranges import range_in
from tablebayes.editing.rows import TableRow, number_in
from tablebayes.editing.values import ISO_DATE, kind_of_texts
from tablebayes.model.groups import Categories, Definition, Groups, Intervals
from tablebayes.model.inputs import Input

Bounds = tuple[float, float]


class Columns(NamedTuple):
    """The names of the table's columns that define one side of a feature."""

    column: str
    type: str
    low: str
    high: str
    values: str
    missing: str

    def define(self, rows: Sequence[TableRow]) -> bool:
        return any(row[name] is not None for row in rows for name in (self.low, self.high, self.values))


FIRST = Columns(*Columns._fields)
SECOND = Columns(*(f"{name}_2" for name in Columns._fields))


def defined_side(column: str, kind: Kind | None, names: Columns, rows: Sequence[TableRow]) -> Side:
    is_missing = [row.flag(names.missing) for row in rows]
    ordinary = [row for row, missing in zip(rows, is_missing, strict=True) if not missing]
    for row, missing in zip(rows, is_missing, strict=True):
        if missing and names.define([row]):
            raise row.refusal(names.missing, "the missing group holds nothing else; give it a row of its own")
    is_categorical = any(row[names.values] is not None for row in ordinary)
    groups, slots = (_categories if is_categorical else _intervals)(column, kind, names, ordinary, any(is_missing))
    remaining = iter(slots)
    return Side(groups, [groups.missing_slot if missing else next(remaining) for missing in is_missing])


def agrees(label: str, groups: Groups, group: Definition) -> bool:
    """Whether a label states this group. An interval or a set may also go by a name, such as "young"."""
    if fold(label) == fold(group.label):
        return True
    if group.values is not None and len(group.values) == 1:
        stated = range_in(label, groups.kind) if groups.kind.is_ordered else None
        return stated is not None and float(stated.low) == float(stated.high) == to_number(group.values[0], groups.kind)
    if group.values is not None:
        inside = {text.strip() for text in label.strip("{}").split(",")}
        return not label.startswith("{") or inside == set(map(text_of, group.values))
    stated = range_in(label, groups.kind if groups.kind.is_ordered else None)
    if stated is None or group.missing:
        return stated is None
    # 31..40 is a fair name for (30, 40], and so are 18..30 and < 31 for <= 30.
    low_agrees = group.low is None or 0 <= float(stated.low) - group.low <= (stated.holds_low is not False)
    if group.high is None or not low_agrees:
        return low_agrees
    beyond = float(stated.high) - group.high
    return 0 < beyond <= 1 if stated.holds_high is False else math.isclose(stated.high, group.high, rel_tol=1e-12)


def _categories(column: str, kind: Kind | None, names: Columns, rows: Sequence[TableRow], missing: bool) -> Side:
    first_rows: dict[str, TableRow] = {}
    for row in rows:
        for end in (names.low, names.high):
            if row[end] is not None:
                raise row.refusal(end, f'"{column}" has groups of values, which have no {end}; clear the cell')
        first_rows.setdefault(text_of(row.required(names.values)), row)
    texts = {cell: _texts(cell, row, names.values) for cell, row in first_rows.items()}
    kind = kind or kind_of_texts([text for own in texts.values() for text in own])
    members: dict[str, tuple[Value, ...]] = {
        cell: typed(texts[cell], kind, row, names.values) for cell, row in first_rows.items()
    }
    groups: Categories = categories(
        column, kind, {members[cell]: row for cell, row in first_rows.items()}, missing, names.values
    )
    return Side(groups, [groups.slot_of[members[text_of(row[names.values])][0]] for row in rows])


def _texts(cell: str, row: TableRow, name: str) -> list[str]:
    try:
        texts = listed(cell)
    except ValueError:
        texts = []
    if not texts or not all(text.strip() for text in texts):
        raise row.refusal(name, 'this is not a list of values; write one such as ["red", "blue"]')
    return texts


def _intervals(column: str, kind: Kind | None, names: Columns, rows: Sequence[TableRow], missing: bool) -> Side:
    if kind is None:
        ends = [text for row in rows for end in (names.low, names.high) if (text := row.text(end))]
        kind = kind_of_texts(ends) if any(map(ISO_DATE.match, ends)) else Kind.NUMBER
    if not kind.is_ordered:
        raise rows[0].refusal(names.type, f"a {kind} column has no intervals; change the type, or list the values")
    bounds = [(_end(row, names.low, kind, -math.inf), _end(row, names.high, kind, math.inf)) for row in rows]
    stating: dict[Bounds, list[TableRow]] = {}
    for own, row in zip(bounds, rows, strict=True):
        stating.setdefault(own, []).append(row)
    order = sorted(stating)
    _check_adjoining(order, stating, names)
    slots = {own: slot for slot, own in enumerate(order)}
    cuts = tuple(high for _, high in order[:-1])
    return Side(Intervals(Input.of(column, kind), cuts, missing=missing), [slots[own] for own in bounds])


def _end(row: TableRow, name: str, kind: Kind, open_end: float) -> float:
    cell = row[name]
    if cell is None:
        return open_end
    try:
        if kind is not Kind.NUMBER and isinstance(cell, str) and ISO_DATE.match(cell):
            cell = datetime.fromisoformat(cell)
        end = to_number(cell, kind) if isinstance(cell, date) and kind is not Kind.NUMBER else number_in(cell)
        if end != open_end:
            from_number(end, kind)
            math.floor(end)  # refuses NaN, and an infinity on the wrong side
    except (ValueError, TypeError, ArithmeticError):
        raise row.refusal(name, f'"{row[name]}" is not a {kind}; give one, or leave an open end empty') from None
    return end


def _check_adjoining(order: Sequence[Bounds], stating: dict[Bounds, list[TableRow]], names: Columns) -> None:
    remedy = "each interval must start where the one before it ends, on the rows of every class"
    for low, high in order:
        if low >= high:
            raise stating[low, high][0].refusal(names.high, f"the interval ends before it starts; {remedy}")
    for below, above in pairwise(order):
        if below[1] != above[0]:
            # Two intervals with one end in common are the same group, changed at its other end on some rows.
            cells = [
                (stating[below], names.low if below[1] == above[1] else names.high),
                (stating[above], names.high if below[0] == above[0] else names.low),
            ]
            (odd, name), (usual, other) = sorted(cells, key=lambda cell: _innocence(*cell))
            fault = "overlaps" if below[1] > above[0] else "leaves a gap to"
            raise odd[0].refusal(name, f"this interval {fault} that of {usual[0].place(other)}; {remedy}")
    for at, name in ((0, names.low), (-1, names.high)):
        if order and math.isfinite(order[at][at]):
            raise stating[order[at]][0].refusal(
                name, "the outer intervals are open-ended; clear the cell, or add an interval"
            )


def _innocence(rows: Sequence[TableRow], name: str) -> tuple[bool, int]:
    """The cell to blame is one that is known to be edited, or else one that few rows agree with."""
    return name not in rows[0].edited, len(rows)
