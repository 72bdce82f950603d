from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from editing.awkward import awkward_model, awkward_rows
from hypothesis import given
from hypothesis import strategies as st
from support.tables import customers

import tablebayes as tb
from tablebayes.editing.csv import write_csv_tables

pytestmark = pytest.mark.filterwarnings("error::tablebayes.TableBayesWarning")

EVEN = {"A": 0.5, "B": 0.5}
FORMS = {
    "polars": lambda table: table,
    "pandas": pl.DataFrame.to_pandas,
    "arrow": pl.DataFrame.to_arrow,
    "rows": pl.DataFrame.to_dicts,
    "columns": lambda table: table.to_dict(as_series=False),
    "shuffled": lambda table: table.sample(fraction=1, shuffle=True, seed=0),
}


def textbook(groups, a=None, b=None, **more):
    """A feature x. By default, P(group | A) rises with the group's position, and P(group | B) is even."""
    size = len(groups)
    a = a or [2 * (at + 1) / (size * (size + 1)) for at in range(size)]
    return [
        {"feature": "x", "class": label, "group": group, "probability": probability, **more}
        for label, probabilities in (("A", a), ("B", b or [1 / size] * size))
        for group, probability in zip(groups, probabilities, strict=False)
    ]


def position_of(value, groups, **more):
    """Which of the groups the value falls in, going by its score. None if it is no evidence."""
    model = tb.from_tables(EVEN, textbook(groups, **more))
    size = len(groups)
    a = model.discriminant({"x": [value]})[0] * 2
    return None if a[1] == pytest.approx(1) else round(a[0] * size * (size + 1) / 2) - 1


@pytest.mark.parametrize("form", FORMS)
def test_a_models_own_tables_score_the_same(form):
    model, rows = awkward_model(), awkward_rows()
    rebuilt = tb.from_tables(FORMS[form](model.class_table()), FORMS[form](model.feature_table()))
    np.testing.assert_allclose(rebuilt.discriminant(rows, log=True), model.discriminant(rows, log=True), rtol=1e-13)


def test_csv_loses_nothing(tmp_path):
    model = awkward_model()
    paths = write_csv_tables(model.state, tmp_path / "tables.csv")
    assert [path.name for path in paths] == ["tables-classes.csv", "tables-features.csv"]
    assert ",=" not in paths[1].read_text(encoding="utf-8")
    rebuilt = tb.from_tables(*paths)
    assert rebuilt.class_table().equals(model.class_table())
    assert rebuilt.feature_table().equals(model.feature_table())


@pytest.mark.parametrize(
    "labels",
    [
        [1, 2],
        [2.0, 10.0],
        [False, True],
        ["01", "1"],
        ["1", "2"],
        ["false", "true"],
        ["NA", "None"],
        ["#N/A", "?"],
        [" a", "a"],
        [date(2024, 1, 1), date(2024, 1, 2)],
        [datetime(2024, 1, 1), datetime(2024, 1, 1, 6, 0, 0, 500)],
    ],
)
def test_classes_come_back_from_csv_in_their_type(labels, tmp_path):
    model = tb.fit({"x": ["a", "b"]}, labels, method="classic")
    rebuilt = tb.from_tables(*write_csv_tables(model.state, tmp_path / "tables.csv"))
    assert list(map(repr, rebuilt.classes)) == list(map(repr, labels))
    assert rebuilt.predict_row({"x": "b"})[labels[1]] == pytest.approx(2 / 3)


@given(st.lists(st.text(max_size=6).filter(str.strip), min_size=2, max_size=5, unique=True))
def test_any_text_survives_csv(tmp_path_factory, texts):
    model = tb.fit({"x": texts}, texts, method="classic")
    rebuilt = tb.from_tables(*write_csv_tables(model.state, tmp_path_factory.mktemp("csv") / "tables.csv"))
    assert rebuilt.feature_table().equals(model.feature_table())


def test_a_model_with_no_features_survives_csv(tmp_path):
    model = tb.fit({"x": [1] * 3}, list("AAB"), method="classic", bins={"x": []})
    rebuilt = tb.from_tables(*write_csv_tables(model.state, tmp_path / "tables.csv"))
    assert rebuilt.predict_row({"x": "a"})["A"] == pytest.approx(2 / 3)


def test_a_classic_model_stays_classic_but_has_no_counts_to_add_to(colours, tmp_path):
    model = tb.fit(colours, "y", method="classic")
    rebuilt = tb.from_tables(model.class_table(), model.feature_table())
    rebuilt.save(tmp_path / "model.json")
    rebuilt = tb.load(tmp_path / "model.json")
    assert rebuilt.discriminant({"colour": ["red"]}, over_evidence=True)[0, 0] == pytest.approx(0.6 * 0.8 / 0.6)
    with pytest.raises(tb.TableBayesError, match="no longer follow from counts"):
        rebuilt.update(colours, "y")


def test_points_are_worked_out_anew_and_the_user_is_told(colours):
    model = tb.fit(colours, "y", method="classic")
    with pytest.warns(tb.TableBayesWarning, match='points of "colour"'):
        rebuilt = tb.from_tables(model.class_table(), model.feature_table().with_columns(weight=0.0))
    assert rebuilt.predict_row({"colour": "red"})["A"] == pytest.approx(0.6)
    assert rebuilt.method == "weighted"


def test_the_four_textbook_columns_of_a_models_own_table_are_enough():
    model, rows = awkward_model(), awkward_rows()
    table = model.feature_table().filter(~pl.col("feature").str.contains("word|town"))
    classes = model.class_table()
    short = tb.from_tables(classes, table["feature", "class", "group", "probability", "weight"])
    np.testing.assert_array_equal(short.predict_proba(rows), tb.from_tables(classes, table).predict_proba(rows))


def test_the_weather_tables_typed_into_files(tmp_path):
    (tmp_path / "classes.csv").write_text("Class,Probability\nyes,9/14\nno,5/14\n")
    (tmp_path / "features.csv").write_text(
        "Class,Feature,Group,Probability\n"
        "yes,outlook,sunny,2/9\nyes,outlook,overcast,4/9\nyes,outlook,rain,3/9\n"
        "no, Outlook, sunny, 60%\nno, Outlook, rain, 40%\n\n"
        "yes,windy,TRUE,0.33\nyes,windy,FALSE,0.67\nno,windy,true,0.6\nno,windy,false,0.4\n"
    )
    model = tb.from_tables(tmp_path / "classes.csv", tmp_path / "features.csv")
    rows = {"outlook": ["sunny", "overcast"], "windy": [True, False]}
    expected = [[5 / 14 * 0.6 * 0.6, 9 / 14 * 2 / 9 * 0.33], [0, 9 / 14 * 4 / 9 * 0.67]]
    np.testing.assert_allclose(model.discriminant(rows), expected)
    assert model.method == "classic"


@pytest.mark.parametrize(
    ("groups", "positions"),
    [
        (["<= 30", "31..40", ">40"], {-5: 0, 30: 0, 31: 1, 40: 1, 40.5: 2}),
        ([">40", "≤30", "31…40"], {30: 1, 35: 2, 41: 0}),
        (["(-inf, 30]", "(30, 40]", "(40, inf)", "(missing)"], {30: 0, 30.01: 1, 99: 2, None: 3}),
        (["< 30", "[30, 40)", ">= 40"], {29.9999: 0, 30: 1, 39.9999: 1, 40: 2}),
        (["<0", ">=0"], {-1e-9: 0, 0: 1}),
        (["under 18", "18-64", "65+"], {17: 0, 18: 1, 64: 1, 65: 2}),
        (["0", "1 to 2", "3 or more"], {0: 0, 1: 1, 2: 1, 3: 2}),
        (["-10--1", "0-9"], {-1: 0, 0: 1, 50: 1}),
        (["0.0-0.9", "1.0-1.9"], {0.9: 0, 1.0: 1}),
        (["<= 30,000", "> 30,000"], {30_000: 0, 30_001: 1}),
        (["< 2024-03-01", ">= 2024-03-01"], {date(2024, 2, 29): 0, date(2024, 3, 1): 1}),
        (["<= 2024-03-01 12:00", "> 2024-03-01 12:00"], {datetime(2024, 3, 1, 12): 0, datetime(2024, 3, 1, 13): 1}),
        ([1, 2, 3.5], {1.0: 0, "2": 1, 3.5: 2, 3: None}),
        (["1", "2"], {1: 0, 2.0: 1}),
        (["a", "A"], {"a": 0, "A": 1}),
        (["007", "7"], {"007": 0, "7": 1}),
        ([True, False], {False: 1, "TRUE": 0}),
        (["{red, pink}", "blue"], {"pink": 0, "Blue": 1, "green": None, None: None}),
        (["<0", "0<=X<200", "no account"], {"<0": 0, "no account": 2}),
    ],
)
def test_labels_mean_what_they_say(groups, positions):
    assert {value: position_of(value, groups) for value in positions} == positions


def test_a_type_keeps_labels_that_look_like_intervals_as_words():
    assert position_of("5-9", ["1-2", "5-9"], type="text") == 1


def test_a_label_typed_in_another_case_for_another_class_is_the_same_group():
    rows = textbook(["Sunny", "rain"])[:2] + textbook(["sunny ", "Rain"])[2:]
    assert tb.from_tables(EVEN, rows).predict_row({"x": "Sunny"})["A"] == pytest.approx(0.4)


def test_the_data_may_hold_an_intervals_label_in_place_of_a_number(tmp_path):
    typed = tb.from_tables(EVEN, textbook(["<31", "31..40", ">40"]))
    typed.save(tmp_path / "model.json")
    typed.to_excel(tmp_path / "model.xlsx")
    saved = [tb.load(tmp_path / name) for name in ("model.json", "model.xlsx")]
    for model in (typed, *saved, tb.from_tables(typed.class_table(), typed.feature_table())):
        expected = [1 / 3, 1 / 2, 3 / 5, 3 / 5]
        words = ["< 31", "31..40", ">40", "55"]
        np.testing.assert_allclose(model.predict_proba({"x": words})[:, 0], expected)
        np.testing.assert_allclose([model.predict_row({"x": word})["A"] for word in words], expected)


def test_named_intervals():
    ends = {"young": {"high": 30}, "old": {"low": 30}}
    model = tb.from_tables(EVEN, [row | ends[row["group"]] for row in textbook(list(ends))])
    assert model.predict_row({"x": 31})["A"] == pytest.approx(4 / 7)


@pytest.mark.parametrize("typed", [[0.33] * 3, ["33%"] * 3, ["0,33"] * 3, [0.13] * 8, [0.222, 0.444, 0.333]])
def test_rounded_probabilities_are_used_as_typed(typed):
    model = tb.from_tables(EVEN, textbook(list("abcdefgh")[: len(typed)], typed))
    assert model.discriminant({"x": ["a"]})[0, 0] / 0.5 in map(pytest.approx, (0.33, 0.13, 0.222))


@pytest.mark.parametrize(
    ("classes", "features", "message"),
    [
        (EVEN, textbook("ab", [0.5, 0.4]), 'row 1, column "probability": .*"x" for the class "A" sum to 0.9'),
        (EVEN, textbook("ab", [0.333, 0.66]), "sum to 0.993"),
        (EVEN, textbook("ab", [40, 60]), "is 40; it must be from 0 to 1"),
        (EVEN, textbook("ab", ["1/0", 1]), "not a number"),
        (EVEN, textbook("ab", [None, 1]), "row 1.*empty"),
        (EVEN, textbook("ab")[:2], 'no row for the class "B"'),
        (EVEN, textbook("aa"), "row 2.*repeats"),
        (EVEN, textbook(["<= 30", ">= 30"]), "overlap"),
        (EVEN, textbook(["<= 30", "> 40"]), "gap"),
        (EVEN, textbook(["< 30", "31-40"]), "gap"),
        (EVEN, textbook(["< 30", "> 30"]), "both leave out"),
        (EVEN, textbook(["20-30", "30-40"]), "do not say which"),
        (EVEN, textbook(["{a, b}", "b"]), '"b" is also in'),
        (EVEN, textbook(["{a, b, c and 9 more}", "d"]), "does not list all"),
        (EVEN, textbook("ab", type="number"), '"a" is not a number'),
        (EVEN, textbook("ab", wieght=2), 'if it means "weight"'),
        (EVEN, textbook("ab", weight=-1), "from 0 to"),
        (EVEN, {"feature": ["x"], "value": ["a"]}, 'no column "class", "group", "probability"'),
        ({"A": 0.5, "C": 0.5}, textbook("ab"), 'row 3, column "class": the class table has no class "B"'),
        ({"A": 0.5, "B": 0.6}, textbook("ab"), "classes sum to 1.1"),
        ({"class": ["A", "A"], "probability": [0.5, 0.5]}, textbook("ab"), "listed twice"),
        ({"class": [], "probability": []}, textbook("ab"), "has 0 rows"),
    ],
)
def test_tables_that_do_not_add_up_are_refused(classes, features, message):
    with pytest.raises(tb.TableBayesError, match=message):
        tb.from_tables(classes, features)


@pytest.mark.parametrize(
    ("feature", "at", "change", "message"),
    [
        ("size", 1, {"group": "(-2.5, 5]"}, 'row 2, column "group".*make them agree'),
        ("size", 0, {"high": -2.0}, 'row 1, column "high".*overlaps'),
        ("size", 0, {"high": float("-inf")}, "is not a number"),
        ("size", 5, {"low": 1.0}, "the missing group holds nothing else"),
        ("size", 2, {"weight": 3.0}, 'row 3, column "weight"'),
        ("size", 2, {"type": "date"}, "same type"),
        ("member", 0, {"group": "maybe"}, "make them agree"),
        ("member", 0, {"values": ["maybe"]}, "not a boolean"),
        ("member", 0, {"values": '["false'}, "not a list of values"),
        ("rooms", 0, {"values": ["1", "3"]}, "also in the group"),
    ],
)
def test_definitions_that_disagree_are_refused(feature, at, change, message):
    model = awkward_model()
    rows = model.feature_table(feature).to_dicts()
    rows[at] |= change
    with pytest.raises(tb.TableBayesError, match=message):
        tb.from_tables(model.class_table(), rows)


def test_columns_without_names_are_not_matched_in_order_of_importance():
    data = customers().select("noise", "age", "spend", "y")
    X, y = data.drop("y").to_numpy(), data["y"]
    model = tb.fit(X, y)
    rebuilt = tb.from_tables(model.class_table(), model.feature_table())
    np.testing.assert_allclose(rebuilt.predict_proba(X), model.predict_proba(X))
    named = tb.fit(data, "y")
    with pytest.raises(tb.TableBayesError, match="does not know their order"):
        tb.from_tables(named.class_table(), named.feature_table()).predict(X)
