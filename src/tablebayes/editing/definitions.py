"""A column's groups from their definitions: low, high, values and missing."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind, Value, from_number, text_of, to_number
from tablebayes.base.typed_numbers import parse_number
from tablebayes.editing.escaping import parse_list_cell
from tablebayes.editing.labels import Side, build_categories, parse_values
from tablebayes.editing.ranges import parse_range
from tablebayes.editing.rows import TableRow
from tablebayes.editing.values import ISO_DATE, infer_kind
from tablebayes.model.groups import Categories, Definition, Groups, Intervals
from tablebayes.model.inputs import Input

Bounds = tuple[float, float]


class DefinitionColumns(NamedTuple):
    """The names of the table's columns that define one side of a feature."""

    column: str
    type: str
    low: str
    high: str
    values: str
    missing: str

    def are_filled(self, rows: Sequence[TableRow]) -> bool:
        return any(row[name] is not None for row in rows for name in (self.low, self.high, self.values))


FIRST = DefinitionColumns(*DefinitionColumns._fields)
SECOND = DefinitionColumns(*(f"{name}_2" for name in DefinitionColumns._fields))


def side_from_definitions(column: str, kind: Kind | None, names: DefinitionColumns, rows: Sequence[TableRow]) -> Side:
    is_missing = [row.flag(names.missing) for row in rows]
    ordinary = [row for row, missing in zip(rows, is_missing, strict=True) if not missing]
    for row, missing in zip(rows, is_missing, strict=True):
        if missing and names.are_filled([row]):
            raise row.refusal(names.missing, "the missing group holds nothing else; give it a row of its own")
    is_categorical = any(row[names.values] is not None for row in ordinary)
    groups, slots = (_categories if is_categorical else _intervals)(column, kind, names, ordinary, any(is_missing))
    remaining = iter(slots)
    return Side(groups, [groups.missing_slot if missing else next(remaining) for missing in is_missing])


def label_matches(label: str, groups: Groups, group: Definition) -> bool:
    """Return whether a label fits the group. An interval or a set may also have a name, such as "young"."""
    if fold(label) == fold(group.label):
        return True
    if group.values is not None and len(group.values) == 1:
        stated = parse_range(label, groups.kind) if groups.kind.is_ordered else None
        return stated is not None and float(stated.low) == float(stated.high) == to_number(group.values[0], groups.kind)
    if group.values is not None:
        inside = {text.strip() for text in label.strip("{}").split(",")}
        return not label.startswith("{") or inside == set(map(text_of, group.values))
    stated = parse_range(label, groups.kind if groups.kind.is_ordered else None)
    if stated is None or group.missing:
        return stated is None
    # 31..40 is a fair name for (30, 40], and so are 18..30 and < 31 for <= 30.
    low_agrees = group.low is None or 0 <= float(stated.low) - group.low <= (stated.holds_low is not False)
    if group.high is None or not low_agrees:
        return low_agrees
    beyond = float(stated.high) - group.high
    return 0 < beyond <= 1 if stated.holds_high is False else math.isclose(stated.high, group.high, rel_tol=1e-12)


def _categories(
    column: str, kind: Kind | None, names: DefinitionColumns, rows: Sequence[TableRow], missing: bool
) -> Side:
    first_rows: dict[str, TableRow] = {}
    for row in rows:
        for end in (names.low, names.high):
            if row[end] is not None:
                raise row.refusal(end, f'"{column}" has groups of values, which have no {end}; clear the cell')
        first_rows.setdefault(text_of(row.required(names.values)), row)
    texts = {cell: _parse_list(cell, row, names.values) for cell, row in first_rows.items()}
    kind = kind or infer_kind([text for own in texts.values() for text in own])
    members: dict[str, tuple[Value, ...]] = {
        cell: parse_values(texts[cell], kind, row, names.values) for cell, row in first_rows.items()
    }
    groups: Categories = build_categories(
        column, kind, {members[cell]: row for cell, row in first_rows.items()}, missing, names.values
    )
    slots = {values: slot for slot, values in enumerate(groups.members)}
    slots_by_cell = {cell: slots[values] for cell, values in members.items()}
    return Side(groups, [slots_by_cell[text_of(row[names.values])] for row in rows])


def _parse_list(cell: str, row: TableRow, name: str) -> list[str]:
    with suppress(ValueError):
        texts = parse_list_cell(cell)
        if all(text.strip() for text in texts):
            return texts
    raise row.refusal(name, 'this is not a list of values; write one such as ["red", "blue"]')


def _intervals(
    column: str, kind: Kind | None, names: DefinitionColumns, rows: Sequence[TableRow], missing: bool
) -> Side:
    if kind is None:
        ends = [text for row in rows for end in (names.low, names.high) if (text := row.text(end))]
        kind = infer_kind(ends) if any(map(ISO_DATE.match, ends)) else Kind.NUMBER
    if not kind.is_ordered:
        raise rows[0].refusal(names.type, f"a {kind} column has no intervals; change the type, or list the values")
    bounds = [
        (_parse_end(row, names.low, kind, -math.inf), _parse_end(row, names.high, kind, math.inf)) for row in rows
    ]
    rows_by_bounds: dict[Bounds, list[TableRow]] = {}
    for own, row in zip(bounds, rows, strict=True):
        rows_by_bounds.setdefault(own, []).append(row)
    order = sorted(rows_by_bounds)
    _check_adjoining(order, rows_by_bounds, names)
    slots = {own: slot for slot, own in enumerate(order)}
    cuts = tuple(high for _, high in order[:-1])
    limit = order[-1][1] if order and math.isfinite(order[-1][1]) else None
    return Side(Intervals(Input.of(column, kind), cuts, missing=missing, limit=limit), [slots[own] for own in bounds])


def _parse_end(row: TableRow, name: str, kind: Kind, open_end: float) -> float:
    cell = row[name]
    if cell is None:
        return open_end
    try:
        if kind is not Kind.NUMBER and isinstance(cell, str) and ISO_DATE.match(cell):
            cell = datetime.fromisoformat(cell)
        end = to_number(cell, kind) if isinstance(cell, date) and kind is not Kind.NUMBER else parse_number(cell)
        if end != open_end:
            from_number(end, kind)
            math.floor(end)  # refuses NaN, and an infinity on the wrong side
    except (ValueError, TypeError, ArithmeticError):
        raise row.refusal(name, f'"{row[name]}" is not a {kind}; give one, or leave an open end empty') from None
    return end


def _check_adjoining(
    order: Sequence[Bounds], rows_by_bounds: dict[Bounds, list[TableRow]], names: DefinitionColumns
) -> None:
    remedy = "each interval must start where the one before it ends, on the rows of every class"
    for low, high in order:
        if low >= high:
            raise rows_by_bounds[low, high][0].refusal(names.high, f"the interval ends before it starts; {remedy}")
    for below, above in pairwise(order):
        if below[1] != above[0]:
            # Two intervals with one end in common are the same group, changed at its other end on some rows.
            cells = [
                (rows_by_bounds[below], names.low if below[1] == above[1] else names.high),
                (rows_by_bounds[above], names.high if below[0] == above[0] else names.low),
            ]
            (odd, name), (usual, other) = sorted(cells, key=lambda cell: _blame_order(*cell))
            fault = "overlaps" if below[1] > above[0] else "leaves a gap to"
            raise odd[0].refusal(name, f"this interval {fault} that of {usual[0].place(other)}; {remedy}")
    if order and math.isfinite(order[0][0]):
        raise rows_by_bounds[order[0]][0].refusal(
            names.low, "the first interval is open-ended; clear the cell, or add an interval"
        )


def _blame_order(rows: Sequence[TableRow], name: str) -> tuple[bool, int]:
    """Sort key for the cell that an error names: an edited one first, then one that few rows agree with."""
    return name not in rows[0].edited, len(rows)
