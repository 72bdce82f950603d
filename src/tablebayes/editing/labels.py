"""A column's groups from their labels alone, as a textbook gives them."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind, Value
from tablebayes.editing.ranges import LabelRange, cut_between, parse_range
from tablebayes.editing.rows import TableRow
from tablebayes.editing.values import infer_kind, parse_value
from tablebayes.model.groups import MISSING_LABEL, OTHERS_LABEL, Categories, Groups, Intervals
from tablebayes.model.inputs import Input

SHORTENED_SET = re.compile(r"\{.* and [\d,]+ more\}")


class Side(NamedTuple):
    """One column of a feature."""

    groups: Groups
    slots: list[int]  # of each of the feature's rows


def side_from_labels(column: str, kind: Kind | None, labels: Sequence[str], rows: Sequence[TableRow]) -> Side:
    labels = _unify_spellings(labels, rows)
    first_rows = dict(reversed(list(zip(labels, rows, strict=True))))
    ordinary = {label: first_rows[label] for label in labels if fold(label) != MISSING_LABEL}
    missing = len(ordinary) < len(first_rows)
    ranges = {label: found for label in ordinary if (found := parse_range(_expand_any(label), kind))}
    groups: Groups
    if len(ranges) == len(ordinary) and not all(r.is_point for r in ranges.values()) and (not kind or kind.is_ordered):
        kind = kind or max(found.kind for found in ranges.values())  # a timestamp among dates makes them all so
        cuts, slots = _cuts(ordinary, kind)
        groups = Intervals(Input.of(column, kind), cuts, missing=missing)
    else:
        texts = {label: _members(label, row) for label, row in ordinary.items()}
        kind = kind or infer_kind([text for own in texts.values() for text in own])
        members = {label: parse_values(texts[label], kind, row, "group") for label, row in ordinary.items()}
        groups = build_categories(
            column, kind, {members[label]: row for label, row in ordinary.items()}, missing, "group"
        )
        positions = {values: slot for slot, values in enumerate(groups.members)}
        slots = {label: positions[values] for label, values in members.items()}
    return Side(groups, [slots.get(label, groups.missing_slot) for label in labels])


def parse_values(texts: Sequence[str], kind: Kind, row: TableRow, cell: str) -> tuple[Value, ...]:
    values = []
    for text in texts:
        try:
            values.append(parse_value(text, kind))
        except ValueError:
            raise row.refusal(cell, f'"{text}" is not a {kind}; correct it, or change the type') from None
    return tuple(dict.fromkeys(values))


def build_categories(
    column: str, kind: Kind, members: Mapping[tuple[Value, ...], TableRow], missing: bool, cell: str
) -> Categories:
    """Build the groups in the order given, but any other value last. `members` has each group's row, for errors."""
    first_rows: dict[Value, TableRow] = {}
    for values, row in members.items():
        for value in values:
            if first_rows.setdefault(value, row) is not row:
                raise row.refusal(
                    cell, f'"{value}" is also in the group of {first_rows[value].place(cell)}; keep it in one'
                )
    return Categories(Input.of(column, kind), tuple(sorted(members, key=lambda values: not values)), missing=missing)


def _unify_spellings(labels: Sequence[str], rows: Sequence[TableRow]) -> list[str]:
    """Give labels that differ only in letter case or padding one spelling, unless some class has both."""
    by_class: dict[tuple[str, Value], str] = {}
    apart = {
        fold(label)
        for label, row in zip(labels, rows, strict=True)
        if by_class.setdefault((fold(label), row["class"]), label) != label
    }
    firsts: dict[str, str] = {}
    return [label if fold(label) in apart else firsts.setdefault(fold(label), label) for label in labels]


def _expand_any(label: str) -> str:
    return "(-inf, inf]" if label == "(any)" else label


def _members(label: str, row: TableRow) -> list[str]:
    if fold(label) == OTHERS_LABEL:
        return []
    if SHORTENED_SET.fullmatch(label):
        raise row.refusal("group", f'"{label}" does not list all its values; list them, or keep the column "values"')
    is_set = label.startswith("{") and label.endswith("}") and "," in label
    return [text.strip() for text in label[1:-1].split(",")] if is_set else [label]


def _cuts(rows: Mapping[str, TableRow], kind: Kind) -> tuple[tuple[float, ...], dict[str, int]]:
    """Return the cuts, and each label's slot. The outer intervals become open-ended, as in every model."""
    ranges: dict[str, LabelRange] = {}
    for label, row in rows.items():
        if (found := parse_range(_expand_any(label), kind)) is None:
            raise row.refusal(
                "group", f'"{label}" is not an interval of {kind}s, as others of its feature are; mend it'
            )
        ranges[label] = found
    labels = {found: label for label, found in ranges.items()}
    order = sorted(labels, key=lambda found: (found.low, found.high))
    cuts = []
    for below, above in pairwise(order):
        try:
            cuts.append(cut_between(below, above))
        except ValueError as cause:
            raise rows[labels[above]].refusal(
                "group",
                f'the intervals "{labels[below]}" and "{labels[above]}" {cause}; write them as "<= 30", "(30, 40]" '
                'and "> 40" or, if the data holds these very words, add a column "type" that says "text"',
            ) from None
    slots = {found: slot for slot, found in enumerate(order)}
    return tuple(cuts), {label: slots[found] for label, found in ranges.items()}
