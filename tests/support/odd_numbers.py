"""Made-up lab results whose numbers come with words, bounds and times."""

import numpy as np
import polars as pl

TO_SCORE = pl.DataFrame(
    [
        ("12.5", "2.2", "07:30"),
        ("trace", "<0.4", "9:05"),
        (" Refused ", ">4", "19:05:30"),
        ("Отказ", "< 0.4", "23:59"),
        ("TRACE", ">=4", "00:00"),
        (None, "≤0.4", None),
        ("NA", "4+", "NA"),
        ("ask Jo", "<LOD", "12:00"),
        ("-3", "<NA>", "13:00"),
        ("99", "<0", "04:10"),
        ("1e1", "0.4", "20:00"),
    ],
    schema=["dose", "level", "at"],
    orient="row",
)


def lab_results(height=1_500):
    rng = np.random.default_rng(0)
    dose, level, minute = rng.uniform(0, 90, height), rng.uniform(0, 4.4, height), rng.integers(0, 1_440, height)
    words = {"trace": 4, "refused": -4, "Отказ": -2, "": 0}
    word = rng.choice([*words, "number"], height, p=[0.06] * 4 + [0.76])
    odds = np.array([words.get(own, x / 45 - 1) for own, x in zip(word, dose, strict=True)])
    odds += 2 * (level > 4) - 2 * (level < 0.4) + np.where(minute > 720, 0.7, -0.7)
    return pl.DataFrame(
        {
            "dose": [f"{x:.1f}" if own == "number" else str(own) or None for own, x in zip(word, dose, strict=True)],
            "level": ["<0.4" if x < 0.4 else ">4" if x > 4 else f"{x:.1f}" for x in level],
            "at": [f"{own // 60:02}:{own % 60:02}" for own in minute],
            "y": np.where(odds + rng.logistic(size=height) > 0, "ill", "well"),
        }
    )
