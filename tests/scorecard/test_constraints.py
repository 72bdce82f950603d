"""Monotone trends, special codes and groups of categories that the user gives."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from support.applicants import applicants

import tablebayes as tb
from tablebayes.model.file import to_json
from tablebayes.model.smoothing import made_monotone

pytestmark = pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")

METHODS = ["weighted", "classic"]
DATA = applicants()
RANGES = {"income": [-5_000, -1_000, -998, *np.linspace(0, 100, 201), 1e9], "debt": np.linspace(-5, 5, 201)}


def steps(model, column, values):
    """Return how the probability of bad changes from each value to the next, for some rows that are otherwise fixed."""
    rows = (
        DATA[:25]
        .drop(column, strict=False)
        .join(pl.DataFrame({column: values}, strict=False), how="cross", maintain_order="left_right")
    )
    return np.diff(model.predict_proba(rows)[:, 0].reshape(25, -1))


def groups(model, feature):
    return model.feature_table(feature, wide=True)["group"].to_list()


def test_pooling_by_hand():
    run = np.array([[9.0, 1], [6, 4], [16, 4], [5, 5]])
    np.testing.assert_allclose(made_monotone(run, 1), [[9, 1], [22 / 3, 8 / 3], [44 / 3, 16 / 3], [5, 5]])
    np.testing.assert_allclose(made_monotone(run, -1), np.outer([10, 10, 20, 10], [0.72, 0.28]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options",
    [{}, {"method": "classic"}, {"method": "classic", "smoothing": 0}, {"bins": 20}, {"smoothing": 0.5}],
    ids=str,
)
def test_the_probability_is_monotone_and_stays_so(options, seed, tmp_path):
    data = applicants([150, 900, 4_000][seed], seed)
    model = tb.fit(data, "y", monotone={"income": "down", "debt": "up"}, special={"income": [-999]}, **options)
    contrary = applicants(6_000, seed + 10).with_columns(pl.col("y").replace({"bad": "good", "good": "bad"}))
    model.update(contrary).save(tmp_path / "model.json")
    for each in (model, model.update(applicants(300, 9)), tb.load(tmp_path / "model.json")):
        assert each.positive == "bad"
        assert steps(each, "income", RANGES["income"]).max() <= 0
        assert steps(each, "debt", RANGES["debt"]).min() >= 0
    assert steps(model, "debt", RANGES["debt"]).max() > 0


def test_a_monotone_column_is_in_no_pair():
    data = applicants(8_000)
    free, model = tb.fit(data, "y"), tb.fit(data, "y", monotone=["income"], special={"income": -999})
    assert steps(free, "income", RANGES["income"]).max() > 0.01
    assert any(feature.is_pair and "income" in feature.name for feature in free.state.scored)
    assert any(feature.is_pair for feature in model.state.scored)
    assert steps(model, "income", RANGES["income"]).max() <= 0


@pytest.mark.parametrize("method", METHODS)
def test_auto_learns_each_direction_with_few_groups_and_no_tiny_one(method):
    data = DATA.filter(pl.col("income") > 0)
    card = tb.fit(data, "y", method=method, monotone="auto").scorecard().table().drop_nulls("rate")
    for column, sign in (("income", -1), ("debt", 1)):
        lines = card.filter(pl.col("feature") == column, pl.col("group") != "(missing)")
        assert 3 <= lines.height <= 10
        assert lines["count"].min() >= 0.02 * lines["count"].sum()
        assert np.all(sign * np.diff(lines["rate"]) > 0)


def test_a_direction_is_the_positive_class_s_which_is_the_rarer_by_weight():
    assert steps(tb.fit(DATA, "y", positive="good", monotone={"debt": "down"}), "debt", RANGES["debt"]).max() > 0.01
    weights = np.where(DATA["y"] == "bad", 20, 1)
    assert tb.fit(DATA, "y", sample_weight=weights, monotone="auto").positive == "good"


def test_a_monotone_date_has_no_parts_and_no_limit():
    days = np.random.default_rng(0).integers(0, 400, DATA.height) + 150 * (DATA["y"] == "bad").to_numpy()
    days += (DATA["y"] == "bad").to_numpy() * (-days % 7)
    dates = [date(2020, 1, 1) + timedelta(int(day)) for day in range(900)]
    model = tb.fit(DATA.with_columns(day=pl.Series(dates).gather(days)), "y", monotone={"day": "up"})
    found = steps(model, "day", dates)
    assert found.min() >= 0
    assert found.max() > 0.01


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("monotone", [None, "auto"])
def test_a_special_code_has_a_group_of_exactly_its_own(method, monotone, tmp_path):
    model = tb.fit(DATA, "y", method=method, monotone=monotone, special={"income": [-999, 50]})
    table = model.scorecard().table().filter(feature="income")
    for code in (-999, 50):
        assert table.filter(group=str(code))["count"].to_list() == [DATA.filter(income=code).height]
    lines = model.explain(DATA[:3].with_columns(income=pl.Series([-999.001, -999, -998.999])))
    below, own, above = lines.filter(feature="income", **{"class": "bad"})["group"]
    assert (below, own, above[:6]) == ("< -999", "-999", "(-999,")
    model.save(tmp_path / "model.xlsx")
    for again in (tb.load(tmp_path / "model.xlsx"), tb.from_tables(model.class_table(), model.feature_table())):
        np.testing.assert_allclose(again.predict_proba(DATA), model.predict_proba(DATA))


def test_a_code_is_found_in_single_precision():
    data = DATA.with_columns(pl.col("income").replace(-999, -99.9).cast(pl.Float32))
    table = tb.fit(data, "y", special={"income": [-99.9]}).scorecard().table().filter(feature="income")
    assert table["count"][:2].to_list() == [0, DATA.filter(income=-999).height]


@pytest.mark.parametrize("method", METHODS)
def test_groups_of_categories(method):
    model = tb.fit(DATA, "y", method=method, bins={"region": [["ne", "N"], ["S"]]})
    assert groups(model, "region")[:3] == ["{N, NE}", "S", "W"]
    assert model.feature_table("region")["count"][0] == DATA.filter(pl.col("region") < "S", y="bad").height
    rest = tb.fit(DATA, "y", method=method, bins={"region": [["S"], []]})
    new = DATA[:50].with_columns(region=pl.lit("E"))
    assert groups(rest.update(new), "region")[:2] == ["S", "(any other value)"]
    assert model.update(new).evaluate(DATA, cv=2).auc > 0.6


def test_classic_parts_with_given_groups_merge():
    options = {"method": "classic", "monotone": {"debt": "up"}, "special": {"income": [-999]}}
    first = tb.fit(DATA[:1_000], "y", bins={"region": [["N", "NE"]]}, **options)
    merged = tb.merge([first, tb.fit(DATA[1_000:], "y", method="classic", bins=first)])
    assert to_json(merged.state) == to_json(first.update(DATA[1_000:]).state)
    with pytest.raises(tb.TableBayesError, match="different groups"):
        tb.merge([first, tb.fit(DATA[:1_000], "y", bins={"region": [["N", "S"]]}, **options)])


def test_an_edited_model_s_groups_are_refitted_and_cross_validated(monkeypatch):
    lines = [("region", group) for group in ("{N, W}", "{NE, S}")] + [("debt", "<= 0.123"), ("debt", "> 0.123")]
    features = [{"feature": f, "class": c, "group": g, "probability": 0.5} for f, g in lines for c in ("bad", "good")]
    edited = tb.from_tables(pl.DataFrame({"class": ["bad", "good"], "probability": [0.3, 0.7]}), pl.DataFrame(features))
    model, seen = tb.fit(DATA, "y", method="classic", bins=edited), []
    learn = tb.evaluation.folds.learn
    monkeypatch.setattr("tablebayes.evaluation.folds.learn", lambda *given: seen.append(learn(*given)) or seen[-1])
    assert model.evaluate(DATA, cv=2).basis == "cross-validation"
    for each in (model, *(tb.Model(fold.model) for fold in seen)):
        assert groups(each, "region") == ["{N, W}", "{NE, S}"]
        assert groups(each, "debt")[:2] == ["<= 0.123", "> 0.123"]
    assert len(seen) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"debt": "rising"}}, "up, down or auto"),
        ({"monotone": True}, "up, down or auto"),
        ({"monotone": {"dept": "up"}}, 'did you mean "debt"'),
        ({"monotone": {"region": "up"}}, "take it out of monotone"),
        ({"monotone": "auto", "pairs": [("debt", "home")]}, "take it out of pairs"),
        ({"special": {"region": [1]}}, "take it out of special"),
        ({"special": {"debt": ["none"]}}, "give numbers"),
        ({"special": [-999]}, "give numbers"),
        ({"positive": "bda"}, 'no class "bda"'),
        ({"bins": {"region": [["N"], ["N", "S"]]}}, "in two groups"),
        ({"bins": {"debt": [["low"]]}}, "no number"),
        ({"monotone": "auto", "target": "region"}, "needs two classes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(tb.TableBayesError, match=message):
        tb.fit(DATA[:300], **{"target": "y"} | options)


def test_a_monotone_model_takes_no_third_class():
    model = tb.fit(DATA, "y", method="classic", monotone="auto")
    with pytest.raises(tb.TableBayesError, match="monotone model has two"):
        model.update(DATA[:5].with_columns(y=pl.lit("late")))


def test_the_estimator_and_the_command_line_give_the_library_s_model(cli):
    options = {"positive": "good", "monotone": {"debt": "down", "income": "auto"}, "special": {"income": [-999]}}
    options |= {"bins": {"region": [["N", "NE"], ["S"]]}}
    expected = tb.fit(DATA, "y", **options).feature_table()
    assert tb.NaiveBayesClassifier(**options).fit(DATA.drop("y"), DATA["y"]).model_.feature_table().equals(expected)
    DATA.write_parquet("data.parquet")
    given = "--positive good --monotone debt=down,income --special income=-999 --bins region=N,NE;S"
    assert cli("fit", "data.parquet", "-t", "y", *given.split()).status == 0
    assert tb.load("model.json").feature_table().equals(expected)
