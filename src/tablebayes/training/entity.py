"""Finding the column that says whose row it is, where a customer or a patient has several rows.

Such a column is unlike one of shops or products: new rows will bring new values, so it cannot be learned from.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Codes, Positions
from tablebayes.io.distinct import distinct
from tablebayes.io.labelled import Labelled
from tablebayes.training.sample import Sample

FEW_KEYS = 20
PROBE = 256  # rows that rule most columns out
# Rows to a key, as an average row finds them. With more, a value is a category, unless its name says otherwise.
LEAST_ROWS, MOST_ROWS, MOST_ROWS_IF_NAMED = 1.2, 100, 2_000
FEW_ROWS = 12  # to a key, up to which an even number of them is a sign
FIXED = 0.9  # of the agreement beyond chance that a column could have within a key
FIXED_COLUMNS, FIXED_SHARE = 2, 1 / 3  # so many of the other columns must describe the entity, not the row
BEYOND_CHANCE = 4.0  # standard deviations
NAME = re.compile(
    r"(?i)(?:customer|cust|client|user|patient|account|member|person|subject|participant|respondent|employee|student"
    r"|borrower|applicant|subscriber|visitor|household)[ _.-]?(?:id|key|no|number)?|e-?mail(?:[ _]?address)?|id"
)
ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")


def possible_keys(data: Labelled) -> list[str]:
    """List the columns of text or whole numbers, excluded ones too."""
    dtypes = {name: data.source.dtype(name) for name in data.inputs}
    return [name for name, dtype in dtypes.items() if dtype.is_integer() or dtype in (pl.String, pl.Categorical)]


def find_entity(sample: Sample, keys: Sequence[str], columns: Sequence[str]) -> str | None:
    """Return the one of `keys` that names an entity. `columns` are those that the model learns from."""
    found: dict[str, int] = {}
    hashed = cache(lambda column: sample.batch.raw(column).hash().to_numpy())
    for key in keys:
        probe = sample.batch.raw(key).gather_every(max(1, sample.batch.height // PROBE))
        if probe.dtype.is_float() or len(distinct(probe)[1]) < FEW_KEYS:
            continue
        codes = key_codes(sample.batch.raw(key))
        if _is_entity(sample, key, codes, [column for column in columns if column != key], hashed):
            found[key] = codes.max()
    # A customer's postcode or income repeats with the customer, but tells fewer apart.
    return max(found, key=lambda key: (bool(NAME.fullmatch(key.strip())), found[key]), default=None)


def key_codes(key: pl.Series) -> Codes:
    """Number the rows by their key. A row without one stands alone."""
    codes, _ = distinct(key)
    if key.null_count():
        blank = np.flatnonzero(key.is_null().to_numpy())
        codes[blank[1:]] = codes.max() + 1 + np.arange(len(blank) - 1)
    return codes


def is_too_even(sizes: Positions) -> bool:
    """Say whether groups of rows are more alike in size than values drawn at random could make them."""
    mean = rate = float(sizes.mean())
    for _ in range(30):  # the rate of a Poisson count that has this mean once its zeros are left out
        rate = mean * -np.expm1(-rate)
    return bool(
        mean <= FEW_ROWS and sizes.var() < mean * (1 + rate - mean) * (1 - BEYOND_CHANCE / np.sqrt(len(sizes) / 2))
    )


def _is_entity(
    sample: Sample, key: str, codes: Codes, others: Sequence[str], hashed: Callable[[str], NDArray[np.uint64]]
) -> bool:
    sizes = np.bincount(codes)
    rows = 1 + (sizes @ (sizes - 1.0)) / len(codes) / sample.share
    is_named = NAME.fullmatch(key.strip()) or all(
        ADDRESS.fullmatch(str(value)) for value in sample.batch.raw(key).drop_nulls().head(FEW_KEYS)
    )
    if not others or not LEAST_ROWS <= rows <= (MOST_ROWS_IF_NAMED if is_named else MOST_ROWS):
        return False
    if is_named:
        return True
    firsts = np.empty(len(sizes), np.intp)
    firsts[codes] = np.arange(len(codes))
    repeats = np.flatnonzero(firsts[codes] != np.arange(len(codes)))
    repeats = repeats[:: max(1, len(repeats) // (4 * PROBE))]
    if len(repeats) < FEW_KEYS:
        return False

    def is_fixed(column: NDArray[Any]) -> bool:
        own, same_key = column[repeats], column[firsts[codes[repeats]]]
        if (agreement := np.mean(own == same_key)) < FIXED:
            return False
        by_chance = np.sum((np.unique(own, return_counts=True)[1] / len(own)) ** 2)
        return bool(agreement - by_chance > FIXED * (1 - by_chance) > 0)

    if sample.is_whole and is_fixed(sample.labels) and len(sizes) > FEW_ROWS * sample.classes and is_too_even(sizes):
        return True
    some = others[:: max(1, len(others) // FEW_KEYS)]
    return sum(is_fixed(hashed(column)) for column in some) >= max(FIXED_COLUMNS, FIXED_SHARE * len(some))
