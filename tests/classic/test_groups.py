from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import oracle
from support.tables import classic

import tablebayes as tb

pytestmark = pytest.mark.filterwarnings("ignore:.*likely leak")
both_methods = pytest.mark.parametrize("method", ["classic", "weighted"])


def groups(model, feature="x"):
    return model.feature_table(feature, wide=True)["group"].to_list()


def cuts(model, feature="x"):
    return model.feature_table(feature)["high"].drop_nulls().unique().sort().to_list()


def halves(low, high, rows=50):
    return {"x": [low] * rows + [high] * rows, "y": ["A"] * rows + ["B"] * rows}


def test_a_value_at_a_cut_falls_where_the_label_says():
    model = classic(halves(0.1, 0.5), bins={"x": [0.3]})
    rows = {"x": [np.nextafter(0.3, 0), 0.3, np.nextafter(0.3, 1)]}
    assert groups(model) == ["<= 0.3", "> 0.3"]
    assert model.predict(rows).tolist() == ["A", "A", "B"]
    assert [max("AB", key=model.predict_row({"x": x}).get) for x in rows["x"]] == ["A", "A", "B"]


@pytest.mark.parametrize("bins", ["auto", 10])
def test_ties_are_not_split(bins):
    assert len(groups(classic({"x": [0] * 90 + [7] * 10, "y": ["A"] * 90 + ["B"] * 10}, bins=bins))) == 2


@both_methods
@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(0.0011, 0.0013, "0.0012"), (1, 2, "1"), (95, 130, "100"), (-0.5, 0.25, "0"), (1.5e-30, 2.5e-30, "2e-30")],
)
def test_the_cut_is_the_shortest_decimal_that_serves(method, low, high, cut):
    assert groups(tb.fit(halves(low, high), "y", method=method)) == [f"<= {cut}", f"> {cut}"]


def test_a_cut_keeps_clear_of_what_a_float32_prints_as():
    model = classic(pl.DataFrame(halves(0.1, 0.2)).cast({"x": pl.Float32}))
    assert model.predict({"x": [0.1, 0.2]}).tolist() == ["A", "B"]


@both_methods
def test_outliers_do_not_hide_the_cut(method):
    random = np.random.default_rng(0)
    x = random.normal(40.75, 0.03, 1_000_000)
    y = x > 40.75
    x[:5000] = random.uniform(0, 80, 5000)
    assert 40.75 in cuts(tb.fit({"x": x}, y, method=method))


def test_infinities_are_in_the_outer_groups():
    model = classic({"x": [-np.inf, 1, 2, np.inf], "y": list("AABB")})
    assert cuts(model) == [1]
    assert model.feature_table()["count"].to_list() == [2, 0, 0, 2]


@both_methods
def test_cuts_of_dates_and_times_print_as_such(method):
    by_date = tb.fit(halves(date(2024, 1, 15), date(2024, 3, 15)), "y", method=method)
    assert date(2024, 1, 15) <= date.fromisoformat(groups(by_date)[0].removeprefix("<= ")) < date(2024, 3, 15)
    by_time = tb.fit(halves(datetime(2024, 1, 15, 8, 40), datetime(2024, 1, 15, 9, 10)), "y", method=method)
    assert groups(by_time)[0] == "<= 2024-01-15 09:00"


def test_cuts_for_dates_may_be_given_as_dates_or_text():
    data = halves(date(2024, 1, 15), date(2024, 3, 15))
    for cut in (date(2024, 1, 31), "2024-01-31"):
        assert groups(classic(data, bins={"x": [cut]})) == ["<= 2024-01-31", "> 2024-01-31"]


def test_equal_frequency_groups():
    x = np.random.default_rng(0).exponential(size=1000)
    model = classic({"x": x}, np.arange(1000) % 2, bins=4)
    assert model.feature_table("x", wide=True)["share"].to_list() == [0.25] * 4


def test_automatic_cuts_find_a_band_and_ignore_noise():
    random = np.random.default_rng(0)
    x = random.uniform(0, 100, 5000)
    model = classic({"x": x, "noise": random.random(5000)}, ((x > 30) & (x <= 60)) ^ (random.random(5000) < 0.1))
    assert cuts(model) == [30, 60]
    assert len(groups(model, "noise")) == 2


@given(
    st.lists(st.tuples(st.floats() | st.none(), st.sampled_from("AB")), max_size=60),
    st.sampled_from([("classic", "auto"), ("classic", 5), ("weighted", "auto")]),
)
def test_recounting_by_the_printed_cuts_gives_the_printed_counts(rows, how):
    data = pl.DataFrame([*rows, (0.5, "A"), (0.75, "B")], {"x": pl.Float64, "y": pl.String}, orient="row")
    model = tb.fit(data, "y", method=how[0], bins=how[1])
    assert model.feature_table()["count"].to_list() == oracle.recount(model, data)
    assert np.isfinite(cuts(model)).all()
    assert [float(label.split()[-1].strip("]")) for label in groups(model)[: len(cuts(model))]] == cuts(model)


def test_labels_never_collide():
    assert groups(classic({"x": ["(missing)", None, "a"], "y": list("ABA")})) == ["(missing)", "a", "(missing) #2"]


@both_methods
def test_identifiers_and_constants_are_left_out_and_named(method, tmp_path):
    random = np.random.default_rng(0)
    data = {
        "email": [f"person{n}@example.org" for n in range(200)],
        "id": random.permutation(200) + 770_001,
        "same": ["x"] * 200,
        "salary": random.integers(20_000, 90_000, 200),
        "day": [date(2024, 1, 1) + timedelta(days=n) for n in range(200)],
    }
    model = tb.fit(data, random.integers(0, 2, 200), method=method)
    assert model.left_out == {"email": "identifier", "id": "identifier", "same": "constant"}
    assert set(model.feature_table()["feature"]) == {"salary", "day"}
    model.save(tmp_path / "model.json")
    saved = (tmp_path / "model.json").read_text()
    assert "example.org" not in saved
    assert "770" not in saved
    assert len(model.predict({name: data[name] for name in ("salary", "day")})) == 200


@pytest.mark.parametrize("method", ["classic", "weighted"])
@pytest.mark.parametrize(
    "numbers", [range(1, 5), range(17), range(101, 115), [f"D{n}" for n in range(1, 15)], range(900)]
)
def test_a_column_that_numbers_the_rows_is_left_out_of_any_table(method, numbers):
    size = len(numbers)
    data = {"no": list(numbers), "x": (list("aab") * size)[:size], "y": sorted(list("AB") * size)[::2]}
    assert tb.fit(data, "y", method=method).left_out == {"no": "identifier"}


def test_a_fit_that_is_left_with_no_column_says_why():
    with pytest.raises(tb.TableBayesError, match=r'"no" \(identifier\), "z" \(excluded\), "x" \(constant\)'):
        classic({"no": range(50), "x": ["a"] * 50, "z": list("ab") * 25, "y": list("AB") * 25}, exclude="z")


def test_a_measurement_in_a_small_table_or_a_named_column_is_no_identifier():
    assert not classic({"x": [23, 45, 31, 52, 38, 27, 61, 44], "y": list("AB") * 4}).left_out
    assert not classic({"x": list(range(100)), "y": list("AB") * 50}, bins={"x": [50]}).left_out


def test_numbers_can_be_categories_and_columns_excluded():
    model = classic({"x": [10, 2, 2], "z": [1, 2, 3], "y": list("ABB")}, categorical="x", exclude=["z"])
    assert groups(model) == ["2", "10"]
    assert model.left_out == {"z": "excluded"}
    assert model.predict({"x": [10.0, 2.0]}).tolist() == model.predict({"x": ["10", "2"]}).tolist() == ["A", "B"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bins": 1}, "number of groups"),
        ({"bins": {"colour": [1]}}, "cannot be cut"),
        ({"bins": {"x": [np.inf]}}, "finite"),
        ({"exclude": "color"}, 'did you mean "colour"'),
        ({"exclude": "y"}, "is the target"),
        ({"smoothing": -1}, "0 or more"),
        ({"pairs": [("colour", "x")]}, "no pairs"),
        ({"n_jobs": 0}, "threads"),
    ],
)
def test_bad_options_are_refused(colours, options, cause):
    with pytest.raises(tb.TableBayesError, match=cause):
        classic(colours.with_columns(x=pl.Series([1, 2, 3, 4, 5])), **options)


@both_methods
def test_infinity_can_be_set_apart(method):
    assert tb.fit(halves(1.0, np.inf), "y", method=method).predict({"x": [1, np.inf]}).tolist() == ["A", "B"]


def test_weights_do_not_hide_an_identifier():
    data = {"name": [f"c{n}" for n in range(100)], "id": range(100), "x": list("aabb") * 25, "y": list("AB") * 50}
    assert classic(data, sample_weight=[3] * 100).left_out == {"name": "identifier", "id": "identifier"}


@pytest.mark.parametrize("zeros", [0.05, 0.5])
def test_a_measurement_of_many_values_is_cut_the_same_in_any_order(zeros):
    random = np.random.default_rng(0)
    x = np.where(random.random(60_000) < zeros, 0, random.lognormal(size=60_000))
    y = (x == 0) | (x > 2)
    assert cuts(classic({"x": x}, y)) == cuts(classic({"x": x[::-1]}, y[::-1])) == [0, 2]


@pytest.mark.parametrize("count", [1, 9, 10, 19, 20, 39, 40, 41, 160])
def test_any_number_of_cuts_counts_as_a_plain_search_does(count):
    cuts = np.arange(count, dtype=float)
    x = np.concatenate([cuts, cuts + 0.5, [-np.inf, np.inf, np.nan]])
    model = tb.fit({"x": np.tile(x, 2)}, np.repeat(["a", "b"], len(x)), method="classic", bins={"x": cuts})
    expected = [*np.bincount(cuts.searchsorted(x[:-1])), 1]
    assert model.feature_table()["count"].to_list() == expected * 2
