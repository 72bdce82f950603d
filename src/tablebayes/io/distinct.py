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
    while (
        found := _number_hashes(hashes, np.empty(size, np.uint64), np.full(size, -1, np.int32), codes, first_rows)
    ) < 0:
        size <<= 3
    return codes, first_rows[:found]


@kernel("int64(const uint64[::1], uint64[::1], int32[::1], int32[::1], int32[::1])")
def _number_hashes(hashes: Hashes, keys: Hashes, table: Codes, codes: Codes, first_rows: Codes) -> int:
    """Open addressing. Returns how many values there are, or -1 if the table is too small."""
    mask = np.uint64(len(table) - 1)
    found = 0
    for row in range(len(hashes)):
        key = hashes[row]
        slot = (key >> np.uint64(32)) & mask  # unsigned, which spares Numba a sign check
        while table[slot] >= 0 and keys[slot] != key:
            slot = (slot + np.uint64(1)) & mask
        if table[slot] < 0:
            if 4 * found >= len(table):
                return -1
            keys[slot], table[slot], first_rows[found] = key, found, row
            found += 1
        codes[row] = table[slot]
    return found
