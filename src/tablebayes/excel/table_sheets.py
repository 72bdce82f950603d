"""The class table, the long table and the wide tables, as sheets."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.editing.definitions import FIRST, SECOND
from tablebayes.editing.escaping import list_cell
from tablebayes.excel.addresses import (
    CLASS_HEADER,
    PAIR_HEADER,
    POSITION,
    SINGLE_HEADER,
    FeatureRows,
    class_area,
    class_cell,
)
from tablebayes.excel.cells import (
    CLASSES,
    EMPTY,
    FEATURES,
    VALUES,
    WIDE,
    Area,
    Cell,
    Sheet,
    Style,
    width_for,
)
from tablebayes.model import tables
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import FLOOR, LARGEST_FACTOR
from tablebayes.model.state import ModelState

NUMBERS = frozenset({"count", "probability", "share", "weight", "adjustment", "points", "total", "independent"})
LONGEST_LIST = 1_000  # characters in a cell of values


def class_sheet(model: ModelState) -> Sheet:
    names = list(map(class_name, model.classes))
    rows = [_header(CLASS_HEADER)]
    floor = FLOOR * (1 + len(model.shown))  # below what any edit could bring another class to
    for at, row in enumerate(tables.class_table(model).iter_rows(named=True)):
        probability, adjustment = class_cell("probability", at), class_cell("adjustment", at)
        points = f"IF({probability}>0,LN({probability})+{adjustment},{floor:.0f})"
        inputs = [Cell(row[column], Style.INPUT) for column in ("probability", "adjustment")]
        rows.append([Cell(names[at]), _count(row["count"]), *inputs, Cell(row["points"], Style.DECIMAL, points)])
    probabilities = class_area("probability", len(names))
    return Sheet(
        CLASSES,
        rows,
        [width_for(names), 15, 16, 16, 15],
        frozen=(1, 0),
        is_table=True,
        alarms=[(probabilities, class_fault(model))],
        limits=[(probabilities, 0, 1), (class_area("adjustment", len(names)), -LARGEST_FACTOR, LARGEST_FACTOR)],
    )


def class_fault(model: ModelState, sheet: str = "") -> str:
    """A formula that is true once the classes' probabilities stop summing to 1."""
    area = class_area("probability", len(model.classes)).fixed
    return f"ABS(SUM({sheet}{area})-1)>{_slack(model.class_probability.sum(keepdims=True))}"


def feature_fault(block: FeatureRows) -> str:
    """A formula that is true once a feature's probabilities stop summing to 1, or its weights differ."""
    totals, weights = (f"{FEATURES}!{block.whole(column)}" for column in ("total", "weight"))
    slack = _slack(_totals(block))
    return f"OR(MAX({totals})-1>{slack},1-MIN({totals})>{slack},MAX({weights})<>MIN({weights}))"


def feature_sheet(model: ModelState, blocks: Sequence[FeatureRows]) -> Sheet:
    header = PAIR_HEADER if any(block.feature.is_correction for block in blocks) else SINGLE_HEADER
    rows = [_header(header), *(row for block in blocks for row in _long_rows(model, block))]
    widths = [
        width_for([name, *{text for row in rows if at < len(row) and isinstance(text := row[at].value, str)}])
        for at, name in enumerate(header)
    ]
    sheet = Sheet(FEATURES, rows, widths, frozen=(1, 3), is_table=True, rules_above={b.top for b in blocks[1:]})
    for block in blocks:
        total, weight, weights = block.cell("total"), block.cell("weight"), block.whole("weight")
        sheet.alarms.append((block.whole("total"), f"AND(ISNUMBER({total}),ABS({total}-1)>{_slack(_totals(block))})"))
        if not block.feature.terms:
            sheet.alarms.append((weights, f"{weight}<>MEDIAN({weights.fixed})"))
    for column, most in (("probability", 1), ("weight", LARGEST_FACTOR)) if blocks else ():
        sheet.limits.append((Area(1, POSITION[column], len(rows) - 1, POSITION[column]), 0, most))
    return sheet


def wide_sheet(model: ModelState, blocks: Sequence[FeatureRows]) -> Sheet:
    names = list(map(class_name, model.classes))
    labels = [text for block in blocks for text in (block.feature.name, *block.feature.labels)]
    rows = [
        [Cell("How each class spreads over the groups", Style.TITLE)],
        [Cell(f"These tables follow the {FEATURES} sheet. Make changes there.", Style.ASIDE)],
    ]
    sheet = Sheet(WIDE, rows, [width_for(labels, 20), *(width_for([name], most=24) for name in names), 15])
    for block in blocks:
        feature, top = block.feature, len(rows) + 2
        rows += [
            [],
            [Cell(feature.name, Style.HEADING), *(Cell(n, Style.NUMBER_HEADING) for n in [*names, "all rows"])],
        ]
        by_group = feature.probability.reshape(block.groups, -1).tolist()
        for group, (label, share) in enumerate(zip(feature.labels, feature.share.ravel().tolist(), strict=True)):
            rows.append(
                [
                    _copy(label, Style.TEXT, block.cell("group", 0, group)),
                    *(
                        _copy(p, Style.DECIMAL, block.cell("probability", c, group))
                        for c, p in enumerate(by_group[group])
                    ),
                    _copy(share, Style.DECIMAL, block.cell("share", 0, group)),
                ]
            )
        totals = (_copy(total, Style.TOTAL, block.cell("total", c)) for c, total in enumerate(_totals(block).tolist()))
        sheet.shaded.append(Area(top, 1, len(rows) - 1, len(names)))
        sheet.rules_above.add(len(rows))
        rows.append([Cell("total", Style.ASIDE), *totals, EMPTY])
    return sheet


def _long_rows(model: ModelState, block: FeatureRows) -> Iterator[list[Cell]]:
    feature, totals = block.feature, _totals(block).tolist()
    values_cell = cache(_values_cell)
    for at, row in enumerate(tables.long_table(model, [feature]).iter_rows(named=True)):
        class_, group = divmod(at, block.lines)
        if group == block.groups:  # no evidence, whose points are given and not worked out
            texts = feature.name, class_name(row["class"]), row["group"]
            yield [*map(Cell, texts), *[EMPTY] * 3, *(Cell(row[name], Style.INPUT) for name in ("weight", "points"))]
            continue
        total = Cell(totals[class_], Style.DECIMAL, f"SUM({block.of_class('probability', class_)})")
        cells = [
            Cell(feature.name),
            Cell(class_name(row["class"])),
            Cell(row["group"], Style.LABEL),
            _count(row["count"]),
            Cell(row["probability"], Style.INPUT),
            Cell(row["share"], Style.DECIMAL),
            Cell(row["weight"], Style.INPUT),
            Cell(row["points"], Style.DECIMAL, _points(block, class_, group)),
            EMPTY if group else total,
        ]
        for names in (FIRST, SECOND)[: len(feature.groups)]:
            cells += [
                *(Cell(row[name], Style.ASIDE) for name in (names.column, names.type)),
                *(Cell(row[name], Style.CUT) for name in (names.low, names.high)),
                EMPTY if row[names.values] is None else values_cell(tuple(row[names.values])),
                Cell("yes" if row[names.missing] else None, Style.ASIDE),
            ]
        if feature.segments:
            cells += [*[EMPTY] * len(SECOND), Cell(row["expected"], Style.DECIMAL)]
        yield [*cells, _independent(block, class_, group)] if feature.is_pair else cells


def _points(block: FeatureRows, class_: int, group: int) -> str:
    p, weight, apart = (block.cell(column, class_, group) for column in ("probability", "weight", "independent"))
    if block.feature.is_correction:
        return f"IF({p}>0,{weight}*LN({p}/{apart}),IF({weight}*{apart}=0,0,{FLOOR:g}))"
    return f"IF({p}>0,{weight}*LN({p}),IF({weight}=0,0,{FLOOR:g}))"


def _independent(block: FeatureRows, class_: int, group: int) -> Cell:
    """P(a | class) × P(b | class). Rows with the same a adjoin, and those with the same b are evenly spaced."""
    baseline = block.feature.baseline
    assert baseline is not None
    stride = baseline.shape[1]
    a, b = divmod(group, stride)
    same_a = block.stretch("probability", class_ * block.lines + a * stride, stride)
    own = block.of_class("probability", class_)
    same_b = f"(MOD(ROW({own})-ROW({block.cell('probability', class_)}),{stride})={b})*{own}"
    return Cell(float(baseline[a, b, class_]), Style.DECIMAL, f"SUM({same_a})*SUMPRODUCT({same_b})")


def _values_cell(values: tuple[str, ...]) -> Cell:
    text = list_cell(values)
    return Cell(f"see the {VALUES} sheet" if len(text) > LONGEST_LIST else text, Style.ASIDE)


def _totals(block: FeatureRows) -> Floats:
    return np.asarray(block.feature.probability.reshape(block.groups, -1).sum(axis=0))


def _slack(totals: Floats) -> str:
    """How far from 1 a sum may be before it shows red. Tables that came with rounded numbers keep their room."""
    return f"{np.abs(totals - 1).max() + 0.001:.3f}".rstrip("0")


def _header(names: Sequence[str]) -> list[Cell]:
    return [Cell(name, Style.NUMBER_HEADING if name in NUMBERS else Style.HEADING) for name in names]


def _count(count: Any) -> Cell:
    return Cell(count, Style.DECIMAL if isinstance(count, float) else Style.COUNT)


def _copy(value: str | float, style: Style, source: str) -> Cell:
    return Cell(value, style, f"{FEATURES}!{source}")
