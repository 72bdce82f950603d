import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.tables import assert_same_tables, classic, customers

import tablebayes as tb


def saved(writer, name):
    def convert(frame, folder):
        writer(frame, folder / name)
        return folder / name

    return convert


FORMS = {
    "pandas": lambda frame, _: frame.to_pandas(date_as_object=True),
    "pandas objects": lambda frame, _: frame.to_pandas(date_as_object=True).astype(object),
    "pandas on Arrow": lambda frame, _: frame.to_pandas(use_pyarrow_extension_array=True),
    "arrow": lambda frame, _: frame.to_arrow(),
    "dict": lambda frame, _: frame.to_dict(as_series=False),
    "records": lambda frame, _: frame.to_dicts(),
    "categories": lambda frame, _: frame.cast({"plan": pl.Categorical, "y": pl.Categorical}),
    "csv": saved(pl.DataFrame.write_csv, "table.csv"),
    "parquet": saved(pl.DataFrame.write_parquet, "table.parquet"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_model_and_scores(form, tmp_path):
    frame = customers(500)
    model, data = tb.fit(frame, "y"), FORMS[form](frame, tmp_path)
    assert_same_tables(tb.fit(data, "y"), model)
    np.testing.assert_array_equal(model.predict_proba(data), model.predict_proba(frame))


@pytest.mark.parametrize(
    "layout", [np.asfortranarray, np.float32, np.int16, lambda X: np.repeat(X, 2, 1)[:, ::2], list]
)
def test_any_layout_of_an_array_gives_the_same_scores(layout):
    X = np.random.default_rng(0).integers(0, 20, (700, 3)).astype(float)
    y = X.sum(axis=1) > 30
    np.testing.assert_array_equal(tb.fit(layout(X), y).predict_proba(layout(X)), tb.fit(X, y).predict_proba(X))


def test_a_mixed_object_array():
    table = classic(np.array([[1.5, "x"], [2.5, "y"]], object), ["A", "B"]).feature_table()
    assert table.filter(pl.col("class") == "A")["group"].to_list() == ["<= 2", "> 2", "x", "y"]


@pytest.mark.parametrize(
    "labels",
    [
        [2.0, 10.0],
        [2, 10],
        [False, True],
        ["01", "1"],
        [date(2024, 1, 1), date(2024, 2, 1)],
        [datetime(2024, 1, 1), datetime(2024, 2, 1, 9)],
    ],
)
def test_labels_come_back_as_they_went_in(labels, tmp_path):
    data = {"x": ["q", "p"]}
    classic(data, labels[::-1]).save(tmp_path / "model.json")
    model = tb.load(tmp_path / "model.json")
    for found in (model.classes, model.predict(data).tolist()[::-1], list(model.predict_row({"x": "p"}))):
        assert [(label, type(label)) for label in found] == [(label, type(label)) for label in labels]


def test_columns_are_matched_by_name():
    data = pl.DataFrame({"a": list("ppq"), "b": list("qpq"), "y": list("AAB")})
    model = classic(data)
    expected = model.predict_proba(data)
    np.testing.assert_array_equal(model.predict_proba(data.with_row_index("id").select("b", "id", "a")), expected)
    np.testing.assert_array_equal(model.predict_proba(data.drop("y").to_numpy()), expected)
    with pytest.raises(tb.TableBayesError, match='no column "b"'):
        model.predict(data.drop("b"))
    with pytest.raises(tb.TableBayesError, match="1 column without names"):
        model.predict(np.array([["p"]]))


def test_one_row_may_leave_columns_out_but_not_misspell_them():
    model = tb.fit(customers(), "y")
    blank = dict.fromkeys(customers(1).columns)
    assert model.predict_row({"AGE": "41", "id": 7}) == model.predict_row(blank | {"age": np.int64(41)})
    with pytest.raises(tb.TableBayesError, match='is it "spent"'):
        model.predict_row({"age": 41, "spent": 3.0})


def test_unreadable_values_are_not_passed_over_in_silence():
    model, rows = tb.fit(customers(), "y"), customers(3)
    with pytest.warns(tb.TableBayesWarning, match='"age": 1 unreadable value'):
        model.predict(rows.with_columns(age=pl.Series(["41", "old", None])))


def test_no_rows_give_no_predictions():
    model, empty = tb.fit(customers(), "y"), customers().clear()
    assert (model.predict(empty).shape, model.predict_proba(empty).shape, len(model.explain(empty))) == (
        (0,),
        (0, 2),
        0,
    )


@pytest.mark.parametrize(
    ("data", "target", "cause"),
    [
        ({"x": [1, 2], "Churn": [0, 1]}, "chrun", 'did you mean "Churn"'),
        ({"x": [1, 2]}, [0, 1, 1], "2 rows but there are 3 labels"),
        ({"x": [1, 2]}, ["A", "A"], "only one class"),
        ({"x": [1, 2]}, [None, None], "empty in every row"),
        ({"x": range(50)}, np.arange(50) / 7, "continuous"),
        ({"x": range(5000)}, np.arange(5000) // 2, "limit for classes"),
        ({"y": [0, 1]}, "y", "no column to learn from"),
        (np.arange(4), [0, 1, 0, 1], "reshape"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], 'named "a"'),
        (42, "y", "cannot read"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, target, cause):
    with pytest.raises(tb.TableBayesError, match=cause):
        tb.fit(data, target)


def test_a_model_prints_its_tables_as_text():
    model = classic({"order": ["O'Neil", "[red]\x1b[2J"], "y": ["</script>", "=1+1"]})
    assert "[red]\\x1b[2J" in repr(model)
    assert "0.6667" in repr(model)
    assert "&lt;/script&gt;" in model._repr_html_()
    assert "</script>" not in model._repr_html_()


def test_many_threads_can_share_a_model():
    data = customers()
    model, expected = tb.fit(data, "y"), tb.fit(data, "y").predict_proba(data)
    with ThreadPoolExecutor(8) as pool:
        assert all(np.array_equal(found, expected) for found in pool.map(model.predict_proba, [data] * 16))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(data), expected)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("form", [pl.DataFrame.clone, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow])
def test_a_model_works_after_a_fork(form):
    frame = customers(150_000)
    frame.group_by("plan").len()  # starts Polars' own threads, which the child will not have
    data, few = form(frame), form(frame[:500])
    model = tb.fit(data, "y")
    expected = model.predict_proba(data)

    def child():
        assert np.array_equal(model.predict_proba(data), expected)
        assert np.array_equal(tb.fit(data, "y").predict_proba(data), expected)
        assert model.predict_row(row)["A"] == pytest.approx(expected[0, 0])
        assert all([len(model.explain(few)), len(model.feature_table()), model.evaluate(few).rows])

    row = frame.row(0, named=True)
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    process.kill()
    assert process.exitcode == 0


@pytest.mark.parametrize(
    "form", [lambda frame: frame.to_pandas(use_pyarrow_extension_array=True), pl.DataFrame.to_arrow]
)
def test_long_arrow_texts_keep_their_names_places_and_gaps(form):
    frame = pl.concat([customers(6_000, seed) for seed in (0, 1)], rechunk=False)
    frame = frame.select(pl.col("plan").reverse().alias("1"), pl.all(), pl.col("age").cast(pl.String).alias("0") + "y")
    assert_same_tables(classic(form(frame)), classic(frame))


def test_a_frame_and_a_file_spell_values_for_each_other(tmp_path):
    (tmp_path / "train.csv").write_text("code,y\n1,A\n1,A\nx,B\n?,B\n?,B\n")
    from_file = classic(tmp_path / "train.csv")
    np.testing.assert_array_equal(
        from_file.predict_proba({"code": ["?", "1.0"]}), from_file.predict_proba({"code": [None, "1"]})
    )
    from_frame = classic({"region": ["NA", "NA", "Europe"], "y": ["NA", "NA", "no"]})
    (tmp_path / "new.csv").write_text("region,y\nNA,NA\n")
    np.testing.assert_array_equal(
        from_frame.predict_proba(tmp_path / "new.csv"), from_frame.predict_proba({"region": ["NA"]})
    )
    assert from_frame.update(tmp_path / "new.csv").class_table()["count"].to_list() == [3, 1]


def test_unnamed_columns_match_with_or_without_the_target():
    table = np.array([[0, 1, 7], [0, 1, 7], [1, 2, 7]])
    model = classic(table, "column_1")
    assert model.predict(table).tolist() == model.predict(table[:, 1:]).tolist() == [0, 0, 1]


def test_a_header_of_numbers_and_a_rule_below_it_are_not_rows(tmp_path):
    (tmp_path / "train.csv").write_text("2023,2024,y\n----,----,-\n1,9,A\n2,8,A\n9,1,B\n8,2,B\n")
    (tmp_path / "new.csv").write_text("2024,2023\n9,1\n1,9\n")
    model = classic(tmp_path / "train.csv")
    assert model.classes == model.predict(tmp_path / "new.csv").tolist() == ["A", "B"]


def test_times_of_day_are_seconds():
    table = classic({"at": [time(8), time(9), time(17), time(18)], "y": list("AABB")}).feature_table()
    assert 9 * 3600 <= table["high"][0] < 17 * 3600


@pytest.mark.parametrize("dtype", [object, "category", pd.StringDtype("python")])
def test_long_pandas_text_columns_of_any_dtype_give_the_same_model(dtype):
    frame = customers(12_000).select("plan", "town", "y")
    assert_same_tables(classic(frame.to_pandas().astype("category").astype(dtype)), classic(frame))
