"""The sheet that scores a typed-in row, and shows the sum that does it."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.kinds import Kind
from tablebayes.base.reading_rules import NO_RULES
from tablebayes.excel import lookup
from tablebayes.excel.addresses import FeatureRows, class_cell
from tablebayes.excel.cells import (
    CLASSES,
    EMPTY,
    FEATURES,
    SCORE,
    Area,
    Cell,
    Sheet,
    Style,
    address,
    width_for,
)
from tablebayes.excel.table_sheets import class_fault, feature_fault
from tablebayes.excel.values_sheet import ValueLists
from tablebayes.export.fields import text_refusal
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import TIE, winners
from tablebayes.model.feature import columns_of
from tablebayes.model.groups import Categories
from tablebayes.model.state import ModelState
from tablebayes.scoring.plan import Conditions, Matcher

NAMES, PROBABILITIES, TOTALS, OWN_POINTS, FIRST_LINE = 3, 4, 5, 8, 9  # rows
ENTRY, FIRST_CLASS = 1, 4  # columns
# Hidden columns to the right.
WORKING = ("value as read", "group number", "second group", "row of the feature", "table is amiss")
NO_VALUE, UNSEEN = "no value: no evidence", "never seen: no evidence"
AMISS = f"Mend the red cells on {CLASSES} or {FEATURES}: probabilities must sum to 1, and a feature has one weight."
ENTRIES = {
    Kind.TEXT: (Style.TEXT_ENTRY, "pick or type"),
    Kind.BOOLEAN: (Style.NUMBER_ENTRY, "true or false"),
    Kind.NUMBER: (Style.NUMBER_ENTRY, "a number"),
    Kind.DATE: (Style.DATE_ENTRY, "a date"),
    Kind.TIMESTAMP: (Style.TIMESTAMP_ENTRY, "date and time"),
}


class Line(NamedTuple):
    """A row of the sum. A column's entry shares a line with its own feature, and other features come last."""

    column: str | None
    block: FeatureRows | None


def score_sheet(model: ModelState, blocks: Sequence[FeatureRows], lists: ValueLists) -> Sheet:
    if model.texts:  # a prediction that left the text out would be wrong
        refusal = Cell(text_refusal(model, "This sheet"), Style.ALARM)
        return Sheet(SCORE, [[Cell("No prediction here", Style.TITLE)], [refusal]], [140])
    blocks = [block for block in blocks if not block.feature.terms]
    return _ScoreSheet(model, blocks, lists).sheet()


class _ScoreSheet:
    """The results stored with the formulas are those of an empty row."""

    def __init__(self, model: ModelState, blocks: Sequence[FeatureRows], lists: ValueLists) -> None:
        self.model, self.blocks, self.lists = model, blocks, lists
        self.names = list(map(class_name, model.classes))
        read = {column.name for column in columns_of(block.feature for block in blocks)}
        own = {block.feature.groups[0].name: block for block in reversed(blocks) if not block.feature.is_correction}
        self.lines = [Line(column, own.get(column)) for column in model.known_columns if column in read]
        beside = {line.block for line in self.lines}
        self.lines += [Line(None, block) for block in blocks if block not in beside]
        self.row_of = {line.column: row for row, line in enumerate(self.lines, FIRST_LINE)}
        self.last_row = OWN_POINTS + len(self.lines)
        start = FIRST_CLASS + len(self.names) + 1
        self.read, self.first, self.second, self.position, self.fault = range(start, start + len(WORKING))

    def sheet(self) -> Sheet:
        lines = [self._line(row, line) for row, line in enumerate(self.lines, FIRST_LINE)]
        labels = [label for block in self.blocks for label in block.feature.labels]
        widths = [
            width_for([str(line[0].value) for line in lines], 22),
            width_for(self.names, 22),
            15,
            width_for(labels, 26),
            *(width_for([name], most=24) for name in self.names),
            *[0] * (max(map(len, lines), default=self.fault + 1) - self.read + 1),
        ]
        sheet = Sheet(SCORE, [*self._head(), *lines], widths, frozen=(OWN_POINTS, ENTRY + 1))
        sheet.shaded.append(self._across(PROBABILITIES))
        offered = {side.name: side for block in reversed(self.blocks) for side in block.feature.groups}
        for column, groups in offered.items():
            if isinstance(groups, Categories) and groups.slot_of and not groups.input.transform:
                row = self.row_of[column]
                sheet.choices.append((Area(row, ENTRY, row, ENTRY), self.lists.reference(groups, "value")))
        return sheet

    def _head(self) -> list[list[Cell]]:
        model = self.model
        scores = model.class_points + sum(_points_of_nothing(block) for block in self.blocks)
        odds = np.exp(scores - scores.max())
        totals = self._across(TOTALS)
        columns = range(totals.left, totals.right + 1)
        chances = [
            Cell(
                chance,
                Style.PERCENT,
                f"EXP({address(TOTALS, at)}-MAX({totals}))/SUMPRODUCT(EXP({totals}-MAX({totals})))",
            )
            for at, chance in zip(columns, (odds / odds.sum()).tolist(), strict=True)
        ]
        sums = [
            Cell(score, Style.DECIMAL, f"SUM({Area(OWN_POINTS, at, self.last_row, at)})")
            for at, score in zip(columns, scores.tolist(), strict=True)
        ]
        own_points = [
            Cell(points, Style.DECIMAL, f"{CLASSES}!{class_cell('points', class_)}")
            for class_, points in enumerate(model.class_points.tolist())
        ]
        faults = Area(OWN_POINTS, self.fault, self.last_row, self.fault)
        classes = [Cell(name, Style.NUMBER_HEADING) for name in self.names]
        headings = [Cell(text, Style.HEADING) for text in ("column", "value", None, "group")]
        fault = Cell(0, Style.ASIDE, f"IF({class_fault(model, f'{CLASSES}!')},1,0)")
        return [
            [Cell(f"Predict {model.target}" if model.target else "Predict the class", Style.TITLE)],
            [Cell("Fill in the yellow cells. Leave one empty if its value is unknown.", Style.ASIDE)],
            [Cell("", Style.ALARM, f'IF(SUM({faults})>0,"{AMISS}","")')],
            [EMPTY, EMPTY, EMPTY, Cell("class", Style.HEADING), *classes],
            [
                Cell("prediction", Style.STRONG),
                self._winner(scores),
                EMPTY,
                Cell("probability", Style.STRONG),
                *chances,
            ],
            [EMPTY, EMPTY, EMPTY, Cell("sum of the points below"), *sums],
            [],
            [*headings, *classes, EMPTY, *(Cell(text, Style.ASIDE) for text in WORKING)],
            [Cell("before any evidence", Style.ASIDE), *[EMPTY] * 3, *own_points, *[EMPTY] * len(WORKING), fault],
        ]

    def _winner(self, scores: Floats) -> Cell:
        """A tie goes to the first class, which is the one furthest from the right."""
        totals, past_end = self._across(TOTALS), FIRST_CLASS + len(self.names) + 1
        from_right = f"SUMPRODUCT(MAX(({totals}>=MAX({totals})-1/{1 / TIE:.0f})*({past_end}-COLUMN({totals}))))"
        formula = f"INDEX({self._across(NAMES)},1,{len(self.names) + 1}-{from_right})"
        return Cell(self.names[winners(scores[None])[0]], Style.ANSWER, formula)

    def _line(self, row: int, line: Line) -> list[Cell]:
        cells = [EMPTY] * (self.fault + 1)
        if line.block is not None:
            cells += [EMPTY] * len(segments.inputs) if (segments := line.block.feature.segments) else []
            cells[0] = Cell(line.block.feature.name)
            for at, cell in self._evidence(row, line.block).items():
                cells[at] = cell
        if line.column is not None:
            kind, rules = self.model.columns[line.column], self.model.reading.get(line.column, NO_RULES)
            style, hint = (Style.NUMBER_ENTRY, "a time: 07:30") if rules.notation == "time" else ENTRIES[kind]
            cells[:3] = Cell(line.column), Cell(None, style), Cell(hint, Style.ASIDE)
            cells[self.read] = Cell("", Style.ASIDE, lookup.reading(address(row, ENTRY), kind, rules))
        return cells

    def _evidence(self, row: int, block: FeatureRows) -> dict[int, Cell]:
        """The feature's group, its points and the working, by column."""
        sides = block.feature.groups
        reads = {column: address(own, self.read) for column, own in self.row_of.items() if column is not None}
        slots = [address(row, self.first + at) for at in range(len(sides))]
        position = address(row, self.position)
        is_no_group = ",".join(f"{slot}>{len(side)}" for slot, side in zip(slots, sides, strict=True))
        is_missing = ",".join(f"{slot}={side.missing_slot + 1}" for slot, side in zip(slots, sides, strict=True))
        combined = slots[0] if len(sides) == 1 else f"({slots[0]}-1)*{len(sides[1])}+{slots[1]}"
        is_group = all(side.missing for side in sides)

        def of_group(column: str, class_: int, otherwise: str) -> str:
            return f"IF({position}=0,{otherwise},INDEX({FEATURES}!{block.of_class(column, class_)},{position}))"

        label = block.feature.labels[-1] if is_group else NO_VALUE
        cells = {
            FIRST_CLASS - 1: Cell(
                label, Style.TEXT, of_group("group", 0, f'IF(OR({is_missing}),"{NO_VALUE}","{UNSEEN}")')
            ),
            self.position: Cell(block.groups * is_group, Style.ASIDE, f"IF(OR({is_no_group}),0,{combined})"),
            self.fault: Cell(0, Style.ASIDE, f"IF({feature_fault(block)},1,0)"),
        }
        for at, side in enumerate(sides):
            matcher = Matcher(side)
            if isinstance(matcher.first, Conditions):  # the slots of its inputs follow the other working
                columns = {reader: column for column, reader in enumerate(matcher.readers, self.fault + 1)}
                for reader, column in columns.items():
                    formula = lookup.slot_number(reads, reader, partial(lookup.fixed_cuts_below, reader), self.lists)
                    cells[column] = Cell(reader.missing_slot + 1, Style.ASIDE, formula)
                formula = lookup.segment_number(matcher.first, {m: address(row, own) for m, own in columns.items()})
            else:
                formula = lookup.slot_number(reads, matcher, partial(lookup.listed_cuts_below, block, at), self.lists)
            cells[self.first + at] = Cell(side.missing_slot + 1, Style.ASIDE, formula)
        for class_, points in enumerate(_points_of_nothing(block).tolist()):
            cells[FIRST_CLASS + class_] = Cell(
                points, Style.DECIMAL, of_group("points", class_, _no_evidence(block, class_))
            )
        return cells

    def _across(self, row: int) -> Area:
        return Area(row, FIRST_CLASS, row, FIRST_CLASS + len(self.names) - 1)


def _no_evidence(block: FeatureRows, class_: int) -> str:
    """Give the formula for the points of a row that is in no group."""
    if block.feature.no_evidence_points is None:
        return "0"
    weight, points = (f"{FEATURES}!{block.cell(column, class_, block.groups)}" for column in ("weight", "points"))
    return f"IF({weight}=0,0,{points})"


def _points_of_nothing(block: FeatureRows) -> Floats:
    """Give the points, by class, of a row whose values are all missing."""
    sides = block.feature.groups
    by_slot = block.feature.slot_points.reshape(*(side.slots for side in sides), -1)
    return np.asarray(by_slot[tuple(side.missing_slot for side in sides)])
