"""All that is used of what Polars marks as unstable, so that a change there is mended here."""

from collections.abc import Iterator
from typing import Any

import polars as pl

WIDE_INTEGER = pl.Int128()  # holds keys of 20 digits, and both signed and unsigned 64-bit integers


def streamed(plan: pl.LazyFrame, rows: int) -> Iterator[pl.DataFrame]:
    """Run a plan, and yield its result about so many rows at a time."""
    yield from plan.collect_batches(chunk_size=rows, engine="streaming")


def scan_arrow_stream(stream: Any) -> pl.LazyFrame:
    """Return a plan that reads an Arrow stream. Polars before 1.43 can only take it into memory whole."""
    return pl.scan_arrow_c_stream(stream) if hasattr(pl, "scan_arrow_c_stream") else pl.DataFrame(stream).lazy()
