"""One feature from its rows of the feature table."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError
from tablebayes.base.folding import fold
from tablebayes.base.kinds import Value, text_of
from tablebayes.editing.definitions import FIRST, SECOND, DefinitionColumns, label_matches, side_from_definitions
from tablebayes.editing.labels import Side, side_from_labels
from tablebayes.editing.rows import TableRow, common_value
from tablebayes.editing.segments import are_segments, side_from_rules
from tablebayes.editing.terms import side_from_terms, with_term_weights
from tablebayes.model.classes import find_class
from tablebayes.model.conventions import LARGEST_FACTOR
from tablebayes.model.feature import NO_EVIDENCE_LABEL, Feature
from tablebayes.model.groups import MISSING_LABEL, Intervals
from tablebayes.model.inputs import Input

LARGEST_ROUNDING = 0.04  # eight eighths, each typed as 0.13


class ParsedFeature(NamedTuple):
    feature: Feature
    lines: list[int]  # of each row, as a position in the feature's lines
    points: Floats  # of each row


def feature_from_rows(rows: Sequence[TableRow], classes: Sequence[Value], class_probability: Floats) -> ParsedFeature:
    """Build a feature from its rows. Where a class has no row for a group, the probability is 0."""
    of_groups = [row for row in rows if not _is_no_evidence(row)]
    if not of_groups:
        raise rows[0].refusal("group", f'"{rows[0]["feature"]}" has no groups; add them, or delete its rows')
    feature, groups = _with_groups(of_groups, classes, class_probability)
    remaining = iter(groups)
    lines = [feature.share.size if _is_no_evidence(row) else next(remaining) for row in rows]
    feature = with_weights(feature, rows, lines, classes)
    stated = np.zeros(len(classes)) if feature.no_evidence is None else feature.no_evidence
    points = np.vstack([feature.points.reshape(-1, len(classes)), stated])
    return ParsedFeature(feature, lines, points[lines, _class_slots(rows, classes)])


def with_weights(feature: Feature, rows: Sequence[TableRow], lines: Sequence[int], classes: Sequence[Value]) -> Feature:
    """Give a feature its rows' weights and points of no evidence. `lines` is each row's position in its lines."""
    feature = replace(feature, no_evidence=_read_no_evidence(rows, classes))
    return with_term_weights(feature, rows, lines) if feature.terms else replace(feature, weight=_read_weight(rows))


def _read_no_evidence(rows: Sequence[TableRow], classes: Sequence[Value]) -> Floats | None:
    """Return the points of a feature's "(no evidence)" rows by class, or None if it has no such rows."""
    rows = list(filter(_is_no_evidence, rows))
    slots, points = _class_slots(rows, classes), np.zeros(len(classes))
    _check_once_each(rows, slots)
    for row, slot in zip(rows, slots, strict=True):
        row.required("points")
        points[slot] = row.number("points", -LARGEST_FACTOR, LARGEST_FACTOR)
    return points if rows else None


def _is_no_evidence(row: TableRow) -> bool:
    """A category may have the same label, but it has a probability too."""
    return row["probability"] is None and fold(row.text("group") or "").startswith(NO_EVIDENCE_LABEL)


def _with_groups(
    rows: Sequence[TableRow], classes: Sequence[Value], class_probability: Floats
) -> tuple[Feature, list[int]]:
    """Return a feature with these rows' groups and probabilities, and the position of each row's group."""
    name = text_of(rows[0]["feature"])
    sides = _sides(name, rows)
    shape = (*(len(side.groups) for side in sides), len(classes))
    class_slots = _class_slots(rows, classes)
    cells = np.ravel_multi_index((*(side.slots for side in sides), class_slots), shape)
    _check_once_each(rows, cells.tolist())

    def table(column: str, most: float) -> Floats | None:
        numbers = [row.number(column, most=most) for row in rows]
        filled = np.zeros(shape)
        filled.put(cells, np.array(numbers, np.float64))
        return None if None in numbers else filled

    by_class: list[list[TableRow]] = [[] for _ in classes]
    for row, slot in zip(rows, class_slots, strict=True):
        by_class[slot].append(row)
    for label, own in zip(classes, by_class, strict=True):
        if not own:
            raise rows[0].refusal("class", f'"{name}" has no row for the class "{label}"; add one, or correct the name')
        check_sum(own, f'the probabilities of "{name}" for the class "{label}"')
    probability, shares = table("probability", 1), table("share", 1)
    assert probability is not None
    feature = Feature(
        name,
        tuple(side.groups for side in sides),
        probability,
        share=probability @ class_probability if shares is None else shares.max(axis=-1),
        counts=table("count", math.inf),
        expected=table("expected", 1),
    )
    groups = (cells // len(classes)).tolist()
    _check_labels(feature, sides, rows, groups)
    return _with_typed_labels(feature, rows, groups), groups


def _read_weight(rows: Sequence[TableRow]) -> float:
    weight = common_value(rows, "weight", lambda row, column: row.number(column, most=LARGEST_FACTOR))
    return 1.0 if weight is None else weight


def read_probability(row: TableRow) -> float:
    row.required("probability")
    return row.number("probability", most=1) or 0.0


def check_sum(rows: Sequence[TableRow], what: str) -> None:
    """Refuse probabilities whose sum is further from 1 than rounding explains, since they are used as typed."""
    numbers = [read_probability(row) for row in rows]
    decimals = (-int(Decimal(f"{number:.12g}").as_tuple().exponent) for number in numbers if 0 < number < 1)
    # 0.5 is taken as 0.50. The workbook shows four decimals, so a sum that looks right there is right.
    rounding = sum(0.5 * 10.0 ** -min(max(places, 2), 4) for places in decimals)
    total = math.fsum(numbers)
    if abs(total - 1) > min(rounding, LARGEST_ROUNDING) + 1e-9:
        blamed = next((row for row in rows if "probability" in row.edited), rows[0])
        raise blamed.refusal("probability", f"{what} sum to {total:.6g}; make them sum to 1")


def _sides(name: str, rows: Sequence[TableRow]) -> list[Side]:
    if are_segments(rows):
        return [side_from_rules(name, rows)]
    if (input_ := _read_input("input", rows)) and input_.terms:
        return [side_from_terms(input_, rows)]
    columns = [common_value(rows, names.column, TableRow.text) for names in (FIRST, SECOND)]
    parts = name.split(" × ")
    if columns == [None, None] and len(parts) == 2 and all(" & " in (row.text("group") or "") for row in rows):
        columns = [*parts]
    first, second = columns
    if second is None and SECOND.are_filled(rows):
        raise rows[0].refusal(SECOND.column, "it is empty; name the pair's second column")
    if second is None:
        return [
            _with_input(_side(first or name, FIRST, rows, lambda row: text_of(row.required("group"))), "input", rows)
        ]
    if first is None or first == second:
        raise rows[0].refusal(FIRST.column, "a pair needs two different columns; name them")
    return [
        _with_input(_side(first, FIRST, rows, lambda row: _split_pair_label(row)[0]), "input", rows),
        _with_input(_side(second, SECOND, rows, lambda row: _split_pair_label(row)[1]), "input_2", rows),
    ]


def _side(column: str, names: DefinitionColumns, rows: Sequence[TableRow], label_of: Callable[[TableRow], str]) -> Side:
    kind = common_value(rows, names.type, TableRow.kind)
    # The one interval that takes every number has no low and no high.
    is_uncut = kind and kind.is_ordered and all(names.low in r.cells and r[names.missing] is not None for r in rows)
    if is_uncut or names.are_filled(rows):
        return side_from_definitions(column, kind, names, rows)
    labels = [MISSING_LABEL if row.flag(names.missing) else label_of(row) for row in rows]
    return side_from_labels(column, kind, labels, rows)


def _read_input(cell: str, rows: Sequence[TableRow]) -> Input | None:
    if (text := common_value(rows, cell, TableRow.text)) is None:
        return None
    try:
        return Input.from_document(json.loads(text))
    except (ValueError, TypeError, LookupError, AttributeError):
        raise rows[0].refusal(
            cell, "this is not the definition of an input; put back the one that was exported"
        ) from None


def _with_input(side: Side, cell: str, rows: Sequence[TableRow]) -> Side:
    """Give the groups the input that the rows define in `cell`, where that is more than a plain column."""
    if (input_ := _read_input(cell, rows)) is None:
        return side
    if input_.terms or (input_.name, input_.kind) != (side.groups.name, side.groups.kind):
        raise rows[0].refusal(cell, f'this defines the {input_.kind} "{input_.name}"; make the column and type agree')
    return side._replace(groups=replace(side.groups, input=input_))


def _split_pair_label(row: TableRow) -> list[str]:
    halves = text_of(row.required("group")).split(" & ")
    if len(halves) != 2:
        raise row.refusal("group", 'a pair\'s group has two parts; write it as "red & <= 30"')
    return halves


def _class_slots(rows: Sequence[TableRow], classes: Sequence[Value]) -> list[int]:
    slots: dict[Value, int] = {}
    for row in rows:
        if (label := row.required("class")) not in slots:
            try:
                slots[label] = classes.index(find_class(label, classes))
            except TableBayesError as error:
                raise row.refusal("class", f"the class table has {error}") from None
    return [slots[row["class"]] for row in rows]


def _check_once_each(rows: Sequence[TableRow], cells: Sequence[int]) -> None:
    first_rows: dict[int, TableRow] = {}
    for row, cell in zip(rows, cells, strict=True):
        if first_rows.setdefault(cell, row) is not row:
            raise row.refusal(
                "group", f"this repeats the class and group of {first_rows[cell].place('group')}; keep one"
            )


def _check_labels(feature: Feature, sides: Sequence[Side], rows: Sequence[TableRow], groups: Sequence[int]) -> None:
    """Refuse a label that contradicts its row's definition, since either could be the one that was meant."""
    defined = [names.are_filled(rows) for names in (FIRST, SECOND)]
    for at, (row, group) in enumerate(zip(rows, groups, strict=True)):
        label = row.text("group")
        if label is None or label == feature.labels[group] or not any(defined):
            continue
        parts = label.split(" & ") if feature.is_pair else [label]
        if len(parts) != len(sides) or not all(
            not is_defined or label_matches(part, side.groups, side.groups.definitions[side.slots[at]])
            for part, side, is_defined in zip(parts, sides, defined, strict=False)
        ):
            raise label_refusal(row, feature.labels[group])


def _with_typed_labels(feature: Feature, rows: Sequence[TableRow], groups: Sequence[int]) -> Feature:
    """Name the intervals by their typed labels, since the data may hold those words in place of numbers."""
    side = feature.groups[0]
    if feature.is_pair or not isinstance(side, Intervals):
        return feature
    labels = {group: row.text("group") for row, group in zip(rows, groups, strict=True)}
    names = tuple(labels.get(slot) or side.labels[slot] for slot in range(side.missing_slot))
    if FIRST.are_filled(rows) and list(names) == side.labels[: len(names)]:
        return feature
    return replace(feature, groups=(replace(side, names=names),))


def label_refusal(row: TableRow, defined: str) -> TableBayesError:
    return row.refusal(
        "group", f'the label is "{row["group"]}", but the row defines the group "{defined}"; make them agree'
    )
