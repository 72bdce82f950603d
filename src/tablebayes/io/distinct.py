"""Numbering the distinct values of a column, several times faster than a cast to categories."""

import numpy as np
import polars as pl

from tablebayes.base.arrays import Codes, Hashes
from tablebayes.base.kernels import kernel
from tablebayes.io.pool import taken

FEW_ROWS = 100  # Python has numbered so many texts before Polars has hashed one


def distinct(series: pl.Series) -> tuple[Codes, pl.Series]:
    """Return each row's code, and the values that the codes stand for, in order of first appearance.

    Values are told apart by a 64-bit hash. Even among a million distinct values, the chance that any
    two share one is 1 in 30 million.
    """
    if len(series) <= FEW_ROWS and series.dtype == pl.String:
        found: dict[str | None, int] = {}
        codes = np.array([found.setdefault(text, len(found)) for text in series.to_list()], np.int32)
        return codes, series if len(found) == len(codes) else pl.Series(series.name, list(found), pl.String)
    codes, first_rows = number_hashes(hashes_of(series))
    return codes, taken(series, first_rows)


def hashes_of(series: pl.Series) -> Hashes:
    return np.ascontiguousarray(series.hash().to_numpy())


def number_hashes(hashes: Hashes) -> tuple[Codes, Codes]:
    """Return each row's code, and the first row that has each code."""
    codes, first_rows = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    # A small table stays in the processor's cache, so start with one.
    size = 1 << 13
    while (found := _number_hashes(hashes, np.full(size, -1, np.int32), codes, first_rows)) < 0:
        size <<= 3
    return codes, first_rows[:found]


@kernel("int64(const uint64[::1], int32[::1], int32[::1], int32[::1])")
def _number_hashes(hashes: Hashes, table: Codes, codes: Codes, first_rows: Codes) -> int:
    """Open addressing. Returns how many values there are, or -1 if the table is too small."""
    mask = len(table) - 1
    found = 0
    for row in range(len(hashes)):
        slot = np.int64(hashes[row] >> np.uint64(32)) & mask
        while table[slot] >= 0 and hashes[first_rows[table[slot]]] != hashes[row]:
            slot = (slot + 1) & mask
        if table[slot] < 0:
            if 4 * found > mask:
                return -1
            table[slot] = found
            first_rows[found] = row
            found += 1
        codes[row] = table[slot]
    return found
