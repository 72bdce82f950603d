"""Rows of one customer, copies of one row, and a row with a large sampling weight are each one observation."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from support.tables import customers, log_loss

import tablebayes as tb
from tablebayes.training import sample

pytestmark = pytest.mark.filterwarnings("ignore:.*likely leak")


def people(count, seed=0):
    postcodes = np.random.default_rng([seed, 1]).integers(0, 500, count)
    data = customers(count, seed).drop("joined")
    return data.with_columns(
        ref=pl.format(f"r{seed}-{{}}", pl.int_range(count)), postcode=pl.Series(postcodes).cast(pl.String) + "p"
    )


def monthly(data):
    """Six rows for each person, which differ in one column."""
    return pl.concat(data.with_columns(noise=pl.col("noise").shuffle(month)) for month in range(6)).sample(
        fraction=1, shuffle=True, seed=0
    )


@pytest.mark.parametrize("options", [{}, {"exclude": "ref"}, {"entity": "ref"}], ids=["found", "excluded", "given"])
def test_a_customer_s_rows_are_held_out_together(options):
    data, new = monthly(people(1_200)), people(4_000, seed=1)
    model = tb.fit(data, "y", **options)
    assert model.feature_table("postcode")["weight"].max() == 0
    assert "ref" in model.left_out
    assert any('"ref"' in note for note in model.notes) == ("entity" not in options)
    on_new = roc_auc_score(new["y"] == "B", model.predict_proba(new)[:, 1])
    assert log_loss(model, new) < 1.03 * log_loss(tb.fit(people(1_200), "y"), new)
    assert model.evaluate(data, cv=3).auc == pytest.approx(on_new, abs=0.04)


def test_the_entity_is_found_in_a_table_larger_than_the_sample(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 3_000)
    model = tb.fit(monthly(people(3_000)), "y")
    assert model.left_out["ref"] == "entity"
    assert model.feature_table("postcode")["weight"].max() == 0


def test_the_entity_is_found_even_if_its_key_was_dropped():
    data = monthly(people(1_200)).drop("ref")
    model = tb.fit(data, "y")
    assert "agree in" in model.notes[0]
    assert model.feature_table("postcode")["weight"].max() == 0


def test_a_key_is_found_where_the_class_and_most_columns_vary_from_visit_to_visit():
    random = np.random.default_rng(0)
    who = random.integers(0, 1_000, 4_000)
    data = {"k": [f"k{n}" for n in who], **{name: random.integers(0, 40, 1_000)[who] for name in ("age", "town")}}
    data |= {name: random.random(4_000) for name in "abcd"}
    model = tb.fit(data, random.logistic(size=4_000) < random.normal(size=1_000)[who] + data["a"])
    assert model.left_out["k"] == "entity"


def test_a_city_with_its_own_state_and_size_is_no_entity():
    random = np.random.default_rng(0)
    city = random.integers(0, 200, 6_000)
    data = {"city": [f"c{n}" for n in city], "state": city // 10, "size": random.integers(0, 10**6, 200)[city]}
    model = tb.fit(data | {"x": random.random(6_000)}, random.logistic(size=6_000) < random.normal(size=200)[city])
    assert (model.notes, model.state.scored[0].name) == ((), "city")


def test_an_amount_that_tells_customers_apart_stays_a_feature():
    data = people(800).with_columns(income=(1000 * pl.col("spend").fill_nan(20)).cast(int) + pl.int_range(800))
    model = tb.fit(monthly(data.drop("ref", "spend")), "y")
    assert '"income"' in model.notes[0]
    assert model.feature_table("income")["weight"].max() > 0


def test_the_search_can_be_turned_off_or_the_column_kept(cli):
    monthly(people(300)).write_csv("data.csv")
    for options in (["--no-entity"], ["--categorical", "ref"]):
        assert cli("fit", "data.csv", "-t", "y", *options).status == 0
        assert tb.load("model.json").left_out.get("ref") != "entity"
    assert "one observation" in cli("fit", "data.csv", "-t", "y").err
    assert 'did you mean "ref"' in cli("fit", "data.csv", "-t", "y", "--entity", "reff").err


def test_a_merchant_that_decides_the_class_is_still_used():
    random = np.random.default_rng(0)
    merchant = np.minimum(random.zipf(1.2, 10_000) - 1, random.integers(0, 1_000, 10_000))
    data = pl.DataFrame({"merchant": [f"m{n}" for n in merchant], "y": random.integers(0, 8, 1_000)[merchant]})
    data = data.with_columns(amount=random.random(10_000))
    assert tb.fit(data, "y").evaluate(data, cv=2).accuracy > 0.85


def measurements(rows=5_500, offset=0.0):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 8))
    return pl.DataFrame(X).with_columns(y=random.logistic(size=rows) < X @ random.normal(0, 0.5, 8) + offset)


@pytest.mark.parametrize("columns", [2, 8])
def test_copies_and_large_whole_weights_add_no_evidence(columns):
    data = measurements()[:, 8 - columns :]
    old, new, weights = data[:500], data[500:], np.random.default_rng(1).integers(500, 3_000, 500)
    plain, whole = tb.fit(old, "y"), tb.fit(old, "y", sample_weight=weights)
    np.testing.assert_allclose(tb.fit(pl.concat([old] * 5), "y").predict_proba(new), plain.predict_proba(new))
    np.testing.assert_allclose(
        tb.fit(old, "y", sample_weight=weights / 7.3).predict_proba(new), whole.predict_proba(new)
    )
    assert log_loss(whole, new) < 1.03 * log_loss(plain, new)


@pytest.mark.parametrize("scale", [1, 0.037])
@pytest.mark.parametrize("is_coarse", [False, True])
def test_weights_that_differ_only_by_class_act_as_priors(scale, is_coarse):
    data = measurements(20_000, offset=-3.5)
    data = data.select(pl.nth(0, 1, 2).round(), "y") if is_coarse else data
    kept = data.filter(pl.col("y") | (pl.int_range(pl.len()) % 10 == 0))
    model = tb.fit(kept, "y", sample_weight=scale * np.where(kept["y"], 1, 10))
    stated = model.predict_proba(data)
    np.testing.assert_allclose(
        stated, tb.fit(kept, "y", priors=model.class_table()["probability"].to_list()).predict_proba(data)
    )
    assert stated[:, 1].mean() == pytest.approx(data["y"].mean(), rel=0.1)


def test_a_table_of_counts_stays_frequencies():
    data = customers(6_000).select("plan", "member", "town", old=pl.col("age") > 50, y="y")
    counts = data.group_by(pl.all()).len().sort(pl.all())
    np.testing.assert_allclose(
        tb.fit(counts, "y", sample_weight="len").predict_proba(data), tb.fit(data, "y").predict_proba(data)
    )


def test_one_very_common_row_is_no_copy():
    data = measurements(2_000)
    data = data.select(pl.exclude("y") * (pl.int_range(2_000) % 3 == 0), "y")
    model = tb.fit(data, "y")
    assert model.notes == ()
    assert model.state.scored


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_copies_in_a_single_column_are_kept_in_one_fold(method):
    random = np.random.default_rng(0)
    value = np.repeat(np.arange(2_000), random.integers(1, 4, 2_000))
    data = {"value": [f"v{n}" for n in value], "y": random.integers(0, 2, 2_000)[value]}
    assert tb.fit(data, "y", method=method).evaluate(data, cv=3).auc < 0.55


def shared_texts(model, data, folder):
    model.save(folder / "model.json")
    model.to_pmml(folder / "model.pmml")
    model.report(folder / "report.html", data)
    return "".join(path.read_text() for path in folder.iterdir()) + model.to_sql("data")


@pytest.mark.parametrize("method", ["classic", "weighted"])
@pytest.mark.parametrize("domain", ["@example.com", "-example"])
def test_no_key_of_an_entity_is_shared(method, domain, tmp_path):
    data = pl.DataFrame({"contact": [f"p{n}{domain}" for n in range(100)] * 3, "y": [n < 20 for n in range(100)] * 3})
    data = data.with_columns(pulse=np.random.default_rng(0).normal(70 + 9 * data["y"].to_numpy(), 8))
    assert domain not in shared_texts(tb.fit(data, "y", method=method), data, tmp_path)


@pytest.mark.parametrize("effect", [0, 0.5])
def test_values_seen_once_are_any_other_value(effect, tmp_path):
    contact = np.array([f"p{n}@example.com" for n in range(480)] + ["none given"] * 120)
    data = pl.DataFrame(
        {"contact": contact, "y": np.random.default_rng(0).random(600) < 0.3 + effect * (contact == "none given")}
    )
    model = tb.fit(data, "y")
    assert "example.com" not in shared_texts(model, data, tmp_path)
    assert model.predict_row({"contact": "new@example.com"}) == model.predict_row({"contact": "p1@example.com"})
    assert ("none given" in model.state.feature("contact").labels) == bool(effect)
