"""A table of segments, from its rows of the feature table."""

import json
from collections.abc import Sequence

from tablebayes.editing.definitions import FIRST
from tablebayes.editing.labels import Side
from tablebayes.editing.rows import TableRow
from tablebayes.model.conditions import Condition
from tablebayes.model.groups import Segments


def are_segments(rows: Sequence[TableRow]) -> bool:
    """A segment's `input` is a list of conditions, where any other feature's is one object."""
    return any(row["expected"] is not None or (row.text("input") or "").startswith("[") for row in rows)


def side_from_rules(name: str, rows: Sequence[TableRow]) -> Side:
    """Each row's `input` defines its segment. A label or a cut that says otherwise is refused."""
    rules = [_rule(row) for row in rows]
    distinct = list(dict.fromkeys(rules))
    try:
        segments = Segments.of(name, distinct)
    except ValueError as error:
        raise rows[0].refusal("input", f"{error}, the same for every class") from None
    for row, rule in zip(rows, rules, strict=True):
        row.required("expected")
        for cell in (FIRST.low, FIRST.high, FIRST.values):
            if row[cell] is not None:
                raise row.refusal(cell, "a segment is defined by its rule alone; clear the cell")
        if row.text("group") != (label := segments.labels[distinct.index(rule)]).strip():
            raise row.refusal("group", f'the row defines the segment "{label}"; give it that label')
    return Side(segments, [distinct.index(rule) for rule in rules])


def _rule(row: TableRow) -> tuple[Condition, ...]:
    try:
        return tuple(map(Condition.from_document, json.loads(row.required("input"))))
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
        raise row.refusal("input", "this is not a segment's rule; put back the one that was exported") from None
