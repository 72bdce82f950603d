"""A classic model's answer for one row as a textbook writes it: G = P × P × …, in fractions where they are exact."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl
from rich.console import RenderableType
from rich.table import Table

from tablebayes.base.arrays import Floats
from tablebayes.model.classes import class_name
from tablebayes.model.feature import Feature
from tablebayes.model.state import ModelState
from tablebayes.terminal.style import plain

LARGEST_DENOMINATOR = 9_999  # of a factor; past it, a decimal is easier to read
LARGEST_IN_G = 999_999  # and of the product
MOST_FACTORS = 24  # any more are multiplied into one
MOST_TIMES = 100  # a higher power is not worked out as a fraction


class Factor(NamedTuple):
    name: str
    chances: Floats  # P, by class
    totals: Floats | None  # by class: the denominator of P, where it was counted
    times: float = 1.0  # that a text holds the term


def product_view(model: ModelState, explained: pl.DataFrame, shown: Sequence[int]) -> RenderableType:
    """`explained` is one row's part of the table that `explain` gives, and `shown` has positions of classes."""
    factors = list(_factors(model, explained))
    listed, rest = factors[:MOST_FACTORS], factors[MOST_FACTORS:]
    lines = Table.grid(padding=(0, 1))
    lines.add_column(overflow="fold")
    lines.add_column(overflow="fold")
    names = [_raised(factor.name, factor.times) for factor in listed] + [f"{len(rest):,} more"] * bool(rest)
    lines.add_row(plain("G(class) ="), plain(" × ".join(names)))
    for c in shown:
        written = [_written(factor, c) for factor in listed]
        texts, exact = [text for text, _ in written], [value for _, value in written if value is not None]
        texts += [_power_of_e(_ln(rest, c))] * bool(rest)
        g = math.prod(exact, start=Fraction(1))
        as_fraction = [str(g)] * (len(exact) == len(factors) and 1 < g.denominator <= LARGEST_IN_G)
        steps = dict.fromkeys([" × ".join(texts), *as_fraction, _power_of_e(_ln(factors, c))])
        lines.add_row(plain(f"G({class_name(model.classes[c])}) ="), plain(" = ".join(steps)))
    return lines


def _factors(model: ModelState, explained: pl.DataFrame) -> Iterator[Factor]:
    """Yield P(class), and then the row's groups in the order of the features. A value in no group is left out."""
    classes = len(model.classes)
    is_counted = model.priors is None or (isinstance(model.priors, str) and model.priors == "smoothed")
    yield Factor("P(class)", model.class_probability, np.full(classes, model.class_sizes.sum()) if is_counted else None)
    lines = explained.gather_every(classes).drop_nulls("probability").select("feature", "value", "group")
    held = lines.rows_by_key("feature")
    for feature in model.scored:
        totals, slots = _totals(model, feature), {label: slot for slot, label in enumerate(feature.labels)}
        for value, group in held.get(feature.name, ()):
            name, times = (group, float(value.removesuffix(" ×"))) if feature.terms else (feature.name, 1.0)
            yield Factor(f"P({name} | class)", feature.probability[slots[group]], totals, times)


def _totals(model: ModelState, feature: Feature) -> Floats | None:
    if feature.smoothing is None or feature.counts is None:
        return None
    return np.asarray(feature.smoothing.smoothed(feature.groups, feature.counts / model.row_weights).sum(axis=0))


def _written(factor: Factor, class_: int) -> tuple[str, Fraction | None]:
    """Return a factor's text, and its value if that is exact. A counted fraction is left unreduced, as 2/6."""
    chance = float(factor.chances[class_])
    total = 0.0 if factor.totals is None else float(factor.totals[class_])
    near, text = Fraction(chance).limit_denominator(LARGEST_DENOMINATOR), f"{chance:.4g}"
    if not math.isclose(near, chance, rel_tol=1e-12) or factor.times not in range(MOST_TIMES):
        return _raised(text, factor.times), None
    if 0 < total <= LARGEST_DENOMINATOR and total % near.denominator == 0:
        text = f"{near * int(total)}/{total:.0f}"
    elif Fraction(text) != near:
        text = str(near)
    return _raised(f"({text})" if factor.times != 1 else text, factor.times), near ** int(factor.times)


def _raised(text: str, times: float) -> str:
    return text if times == 1 else f"{text}^{times:g}"


def _ln(factors: Sequence[Factor], class_: int) -> float:
    return sum(f.times * math.log(f.chances[class_]) if f.chances[class_] else -math.inf for f in factors)


def _power_of_e(exponent: float) -> str:
    """Write exp(exponent), though it be too small for a float."""
    number = Decimal(exponent).exp()
    return f"{float(number):.4g}" if float(number) or not number else f"{number:.3e}"
