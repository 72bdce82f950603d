"""The values of a model's inputs in a batch of rows."""

import operator
from collections.abc import Container, Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from tablebayes.base.arrays import Floats
from tablebayes.base.kinds import Value
from tablebayes.io.batch import Batch, Coded
from tablebayes.io.distinct import distinct
from tablebayes.model.formula import Arithmetic
from tablebayes.model.inputs import Column, Input

NUMPY: Arithmetic[Any] = Arithmetic(
    "the library",
    number=float,
    operations={
        "add": operator.add,
        "subtract": operator.sub,
        "multiply": operator.mul,
        "divide": operator.truediv,
        "floor": np.floor,
        "missing_if": lambda values, number: np.where(values == number, np.nan, values),
    },
)


class InputValues:
    """A column that several inputs read is converted only once."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self._numbers: dict[str, Floats] = {}
        self._coded: dict[str, Coded] = {}

    def numbers(self, input_: Input) -> Floats:
        """Return an ordered input on the scale of its cuts, with NaN for missing."""
        with np.errstate(over="ignore", invalid="ignore"):  # infinity less infinity is missing
            return np.asarray(input_.compute(NUMPY, self._column))

    def number_blocks(self, inputs: Iterable[Input]) -> Iterator[tuple[Floats, dict[str, int]]]:
        """Yield `numbers` for many inputs, as blocks of rows × inputs, each with its inputs' positions by name."""
        as_they_are = {}  # a NumPy table holds these side by side, and is read in place
        for input_ in inputs:
            if input_.is_number_as_read:
                as_they_are[input_.name] = input_.kind
            else:
                yield self.numbers(input_)[:, None], {input_.name: 0}
        yield from self.batch.number_blocks(as_they_are)

    def coded(self, input_: Input, known: Container[Value] = ()) -> Coded:
        """Return an input as categories. A text among `known` is never taken for a spelling of missing."""
        if input_.name not in self._coded:
            if input_.transform:
                codes, values = distinct(pl.Series(self.numbers(input_), nan_to_null=True))
                self._coded[input_.name] = Coded(codes, values.to_list())
            else:
                self._coded[input_.name] = self.batch.coded(input_.name, input_.kind, known)
        return self._coded[input_.name]

    def _column(self, column: Column) -> Floats:
        if column.name not in self._numbers:
            self._numbers[column.name] = self.batch.numbers(column.name, column.kind)
        return self._numbers[column.name]
