"""Finding whose row it is, where a customer or a patient has several rows.

An entity is unlike a shop or a product: new rows will bring new ones, so nothing can be learned from its key.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import MIXER, Codes
from tablebayes.io.batch import Batch
from tablebayes.io.distinct import number_hashes
from tablebayes.io.labelled import Labelled
from tablebayes.training.sample import Sample, has_key, row_hashes

FEW_KEYS = 20
PROBE = 256  # rows that rule most columns out
COMPARED_ROWS, COMPARED_COLUMNS = 1_000, 24
# The rows to a key, as an average row finds them, up to which each sign of an entity is believed.
LEAST_ROWS, BY_FEW, BY_COLUMNS, BY_BOTH, BY_NAME = 1.2, 12, 40, 100, 2_000
FIXED = 0.9  # of the agreement beyond chance that a column could have among the rows of a key
MOST_FIXED, SOME_FIXED = 0.6, 0.3  # of the other columns, which then describe the entity and not the row
SOME_COLUMNS = 2  # one fixed column may only be a coarser form of the key
LINKED = 0.2  # of that agreement, for a column to be part of a key that several make up
ABOUT_TWO = 1.9  # rows to a key, which the weaker signs need: a few rows that are much alike are common and harmless
FINEST = 3  # columns around which such a key is looked for
NAME = re.compile(
    r"(?i)(?:customer|cust|client|user|patient|account|member|person|subject|participant|respondent|employee|student"
    r"|borrower|applicant|subscriber|visitor|household|guest|passenger|donor|buyer|shopper|tenant|policy_?holder)"
    r"[ _.-]?(?:(?:uu)?id|key|no|nr|num|number|ref|name|hash)?|e-?mail(?:[ _]?address)?|id"
)
ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")


class Repeats:
    """Some rows whose key has come up before, each with another row of that key."""

    def __init__(self, codes: Codes, share: float) -> None:
        sizes, firsts = np.bincount(codes), np.empty(codes.max() + 1, np.intp)
        self.keys, self.rows_a_key = len(sizes), 1 + (sizes @ (sizes - 1.0)) / len(codes) / share
        firsts[codes] = np.arange(len(codes))
        rows = np.flatnonzero(firsts[codes] != np.arange(len(codes)))
        self.rows = rows[:: 1 + len(rows) // COMPARED_ROWS]
        self.others = firsts[codes[self.rows]]

    def agree_in(self, column: NDArray[Any], least: float = FIXED) -> bool:
        """Say whether the rows of a key have this share of the agreement that chance leaves room for."""
        if len(self.rows) < FEW_KEYS:
            return False
        if (agreement := np.count_nonzero(column[self.rows] == column[self.others]) / len(self.rows)) < least:
            return False
        by_chance = np.sum((np.unique(column[self.rows], return_counts=True)[1] / len(self.rows)) ** 2)
        return bool(agreement - by_chance > least * (1 - by_chance) > 0)

    def have_one_class(self, sample: Sample) -> bool:
        return self.keys > BY_FEW * sample.classes and self.agree_in(sample.labels)


def possible_keys(data: Labelled) -> list[str]:
    """List the columns of text or whole numbers, excluded ones too."""
    dtypes = {name: data.source.dtype(name) for name in data.inputs}
    return [name for name, dtype in dtypes.items() if dtype.is_integer() or dtype in (pl.String, pl.Categorical)]


def find_entity(sample: Sample, keys: Sequence[str], columns: Sequence[str]) -> str | None:
    """Return the one of `keys` that names an entity. `columns` are those that the model learns from."""
    found: dict[str, tuple[bool, int]] = {}
    for key in keys:
        cells, others = sample.batch.raw(key), [c for c in _some(columns) if c != key]
        if cells.dtype.is_float() or not others or _probed(sample.batch, key) < FEW_KEYS:
            continue
        repeats, is_named = Repeats(key_codes(sample.batch, [key]), sample.share), is_named_like_one(cells)
        if not LEAST_ROWS <= repeats.rows_a_key <= (BY_NAME if is_named else BY_BOTH):
            continue
        fixed = sum(repeats.agree_in(sample.batch.hashes(column)) for column in others)
        has_one_class = repeats.have_one_class(sample)
        signs = {
            BY_NAME: is_named,
            BY_BOTH: has_one_class and fixed >= max(SOME_COLUMNS, SOME_FIXED * len(others)),
            BY_COLUMNS: fixed >= max(3, MOST_FIXED * len(others)),
            BY_FEW: has_one_class or (fixed >= SOME_COLUMNS and repeats.rows_a_key >= ABOUT_TWO),
        }
        is_copied_number = cells.dtype.is_integer() and fixed == len(others) and not is_named
        if not is_copied_number and any(sign and repeats.rows_a_key <= most for most, sign in signs.items()):
            found[key] = is_named, repeats.keys
    # A customer's postcode or income repeats with the customer, but tells fewer apart.
    return max(found, key=found.__getitem__, default=None)


def find_unnamed_entity(sample: Sample, columns: Sequence[str]) -> tuple[str, ...]:
    """Return columns that together tell entities apart, as they must once the key itself has been dropped."""
    if not sample.is_whole or len(columns) > 2 * COMPARED_COLUMNS:
        return ()

    def is_likely(repeats: Repeats, most_rows: float) -> bool:
        return bool(repeats.keys * ABOUT_TWO <= sample.batch.height and repeats.rows_a_key <= most_rows)

    batch = sample.batch
    repeats = [Repeats(number_hashes(batch.hashes(c))[0], 1) for c in columns if _probed(batch, c) >= FEW_KEYS]
    repeats = [own for own in repeats if is_likely(own, BY_BOTH)]
    for own in sorted(repeats, key=lambda own: -own.keys)[:FINEST]:
        linked = tuple(column for column in columns if own.agree_in(batch.hashes(column), LINKED))
        if 1 < len(linked) < len(columns):
            together = Repeats(key_codes(batch, linked), 1)
            if is_likely(together, BY_COLUMNS) and together.have_one_class(sample):
                return linked
    return ()


def is_named_like_one(key: pl.Series) -> bool:
    addresses = (key.drop_nulls() if key.null_count() else key).head(FEW_KEYS)
    return bool(NAME.fullmatch(key.name.strip())) or all(ADDRESS.fullmatch(str(value)) for value in addresses)


def key_codes(batch: Batch, columns: Sequence[str]) -> Codes:
    """Number the rows by their key. A row without one stands alone."""
    alone = np.arange(batch.height, dtype=np.uint64) * MIXER
    return number_hashes(np.where(has_key(batch, columns), row_hashes(batch, columns), alone))[0]


def _probed(batch: Batch, column: str) -> int:
    """Count the distinct values among some of the rows."""
    return len(set(batch.hashes(column)[:: 1 + batch.height // PROBE].tolist()))


def _some(columns: Sequence[str]) -> Sequence[str]:
    return columns[:: 1 + len(columns) // COMPARED_COLUMNS]
