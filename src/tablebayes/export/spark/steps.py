"""The steps from a frame's columns to each class's probability, written for Spark's compiler and not for a reader."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tablebayes.export.spark.cells import cells_of
from tablebayes.export.spark.dialect import NeedsPython, OnFrame, array
from tablebayes.export.sql.decisions import MOST_CLASSES, decided
from tablebayes.export.sql.inline import normalising
from tablebayes.model.inputs import Input
from tablebayes.scoring.decide import Decision
from tablebayes.scoring.plan import Conditions, Matcher, ScoringPlan, Summand

# Past these, Spark takes longer to compile and run the expressions than to send the rows to Python.
MOST_COLUMNS = 50
MOST_LOOKUPS = 400  # features × classes
MOST_POINTS = 20_000

Expressions = dict[str, str]  # SQL by the name of its result. It may read the frame and all earlier results
BySlot = Callable[[Matcher, Sequence[object]], str]  # writes SQL that picks the value of a row's slot


class Scoring(NamedTuple):
    steps: list[Expressions]
    outputs: list[str]  # SQL for the predicted class's number from 1, then for each probability


def scoring(plan: ScoringPlan, decide: Decision, dialect: OnFrame) -> Scoring:
    """Raises NeedsPython if only the library can score this frame exactly, or if it is quicker."""
    if plan.texts or _is_large(plan):
        raise NeedsPython("the model has terms, or is large")
    searches, by_slot = _searches(plan.readers, dialect)
    sums = {}
    for at, start in enumerate(plan.class_points.tolist()):  # in the library's order, so that sums are rounded alike
        terms = [_points(summand, at, by_slot, dialect) for summand in plan.summands]
        sums[f"s{at}"] = _apart(" + ".join([dialect.bound(start), *terms]))
    winner, *shares = outputs = ["winner", *(f"p{at}" for at in range(len(sums)))]
    last = [
        {name: " ".join(lines) for name, lines in step.columns.items()}
        for step in normalising(list(sums), dialect, outputs)
    ]
    return Scoring([*searches, sums, *last], [" ".join(decided(decide, winner, shares, dialect)), *shares])


def _is_large(plan: ScoringPlan) -> bool:
    classes, points = len(plan.classes), sum(summand.points.size for summand in plan.summands)
    is_wide = len(plan.model.scored_columns) > MOST_COLUMNS
    return is_wide or classes > MOST_CLASSES or len(plan.summands) * classes > MOST_LOOKUPS or points > MOST_POINTS


def _searches(matchers: Iterable[Matcher], dialect: OnFrame) -> tuple[list[Expressions], BySlot]:
    """Return the steps that find each input's cell, and the way from there to a matcher's slot."""
    by_input: dict[Input, list[Matcher]] = {}
    for matcher in matchers:
        by_input.setdefault(matcher.input, []).append(matcher)
    numbers = {input_: at for at, input_ in enumerate(by_input)}
    cells = {input_: cells_of(by_input[input_], f"x{at}", dialect) for input_, at in numbers.items()}

    def by_slot(matcher: Matcher, values: Sequence[object]) -> str:
        return f"{array(values[slot] for slot in cells[matcher.input].slots[matcher])}[g{numbers[matcher.input]}]"

    values = {f"x{at}": cells[input_].value for input_, at in numbers.items()}
    return [values, {f"g{at}": _apart(cells[input_].cell) for input_, at in numbers.items()}], by_slot


def _points(summand: Summand, class_: int, by_slot: BySlot, dialect: OnFrame) -> str:
    points = [dialect.bound(number) for number in summand.points[:, class_].tolist()]
    if isinstance(conditions := summand.matchers[0].first, Conditions):
        return f"{array(points)}[{_segment(conditions, by_slot)}]"
    if len(summand.matchers) == 1:
        return by_slot(summand.matchers[0], points)
    first, second = summand.matchers
    row, column = by_slot(first, range(0, len(points), second.slots)), by_slot(second, range(second.slots))
    return f"{array(points)}[{row} + {column}]"


def _segment(conditions: Conditions, by_slot: BySlot) -> str:
    """Give the lowest bit that every input allows. Each segment has a bit, and all allow the next, which is missing."""
    missing = 1 << conditions.missing_slot
    inputs = zip(conditions.matchers, conditions.bits, strict=True)
    masks = [by_slot(matcher, (bits | missing).tolist()) for matcher, bits in inputs]
    fitting = f"({' & '.join(masks)})"
    return f"BIT_COUNT(({fitting} & -{fitting}) - 1)"


def _apart(sql: str) -> str:
    """Have Spark compile this as a method of its own, as it does with what occurs twice.

    Otherwise all goes in one method, and Java only interprets those of more than 8,000 bytes.
    """
    return f"GREATEST({sql}, {sql})"
