"""The predicted class by a threshold or by costs, in SQL. It translates the rules in scoring/decide.py."""

from collections.abc import Sequence

from tablebayes.base.errors import TableBayesError
from tablebayes.export.sql.dialect import Dialect
from tablebayes.export.sql.text import Lines, around, block
from tablebayes.model.conventions import TIE
from tablebayes.scoring.decide import ByCost, ByThreshold, Decision

MOST_CLASSES = 30  # the text for costs grows with the cube of the classes


def decided(decide: Decision, winner: str, probabilities: Sequence[str], dialect: Dialect) -> Lines:
    """Return the predicted class's number from 1, given that of the most probable one and each probability."""
    if not isinstance(decide, ByThreshold | ByCost) or len(probabilities) == 1:
        return [winner]
    if len(probabilities) > MOST_CLASSES:
        raise TableBayesError(
            f"SQL takes a threshold or costs for up to {MOST_CLASSES} classes; apply them to the probabilities instead"
        )
    if isinstance(decide, ByThreshold):
        others = dict(enumerate(probabilities, 1))
        own, number = others.pop(decide.position + 1), decide.position + 1
        test = f"WHEN {own} >= {dialect.bound(decide.least)} THEN {number}"
        return block("CASE", [test, *_first_largest(others, f"* {dialect.double(1 - TIE)}", dialect)], "END")
    gains = {}
    for number, costs in enumerate(decide.costs.T.tolist(), 1):
        terms = [f"{own} * {dialect.double(-cost)}" for own, cost in zip(probabilities, costs, strict=True) if cost]
        gains[number] = f"({' + '.join(terms) or 0})"
    return block("CASE", _first_largest(gains, f"- {TIE}", dialect), "END")


def _first_largest(values: dict[int, str], less_a_tie: str, dialect: Dialect) -> Lines:
    """Return the clauses of a CASE that gives the first number whose value no later one beats."""
    *numbers, last = values
    cases = []
    for number in numbers:
        best = dialect.greatest([value for later, value in values.items() if later > number])
        cases += around(f"WHEN {values[number]} >= ", best, f" {less_a_tie} THEN {number}")
    return [*cases, f"ELSE {last}"]
