"""Columns that name rows and do not describe them. None of their values may enter a model.

They are judged on the rows as they stand: a customer with a weight of 3 is still one customer.
"""

import re
from collections.abc import Sequence

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.kinds import Kind
from tablebayes.base.limits import MOST_CATEGORIES
from tablebayes.model.inputs import Input
from tablebayes.scoring.values import InputValues
from tablebayes.training.cuts import ValueCounts, value_counts
from tablebayes.training.inputs import InputSpec
from tablebayes.training.sample import Sample

FEW_ROWS = 36  # in a table this small, any column may have a value per row
MOSTLY = 0.9  # of an identifier's values are distinct
SPARSEST = 4  # row numbers fill at least one in so many of their range
UNLIKELY = 0.01  # the chance that a measurement in a small table would never repeat
FEW_REPEATS = 0.15  # of those that chance would give
NUMBERED = re.compile(r"(\D*)([0-9]{1,9})(\D*)")
HEAD_ROWS = 32  # that show the fractions of most measurements, and so spare them a sort
IDENTIFIER = "identifier"


def find_identifiers(sample: Sample, specs: Sequence[InputSpec], n_jobs: int | None) -> dict[str, str]:
    """Return the inputs that have too many values to learn from, each with the reason. Named ones are kept."""
    specs = [spec for spec in specs if not spec.is_named]
    texts = [spec.input for spec in specs if spec.is_categorical and spec.input.kind is Kind.TEXT]
    numbers = [spec.input for spec in specs if not spec.is_categorical and spec.input.cut_kind is Kind.NUMBER]
    inputs = texts + _without_fractions(InputValues(sample.batch.slice(0, HEAD_ROWS)), numbers)
    reasons = sample.in_chunks(lambda some: [_reason(sample, own) for own in some], inputs, n_jobs)
    return {input_.name: reason for input_, reason in zip(inputs, reasons, strict=True) if reason}


def _without_fractions(values: InputValues, inputs: Sequence[Input]) -> list[Input]:
    with_fractions: set[str] = set()
    for block, positions in values.number_blocks(inputs):
        fractions = np.sum(block > np.floor(block), axis=0)
        with_fractions.update(name for name, at in positions.items() if fractions[at])
    return [input_ for input_ in inputs if input_.name not in with_fractions]


def _reason(sample: Sample, input_: Input) -> str | None:
    values = InputValues(sample.batch)
    if input_.kind is not Kind.TEXT:
        return IDENTIFIER if is_running_number(value_counts(values.numbers(input_), None), sample.population) else None
    codes, distinct = values.coded(input_)
    rows = np.bincount(codes, minlength=len(distinct))[[value is not None for value in distinct]].astype(np.float64)
    return _why_not_categories(distinct, rows, sample.population * rows.sum() / sample.batch.height)


def _why_not_categories(values: Sequence[object], rows: Floats, population: float) -> str | None:
    """`rows` says how often each of the values that are not None occurs in a sample of `population` rows."""
    total = rows.sum()
    if len(rows) >= MOSTLY * total and (total > FEW_ROWS or _are_numbered(values, rows)):
        return IDENTIFIER
    # Chao's estimate of the values not yet seen. Free text with one common answer is caught here.
    once, twice = np.count_nonzero(rows == 1), np.count_nonzero(rows == 2)
    unseen = min(once**2 / (2 * twice + 1), once * (population / max(total, 1) - 1))
    return "too many distinct values" if len(rows) + unseen > MOST_CATEGORIES / 2 else None


def is_running_number(counts: ValueCounts, population: float) -> bool:
    """Say whether these are whole numbers that fill much of their range, and repeat far less than chance would."""
    values, total = counts.values, counts.rows.sum()
    if len(values) < 3 or values[-1] - values[0] >= SPARSEST * population or np.any(values != np.floor(values)):
        return False
    span = values[-1] - values[0] + 1
    if total <= FEW_ROWS:
        counts_from_one = values[0] in (0, 1) and span == total
        return bool(len(values) == total and (counts_from_one or np.prod(1 - np.arange(total) / span) < UNLIKELY))
    repeats_by_chance = total - span * -np.expm1(-total / span)
    return bool(len(values) >= MOSTLY * total and total - len(values) <= FEW_REPEATS * repeats_by_chance)


def _are_numbered(values: Sequence[object], rows: Floats) -> bool:
    """Say whether the texts are running numbers within one wording, as D1 to D14 are."""
    parts = [NUMBERED.fullmatch(str(value)) for value in values if value is not None]
    if not all(parts) or len({(part[1], part[3]) for part in parts if part}) != 1:
        return False
    return is_running_number(value_counts(np.array([float(part[2]) for part in parts if part]), rows), rows.sum())
