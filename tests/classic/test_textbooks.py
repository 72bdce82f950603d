"""Worked examples from textbooks. Each expected figure is the product of the counted fractions."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support.tables import classic

import tablebayes as tb


def csv(**columns):
    rows = zip(*(cells.split() for cells in columns.values()), strict=True)
    return "\n".join(",".join(row).replace("_", " ") for row in [columns, *rows])


# Li Hang, Statistical Learning Methods, examples 4.1 and 4.2.
LEVELS = csv(
    X1="1 1 1 1 1 2 2 2 2 2 3 3 3 3 3",
    X2="S M M S S S M M L L L M M L L",
    y="-1 -1 1 1 -1 -1 -1 1 1 1 1 1 1 1 -1",
)
# Quinlan's days for tennis.
TENNIS = csv(
    day=" ".join(f"D{day}" for day in range(1, 15)),
    outlook="sunny sunny overcast rain rain rain overcast sunny sunny rain sunny overcast overcast rain",
    temperature="hot hot hot mild cool cool cool mild cool mild mild mild hot mild",
    humidity="high high high high normal normal normal high normal normal normal high normal high",
    wind="weak strong weak weak weak strong strong weak weak weak strong strong weak strong",
    y="no no yes yes yes no yes no yes yes yes yes yes no",
)
# The same table as Han and Kamber word it, with ranges and truths for categories.
COMPUTERS = csv(
    age="<=30 <=30 31..40 >40 >40 >40 31..40 <=30 <=30 >40 <=30 31..40 31..40 >40",
    income="high high high medium low low low medium low medium medium medium high medium",
    student="no no no no yes yes yes no yes yes yes no yes no",
    credit="fair excellent fair fair fair excellent excellent fair fair fair excellent excellent fair excellent",
    y="no no yes yes yes no yes no yes yes yes yes yes no",
)
# Manning, Raghavan and Schütze's four documents.
DOCUMENTS = csv(
    text="Chinese_Beijing_Chinese Chinese_Chinese_Shanghai Chinese_Macao Tokyo_Japan_Chinese", y="yes yes yes no"
)


@pytest.mark.parametrize(
    ("data", "options", "row", "products", "g"),
    [
        (
            LEVELS,
            "--smoothing 0",
            csv(X1="2", X2="S"),
            ["G(-1) = 6/15 × 2/6 × 3/6 = 1/15 = 0.06667", "G(1) = 9/15 × 3/9 × 1/9 = 1/45 = 0.02222"],
            [1 / 15, 1 / 45],
        ),
        (
            LEVELS,
            "--priors smoothed",
            csv(X1="2", X2="S"),
            ["G(-1) = 7/17 × 3/9 × 4/9 = 28/459 = 0.061", "G(1) = 10/17 × 4/12 × 2/12 = 5/153 = 0.03268"],
            [28 / 459, 5 / 153],
        ),
        (
            TENNIS,
            "--smoothing 0",
            csv(outlook="sunny", temperature="cool", humidity="high", wind="strong"),
            [
                "G(no) = 5/14 × 3/5 × 1/5 × 4/5 × 3/5 = 18/875 = 0.02057",
                "G(yes) = 9/14 × 2/9 × 3/9 × 3/9 × 3/9 = 1/189",
            ],
            [18 / 875, 1 / 189],
        ),
        (
            TENNIS,
            "--smoothing 0 --priors 0.3,0.7",
            csv(outlook="overcast", temperature="freezing", humidity="high", wind="strong"),
            ["G(class) = P(class) × P(outlook | class) × P(humidity | class)", "G(no) = 0.3 × 0/5 × 4/5 × 3/5 = 0 "],
            [0, 0.7 * 4 / 81],
        ),
        (
            COMPUTERS,
            "--smoothing 0",
            csv(age="<=30", income="medium", student="yes", credit="fair"),
            ["G(no) = 5/14 × 3/5 × 2/5 × 1/5 × 2/5 = 6/875", "G(yes) = 9/14 × 2/9 × 4/9 × 6/9 × 6/9 = 16/567"],
            [6 / 875, 16 / 567],
        ),
        (
            DOCUMENTS,
            "--text text",
            csv(text="Chinese_Chinese_Chinese_Tokyo_Japan"),
            ["G(yes) = 3/4 × (6/14)^3 × 1/14 × 1/14 = 81/268912 = 0.0003012", "G(no) = 1/4 × (2/9)^3 × 2/9 × 2/9"],
            [(2 / 9) ** 5 / 4, 81 / 268912],
        ),
    ],
    ids=["levels", "levels, smoothed", "tennis", "a zero and an unseen value", "computers", "documents"],
)
@pytest.mark.filterwarnings("ignore:.*unseen")
def test_a_textbook_s_answer(cli, data, options, row, products, g):
    Path("data.csv").write_text(data)
    Path("row.csv").write_text(row)
    assert cli("fit", "data.csv", "-t", "y", "--method", "classic", *options.split()).status == 0
    printed = " ".join(cli("explain", "model.json", "row.csv").out.split())
    assert all(product in printed for product in products), printed
    model = tb.load("model.json")
    np.testing.assert_allclose(model.discriminant("row.csv"), [g], rtol=1e-12)
    by_class = model.explain("row.csv").group_by("class").agg(pl.col("probability").product(), pl.first("g"))
    np.testing.assert_allclose(by_class.sort("class").drop("class").to_numpy().T, [g, g], rtol=1e-12)


def test_a_product_too_small_for_a_float_is_still_written(cli):
    rows = pl.DataFrame({f"c{at}": list("aabbccddee") * 2 for at in range(500)} | {"y": list("AB") * 10})
    rows.write_csv("data.csv")
    classic(rows, entity=False).save("model.json")
    printed = " ".join(cli("explain", "model.json", "data.csv").out.split())
    assert "× 477 more" in printed
    assert "= 1.637e-350" in printed  # 0.5 × 0.2^500


@pytest.mark.parametrize(
    ("values", "groups"),
    [([1, 2, 5, 9] * 2, 4), ([*range(10)] * 4, 10), ([*range(11)] * 4, 2), ([1, 2, 5, 9], 2), ([1, 2.5, 5, 9] * 2, 2)],
    ids=["few", "ten", "eleven", "none repeats", "not whole"],
)
def test_only_a_few_whole_numbers_that_repeat_are_each_a_group(values, groups):
    half = len(values) // 2
    model = classic({"x": values, "y": ["A"] * half + ["B"] * half})
    assert model.feature_table("x", wide=True).height == groups
