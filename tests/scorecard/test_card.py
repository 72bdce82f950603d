"""The scorecard and reasons, against hand calculations."""

import math

import numpy as np
import polars as pl
import pytest
from support.applicants import applicants

import tablebayes as tb

DATA = applicants()


@pytest.fixture(scope="module")
def model():
    return tb.fit(DATA, "y", monotone="auto", special={"income": [-999]})


def counted(counts, **options):
    """Fit the classic method on the good and bad rows of each grade."""
    rows = [
        (grade, y) for grade, own in counts.items() for y, n in zip(("good", "bad"), own, strict=True) for _ in range(n)
    ]
    return tb.fit(pl.DataFrame(rows, ["grade", "y"], orient="row"), "y", method="classic", **options)


def test_the_table_by_hand():
    table = counted({"a": (100, 2), "b": (50, 2), "c": (50, 16)}, smoothing=0).scorecard(600, 50, 20).table()
    assert table.columns == ["feature", "group", "count", "rate", "woe", "iv", "points"]
    assert table["group"].to_list() == ["a", "b", "c", "(no evidence)"]
    assert table["count"].to_list() == [102, 52, 66, None]
    assert table["rate"][:3].to_list() == pytest.approx([2 / 102, 2 / 52, 16 / 66])
    woe = [math.log(0.5 / 0.1), math.log(0.25 / 0.1), math.log(0.25 / 0.8)]
    assert table["woe"][:3].to_list() == pytest.approx(woe)
    assert table["iv"][:3].to_list() == pytest.approx([0.4 * woe[0], 0.15 * woe[1], -0.55 * woe[2]])
    # Odds of 50, 25 and 3.125 are 0, 1 and 4 halvings, and those of all rows are 10.
    assert table["points"].to_list() == [600, 580, 520, 554]


def test_the_positive_class_turns_the_card_over():
    card = counted({"a": (100, 2), "b": (50, 2), "c": (50, 16)}, smoothing=0, positive="good").scorecard(0, 1 / 50, 40)
    assert card.positive == "good"
    assert card.table()["points"][:3].to_list() == pytest.approx([0, 40, 160], abs=1)
    assert card.table()["woe"][0] == pytest.approx(-math.log(5))


def test_a_group_without_one_class_gets_half_a_row_of_each():
    table = counted({"a": (10, 0), "b": (10, 5)}).scorecard().table()
    assert table["woe"][0] == pytest.approx(math.log((10.5 / 20) / (0.5 / 5)))


def test_the_points_add_up_to_the_score_which_follows_the_odds(model):
    rows = pl.concat([DATA[:300], DATA[:3].with_columns(region=pl.lit("E"), income=None)], how="vertical_relaxed")
    card = model.scorecard(500, 20, 40)
    points = {(feature, group): own for feature, group, own in card.table()["feature", "group", "points"].rows()}
    sums = np.zeros(rows.height, int)
    for row, feature, group in model.explain(rows).filter(**{"class": "bad"})["row", "feature", "group"].rows():
        sums[row] += points.get((feature, group), points[feature, "(no evidence)"]) if feature else 0
    assert card.score(rows).tolist() == sums.tolist()
    bad, good = model.predict_proba(rows).T
    assert np.abs(500 + 40 * np.log2(good / bad / 20) - sums).max() <= (len(model.state.scored) + 1) / 2


def test_tables_without_counts_give_the_same_points(model):
    again = tb.from_tables(model.class_table().drop("count"), model.feature_table().drop("count")).scorecard()
    assert again.score(DATA).tolist() == model.scorecard().score(DATA).tolist()
    assert again.table()["count"].is_null().all()


def test_refusals(model):
    for make, message in [
        (lambda: model.scorecard(pdo=0), "pdo is 0"),
        (lambda: model.scorecard(odds=math.nan), "odds is nan"),
        (tb.fit(DATA, "region", method="classic").scorecard, "needs two classes"),
        (counted({"a": (10, 0), "b": (10, 5)}, smoothing=0).scorecard, "smoothing"),
        (lambda: model.reasons(DATA, -1), "reasons is -1"),
        (lambda: model.to_sql("t", reasons=1, lookup="m"), "no reasons"),
    ]:
        with pytest.raises(tb.TableBayesError, match=message):
            make()


def test_reasons_name_single_columns_and_share_a_pair_s_effect(model):
    assert any(feature.is_pair for feature in model.state.scored)
    lines = model.explain(DATA[:60]).filter(pl.col("feature").is_not_null(), **{"class": "bad"})
    reasons = model.reasons(DATA[:60], 4, reasons_for="positive")
    for row, found in enumerate(reasons.rows(named=True)):
        effects = dict.fromkeys(DATA.columns, 0.0)
        for feature, effect in lines.filter(row=row)["feature", "effect"].rows():
            for column in (columns := feature.split(" × ")):
                effects[column] += effect / len(columns)
        expected = sorted((item for item in effects.items() if item[1] > 0), key=lambda item: -item[1])
        given = [
            (found[f"reason_{n}"].split(":")[0], found[f"effect_{n}"]) for n in range(1, 5) if found[f"reason_{n}"]
        ]
        assert given == [(column, pytest.approx(effect, abs=1e-4)) for column, effect in expected]


def test_the_commands(model, cli):
    model.save("model.json")
    DATA.write_csv("data.csv")
    assert '600 points are odds of 50 to 1 against "bad"' in cli("scorecard", "model.json").out
    for name in ("card.csv", "card.xlsx"):
        assert cli("scorecard", "model.json", "--pdo", 40, "-o", name).status == 0
    assert pl.read_csv("card.csv")["points"].equals(model.scorecard(pdo=40).table()["points"])
    assert cli("predict", "model.json", "data.csv", "--scale", "600,50,40", "-o", "out.csv").status == 0
    assert pl.read_csv("out.csv")["score"].to_list() == model.scorecard(pdo=40).score(DATA).tolist()
    assert '"bad", with' in cli("explain", "model.json", "data.csv", "--threshold", "bad=0").out
    assert '"good", with' in cli("explain", "model.json", "data.csv", "--threshold", "bad=1").out
    assert "is for SQL" in cli("scorecard", "model.json", "--table", "t").err
