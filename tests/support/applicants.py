"""Made-up credit applicants, whose risk zigzags with income and depends on two columns together."""

import numpy as np
import polars as pl


def applicants(rows=3_000, seed=0, shift=0.0):
    """`shift` makes every number riskier by so many standard deviations."""
    random = np.random.default_rng(seed)
    income, debt = random.normal(-shift, size=rows), random.normal(shift, size=rows)
    region, owner = random.choice(["N", "NE", "S", "W"], rows), random.choice(["rent", "own"], rows)
    is_coded = random.random(rows) < 0.06
    risk = np.where(is_coded, -1.5, 0.6 * np.sin(4 * income) - income) + 0.8 * debt + 0.5 * (region == "S") - 2.4
    risk += 1.6 * ((owner == "rent") ^ (region < "S")) + 0.8 * income * (owner == "own")
    return pl.DataFrame(
        {
            "income": np.where(is_coded, -999, np.round(50 + 10 * income, 1)),
            "debt": pl.Series(np.round(debt, 2)).scatter(np.flatnonzero(random.random(rows) < 0.05), None),
            "region": region,
            "home": owner,
            "y": np.where(random.random(rows) < 1 / (1 + np.exp(-risk)), "bad", "good"),
        }
    )
