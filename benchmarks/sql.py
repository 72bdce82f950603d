"""Scoring inside DuckDB and PostgreSQL, as one SELECT and through lookup tables.

    python benchmarks/sql.py [--rows 1000000] [--classes 2] [--engines duckdb postgres]

The table has 15 columns of numbers and 5 of text. The time is that of CREATE TABLE ... AS the query, at best of three.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.databases import Database, database

import tablebayes as tb
from tablebayes.export.sql import to_sql, to_sql_tables

NUMBERS, TEXTS, CATEGORIES = 15, 5, 12
TRAINING_ROWS, CHECKED_ROWS = 50_000, 1_000
REPEATS = 3


def table(rows: int, classes: int) -> tuple[pl.DataFrame, np.ndarray]:
    """Every column says a little about the class, and the first two say more together."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=rows)
    hidden = rng.normal(size=(rows, NUMBERS + TEXTS)) + 0.3 * rng.normal(size=(classes, NUMBERS + TEXTS))[labels]
    hidden[:, 1] += np.where(labels % 2, 1, -1) * hidden[:, 0]
    numbers = {f"x{at}": hidden[:, at] for at in range(NUMBERS)}
    codes = (hidden[:, NUMBERS:] * 3).astype(int) % CATEGORIES
    texts = {f"t{at}": "kind " + pl.Series(codes[:, at]).cast(pl.String) for at in range(TEXTS)}
    return pl.DataFrame({"id": np.arange(rows), **numbers, **texts}), labels


def timed(engine: Database, query: str) -> float:
    engine.run("DROP TABLE IF EXISTS scored")
    start = time.perf_counter()
    engine.run(f"CREATE TABLE scored AS {query}")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--classes", type=int, default=2)
    parser.add_argument(
        "--engines", nargs="+", default=["duckdb", "postgres"], choices=["duckdb", "postgres", "sqlite"]
    )
    options = parser.parse_args()
    rows, labels = table(options.rows, options.classes)
    model = tb.fit(rows[:TRAINING_ROWS], labels[:TRAINING_ROWS], exclude="id")
    expected = model.predict_proba(rows[:CHECKED_ROWS])
    features = model.state.scored
    print(f"{rows.height:,} rows, {len(features)} features, {sum(f.is_pair for f in features)} of them pairs\n")
    print("| Engine | Form | Seconds | Rows a second | ÷ one SELECT's time | Largest difference |")
    print("|---" * 6 + "|")
    for dialect in options.engines:
        with database(dialect) as engine:
            engine.load(rows, "data")
            engine.run(to_sql_tables(model.state, "model", dialect))
            times = []
            for form, lookup in (("one SELECT", None), ("lookup tables", "model")):
                query = to_sql(model.state, "data", dialect, keep="id", lookup=lookup)
                times.append(seconds := min(timed(engine, query) for _ in range(REPEATS)))
                _, first = engine.fetch(f"SELECT * FROM scored WHERE id < {CHECKED_ROWS} ORDER BY id")
                difference = np.abs(np.array([row[2:] for row in first]) - expected).max()
                figures = f"{seconds:.2f} | {rows.height / seconds:,.0f} | {seconds / times[0]:.1f} | {difference:.0e}"
                print(f"| {dialect} | {form} | {figures} |")


if __name__ == "__main__":
    main()
