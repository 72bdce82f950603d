import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import oracle
from support.tables import assert_same_tables, classic, customers

import tablebayes as tb
from tablebayes.io import memory
from tablebayes.training import sample

SCHEMA = {"x": pl.Float64, "c": pl.String, "y": pl.String, "n": pl.Int64}
batches = st.lists(
    st.tuples(
        st.sampled_from([None, 1.0, 2.0, 3.0]),
        st.sampled_from([None, "p", "q", "r"]),
        st.sampled_from("ABC"),
        st.integers(1, 3),
    ),
    min_size=1,
    max_size=12,
).map(lambda rows: pl.DataFrame(rows, SCHEMA, orient="row"))


@pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")
@given(st.lists(batches, min_size=2, max_size=4))
def test_update_and_merge_equal_one_fit(parts):
    first = classic(parts[0], bins={"x": [1, 2]}, sample_weight="n")
    whole = classic(pl.concat(parts), bins=first, sample_weight="n")
    updated = first
    for part in parts[1:]:
        updated = updated.update(part, "y", sample_weight="n")
    assert_same_tables(updated, whole)
    assert_same_tables(tb.merge(classic(part, bins=first, sample_weight="n") for part in parts), whole)


def test_an_update_takes_a_new_class_and_leaves_the_model_alone(colours):
    model = classic(colours)
    assert model.update({"colour": ["green"], "y": ["C"]}).class_table()["count"].to_list() == [3, 2, 1]
    assert model.class_table()["count"].to_list() == [3, 2]


def test_a_constant_column_keeps_its_counts_for_a_later_batch(colours):
    model = classic(colours.with_columns(shop=pl.lit("north")))
    later = model.update({"colour": ["red"], "shop": ["south"], "y": ["B"]})
    assert later.feature_table("shop")["count"].to_list() == [3, 0, 2, 1]


def test_an_update_in_another_letter_case_adds_to_the_same_groups(colours):
    shouted = pl.DataFrame({"COLOUR": ["RED", "BLUE"], "Y": ["a", "b"]})
    assert_same_tables(classic(colours).update(shouted), classic(colours).update(colours[2:4]))


def test_an_update_says_when_the_cuts_no_longer_suit():
    model = classic(customers())
    model.update(customers(seed=1))  # a warning here would fail the test
    with pytest.warns(tb.TableBayesWarning, match='cuts no longer suit "age"'):
        model.update(customers(seed=1).with_columns(pl.col("age") * 12))


def test_a_weighted_update_keeps_its_groups_and_weights():
    data, more = customers(400), customers(200, seed=1)
    model = tb.fit(data, "y")
    updated = model.update(more)
    kept = ["feature", "group", "weight"]
    assert updated.feature_table().select(kept).equals(model.feature_table().select(kept))
    assert updated.feature_table()["count"].to_list() == oracle.recount(updated, pl.concat([data, more]))
    assert "in none of its groups" in model.update(more.with_columns(plan=pl.lit("gold"))).notes[-1]
    with pytest.raises(tb.TableBayesError, match='"C" is new'):
        model.update(more.with_columns(y=pl.lit("C")))


def test_a_weighted_update_says_when_the_rows_have_outgrown_it():
    model = tb.fit(customers(300).drop("joined"), "y").update(customers(300, seed=1))  # no warning yet
    with pytest.warns(tb.TableBayesWarning, match="10 times the rows.*new fit"):
        model.update(customers(2400, seed=2))


def test_merge_refuses_what_does_not_add_and_names_the_way():
    a, b = customers(300), customers(300, seed=1)
    with pytest.raises(tb.TableBayesError, match=r"different cuts.*bins=model"):
        tb.merge([classic(a), classic(b)])
    with pytest.raises(tb.TableBayesError, match="smoothing differs"):
        tb.merge([classic(a), classic(a, smoothing=2)])
    with pytest.raises(tb.TableBayesError, match="weighted models cannot be merged"):
        tb.merge([tb.fit(a, "y")] * 2)


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_batches_threads_and_row_order_make_no_difference(method, monkeypatch):
    data = customers(3000, classes=3)
    model = tb.fit(data, "y", method=method)
    assert_same_tables(tb.fit(data.sample(fraction=1, shuffle=True, seed=1), "y", method=method), model)
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 1000)
    sampled = tb.fit(data, "y", method=method, n_jobs=1)
    monkeypatch.setattr(memory, "BATCH_ROWS", (137, 137))
    assert_same_tables(tb.fit(data, "y", method=method, n_jobs=3), sampled)


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_values_that_the_sample_missed_are_still_counted(method, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 200)
    random = np.random.default_rng(0)
    data = pl.DataFrame({"x": random.zipf(1.6, 1500).astype(str), "y": random.choice(["A", "B"], 1500)})
    data = data.with_columns(pl.when(pl.int_range(1500) % 100 > 0).then("x"))
    table = tb.fit(data, "y", method=method).feature_table()
    assert table["count"].sum() == 1500
    assert method == "weighted" or set(table["values"].explode().drop_nulls()) == set(data["x"].drop_nulls())


def test_merge_joins_spellings_as_update_does(colours):
    model, shouted = (
        classic(colours),
        colours.select(
            pl.all().str.to_uppercase(),
        ).with_columns(pl.col("y").str.to_lowercase()),
    )
    assert_same_tables(tb.merge([model, classic(shouted, bins=model)]), classic(pl.concat([colours] * 2)))


def test_an_update_uses_the_model_s_weight_column_and_checks_the_target(colours):
    model = classic(colours.with_columns(n=2), sample_weight="n")
    assert model.update(colours.with_columns(n=3)).class_table()["count"].to_list() == [15, 10]
    with pytest.warns(tb.TableBayesWarning, match='weights in "n"'):
        model.update(colours)
    with pytest.raises(tb.TableBayesError, match="continuous"):
        classic({"x": [1, 2], "y": [0, 1]}).update({"x": range(50), "y": np.arange(50) / 7})


def test_a_weighted_model_takes_a_class_in_two_spellings():
    model = tb.fit({"x": ["p", "q"]}, ["no", "yes"])
    assert model.update({"x": ["p", "q", "q"]}, ["no", "yes", "YES"]).class_table()["count"].to_list() == [2, 3]


def test_update_names_a_new_class_and_refuses_a_feature_as_the_target(colours):
    model = classic(colours)
    assert model.update({"colour": ["red"], "y": ["C"]}).notes == ('The class "C" is new to the model.',)
    with pytest.raises(tb.TableBayesError, match="is a feature"):
        model.update(colours, "colour")
