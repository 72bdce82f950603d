"""Arithmetic on a row's columns, kept as data so that every scorer and export can translate it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Formula:
    """An operation on doubles. If an operand is missing, so is the result."""

    operation: str
    operands: tuple["Formula | float", ...]

    @staticmethod
    def column(position: int) -> "Formula":
        """The value of one of an input's columns, on the scale of its cuts."""
        return Formula("column", (position,))

    def __add__(self, other: "Formula | float") -> "Formula":
        return Formula("add", (self, other))

    def __sub__(self, other: "Formula | float") -> "Formula":
        return Formula("subtract", (self, other))

    def __mul__(self, other: "Formula | float") -> "Formula":
        return Formula("multiply", (self, other))

    def __truediv__(self, other: "Formula | float") -> "Formula":
        return Formula("divide", (self, other))

    def __floordiv__(self, other: float) -> "Formula":
        return Formula("floor", (self / other,))

    def __mod__(self, other: float) -> "Formula":
        """Spelt out, as engines disagree on the remainder of a negative number."""
        return self - self // other * other

    def missing_if(self, number: float) -> "Formula":
        return Formula("missing_if", (self, number))


@dataclass(frozen=True)
class Arithmetic(Generic[T]):
    """How one target writes numbers and operations."""

    target: str
    number: Callable[[float], T]
    operations: Mapping[str, Callable[..., T]]

    def translate(self, formula: Formula, columns: list[T]) -> T:
        """Raises NotImplementedError if the target lacks an operation. A part that recurs is translated once."""
        done: dict[Formula, T] = {}

        def visit(node: Formula | float) -> T:
            if not isinstance(node, Formula):
                return self.number(float(node))
            if isinstance(position := node.operands[0], int) and node.operation == "column":
                return columns[position]
            if node.operation not in self.operations:
                raise NotImplementedError(node.operation)
            if node not in done:
                done[node] = self.operations[node.operation](*map(visit, node.operands))
            return done[node]

        return visit(formula)
