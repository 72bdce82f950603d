"""Columns that are absent, recoded or empty when a model is used, and damaged things on disk."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.random_models import every_transform, feature_of, model_of, random_model, random_rows, with_named_missing

import tablebayes as tb
from tablebayes.base.kinds import Kind
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Input

COUNTS = [[79, 19], [19, 79]]
COLOUR = Categories.each_alone(Input.of("colour", Kind.TEXT), ["blue", "red"])
SIZE = Intervals(Input.of("size", Kind.NUMBER), (0.0,))


def model_with(*sides):
    return tb.Model(model_of([feature_of(side, COUNTS) for side in sides]))


def test_a_column_of_weight_0_is_not_needed(cli):
    model = tb.Model(model_of([feature_of(COLOUR, COUNTS), feature_of(SIZE, COUNTS, weight=0)], method="weighted"))
    rows = pl.DataFrame({"colour": ["blue", "red"], "y": ["A", "B"]})
    assert model.predict_proba(rows)[:, 0] == pytest.approx([0.8, 0.2])
    assert model.predict_row({"colour": "blue", "sizes": 3})["A"] == pytest.approx(0.8)
    assert model.explain(rows)["feature"].drop_nulls().unique().to_list() == ["colour"]
    assert model.evaluate(rows).accuracy == 1
    assert [drift.feature for drift in model.evaluate(rows.drop("y")).drift] == ["colour"]
    assert len(model.evaluate(rows.drop("y").with_columns(size=1.0)).drift) == 2
    model.save("model.json")
    rows.write_csv("rows.csv")
    for command in ("predict", "explain", "evaluate", "report"):
        assert cli(command, "model.json", "rows.csv").status == 0
    with pytest.raises(tb.TableBayesError, match='no column "colour"'):
        model.predict_proba({"size": [1.0]})


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"colour": ["R", "B", "R", "red"]}, '"colour": 3 unseen values.*most of the column'),
        ({"colour": [None, "NA", "", None]}, '"colour" is empty in all 4 rows'),
        ({"size": [None] * 4}, '"size" is empty in all 4 rows'),
    ],
)
def test_a_column_that_is_mostly_unseen_or_newly_empty_gives_a_warning(change, warning):
    rows = {"colour": ["red", "blue", "green", None], "size": [1.0, None, None, None]}
    pair = tb.Model(model_of([feature_of([COLOUR, SIZE], np.ones((2, 2, 2)))]))
    for model in (model_with(COLOUR, SIZE), pair):
        model.predict(rows)  # a warning would be an error
        with pytest.warns(tb.TableBayesWarning, match=warning):
            model.predict(rows | change)


def test_a_column_that_was_mostly_empty_in_training_may_be_empty():
    sparse = Intervals(SIZE.input, (), missing=True)
    model = tb.Model(model_of([feature_of(sparse, [[1, 3], [99, 97]])]))
    assert model.predict({"size": [None] * 20}).tolist() == ["A"] * 20


def test_other_values_give_a_warning_only_if_the_usual_ones_are_gone():
    model = tb.Model(model_of([feature_of(Categories(COLOUR.input, (("red",), ())), [[90, 70], [10, 30]])]))
    model.predict({"colour": ["red", *"abcdefgh"]})
    with pytest.warns(tb.TableBayesWarning, match='"colour" has none of its usual values in all 8 rows'):
        model.predict({"colour": [*"abcdefgh"]})


def test_a_misspelt_chinese_key_is_refused():
    model = model_with(COLOUR, Intervals(Input.of("年龄", Kind.NUMBER), (30.0,)))
    with pytest.raises(tb.TableBayesError, match='is it "年令"'):
        model.predict_row({"colour": "red", "年令": 41})


@pytest.mark.parametrize(
    ("categories", "values", "chances"),
    [
        (["no", "yes"], [False, True], [0.8, 0.2]),
        (["N", "Y"], [0, 1], [0.8, 0.2]),
        (["F", "M"], [False, True], [0.5, 0.5]),
        (["007", "1.50"], [7.0, 1.5], [0.8, 0.2]),
        (["007", "07"], [7, 70], [0.5, 0.5]),
        (["3.1", "3.10"], ["3.1", "3.10"], [0.8, 0.2]),
    ],
)
def test_a_category_is_known_in_the_type_that_another_reader_gave_it(categories, values, chances):
    model = model_with(Categories.each_alone(COLOUR.input, categories))
    assert model.predict_proba({"colour": values})[:, 0] == pytest.approx(chances)


@pytest.mark.parametrize(
    "damage",
    [
        lambda document: document["features"][0].update(name="\ud800"),
        lambda document: document["features"][0].update(weight=1e308),
        lambda document: document["features"][0].update(no_evidence=[1e308, 0]),
        lambda document: document["features"][0].update(counts=[[1e308] * 2] * 2),
        lambda document: document.update(adjustment=[-1e308, 1e308]),
        lambda document: document.update(class_counts=[1e308, 1e308]),
    ],
)
def test_a_model_file_with_impossible_contents_is_refused(tmp_path, damage):
    model_with(COLOUR).save(path := tmp_path / "model.json")
    damage(document := json.loads(path.read_text()))
    path.write_text(json.dumps(document))
    with pytest.raises(tb.TableBayesError, match="is damaged"):
        tb.load(path)


def test_a_damaged_cache_of_compiled_code_is_made_again(tmp_path):
    Path(tmp_path, "double.py").write_text(
        "from tablebayes.base.kernels import kernel\n"
        "@kernel('int64(int64)')\ndef double(x):\n    return 2 * x\n"
        "print(double(21))\n"
    )

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, tmp_path / "double.py"], env=environment, text=True)

    run()
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert run() == "42\n"
    assert index.stat().st_size


@pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")
@pytest.mark.parametrize("state", [random_model(3, pairs=3), every_transform(), with_named_missing()])
def test_a_frame_of_one_row_scores_exactly_as_among_others(state):
    model, rows = tb.Model(state), random_rows(state, 0, height=20)
    for frame in (rows, rows.to_pandas()):
        for score in (model.predict_proba, model.predict, model.discriminant):
            np.testing.assert_array_equal([score(frame[at : at + 1])[0] for at in range(len(rows))], score(frame))


def test_a_frame_of_one_row_is_checked_as_any_other():
    model = tb.fit({"colour": ["red", "blue"] * 9, "size": [1.5, 2.5] * 9}, ["a", "b"] * 9, method="classic")
    with pytest.raises(tb.TableBayesError, match='no column "size"'):
        model.predict(pl.DataFrame({"colour": ["red"]}))
    with pytest.raises(tb.TableBayesError, match="more than one column"):
        model.predict(pd.DataFrame([["red", 1.5, 2.5]], columns=["colour", "size", "size"]))
    with pytest.warns(tb.TableBayesWarning, match="1 unreadable value"):
        assert model.predict(pd.DataFrame({"colour": ["blue"], "size": ["big"]})).tolist() == ["b"]


@pytest.mark.parametrize(("at", "odd"), [(0, None), (0, np.nan), (0, 7), (9, None), (9, np.nan), (9, 7)])
def test_a_long_column_of_python_strings_may_hold_other_objects(at, odd):
    model = tb.Model(model_of([feature_of([COLOUR], COUNTS)]))
    cells = np.array(["red", "blue"] * 6_000).astype(object)
    cells[at] = odd
    expected = np.tile([0.8, 0.2], 6_000)
    expected[at] = 0.5
    np.testing.assert_allclose(model.predict_proba(pd.DataFrame({"colour": cells}, dtype=object))[:, 1], expected)
