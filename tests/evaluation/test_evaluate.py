import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from support.tables import classic, customers

import tablebayes as tb
from tablebayes.io import memory


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("weighed", [False, True])
def test_scores_equal_scikit_learn_s(classes, weighed, monkeypatch):
    monkeypatch.setattr(memory, "BATCH_ROWS", (300, 300))
    model, new = tb.fit(customers(classes=classes), "y"), customers(1000, seed=1, classes=classes)
    weights = np.random.default_rng(0).integers(1, 4, 1000) if weighed else None
    found = model.evaluate(new, "y", sample_weight=weights)
    y, predicted, stated = new["y"].to_numpy(), model.predict(new), model.predict_proba(new)
    given = {"sample_weight": weights}
    assert (found.basis, found.held_out) == ("unknown rows", None)
    assert found.accuracy == pytest.approx(metrics.accuracy_score(y, predicted, **given))
    assert found.baseline_accuracy == pytest.approx(max(np.average(y == c, weights=weights) for c in model.classes))
    assert found.log_loss == pytest.approx(metrics.log_loss(y, stated, **given))
    ranked = stated[:, 1] if classes == 2 else stated
    assert found.auc == pytest.approx(metrics.roc_auc_score(y, ranked, multi_class="ovr", **given), abs=1e-6)
    assert found.confusion == metrics.confusion_matrix(y, predicted, **given).tolist()
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        y, predicted, average=None, zero_division=0, **given
    )
    assert [c.precision or 0 for c in found.classes] == pytest.approx(precision)
    assert [c.recall for c in found.classes] == pytest.approx(recall)
    assert metrics.auc(*zip(*found.classes[0].roc, strict=True)) == pytest.approx(found.classes[0].auc, abs=0.005)


def test_auc_stays_accurate_past_the_scores_that_it_keeps():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 150_000)
    X = random.normal(size=(150_000, 8)) + 0.3 * y[:, None]
    model = classic(X[:5000], y[:5000], bins=10)
    expected = metrics.roc_auc_score(y[5000:], model.predict_proba(X[5000:])[:, 1])
    assert model.evaluate(X[5000:], y[5000:]).auc == pytest.approx(expected, abs=1e-5)


def test_calibration_by_hand(colours):
    found = classic(colours).evaluate({"colour": ["red"] * 4 + ["blue"], "y": list("AAABB")})
    assert [(b.rows, b.observed) for b in found.calibration] == [(4, 0.25), (1, 1)]
    assert [b.stated for b in found.calibration] == pytest.approx([5 / 29, 5 / 7])


def test_training_rows_are_never_shown_as_held_out():
    random = np.random.default_rng(0)
    data = pl.DataFrame({"code": random.integers(0, 300, 600).astype(str), "y": random.choice(["A", "B"], 600)})
    model = classic(data)
    honest, flattering = model.evaluate(data.reverse()), model.evaluate(data, cv=0)
    assert (honest.basis, honest.held_out, honest.rows) == ("cross-validation", True, 600)
    assert (flattering.basis, flattering.held_out) == ("training rows", False)
    assert honest.accuracy < 0.57
    assert flattering.accuracy > 0.7
    assert "not held out" in repr(flattering)


def test_a_part_of_the_training_rows_is_never_called_held_out():
    data = customers(400)
    model = tb.fit(data, "y")
    for found in (model.evaluate(data[:100]), model.evaluate(data, sample_weight=np.arange(400) % 7 + 0.5)):
        assert not found.held_out
    assert "cannot know" in model.evaluate(data[:100]).description


def test_rows_that_overlap_the_training_rows_are_recognised():
    data = customers(3000)
    model = tb.fit(data[:2400], "y")
    assert [model.evaluate(rows).held_out for rows in (data, data[:1800], data[2400:])] == [False, False, None]


def test_cross_validation_repeats_the_user_s_options(tmp_path):
    data = customers()
    tb.fit(data, "y", pairs=0, bins={"age": [20]}, exclude="spend").save(tmp_path / "model.json")
    limited = tb.load(tmp_path / "model.json")
    on_new_rows = limited.evaluate(customers(8000, seed=1)).log_loss
    assert limited.evaluate(data).log_loss == pytest.approx(on_new_rows, rel=0.03)
    assert tb.fit(data, "y").evaluate(data).log_loss < 0.8 * on_new_rows


def test_classes_that_the_model_does_not_know(colours):
    model = classic(colours)
    found = model.evaluate({"colour": ["red", "red", "red"], "y": ["a", "C", None]})
    assert found.accuracy == 0.5
    assert "1 row without a target" in found.notes[0]
    assert '"C"' in found.notes[1]
    with pytest.raises(tb.TableBayesError, match="spell the classes the same way"):
        model.evaluate({"colour": ["red"], "y": ["A."]})


@pytest.mark.filterwarnings("ignore:.*likely leak")
def test_the_stability_index_by_hand(colours):
    (drift,) = classic(pl.concat([colours] * 100)).evaluate({"colour": ["red"] * 100 + ["blue"] * 400}).drift
    assert drift.psi == pytest.approx(0.4 * np.log(0.6 / 0.2) + 0.4 * np.log(0.8 / 0.4))
    assert (drift.moved, drift.group, drift.share_before, drift.share_now) == (True, "blue", 0.4, 0.8)
    assert [(each.group, each.before, each.now) for each in drift.groups] == [("blue", 0.4, 0.8), ("red", 0.6, 0.2)]


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_drift_names_only_the_features_that_moved(method):
    def with_codes(rows, seed):
        codes = np.random.default_rng(seed).integers(0, 1500, rows)
        return customers(rows, seed).with_columns(code=pl.Series([f"c{code}" for code in codes]))

    model = tb.fit(with_codes(2000, 0), "y", method=method)
    assert model.evaluate(with_codes(60, 1)).moved == model.evaluate(with_codes(3000, 1)).moved == []
    changed = with_codes(1000, 1).with_columns(pl.col("age") + 25, pl.col("plan").replace("pro", "gold"))
    assert set(model.evaluate(changed).moved) == set(model.evaluate(changed.drop("y")).moved) == {"age", "plan"}
    assert model.evaluate(changed.drop("y")).accuracy is None


def test_a_threshold_or_costs_change_the_prediction(colours):
    model, red = classic(colours), {"colour": ["red"]}  # P(B | red) = 5/29
    assert [model.predict(red, threshold=t)[0] for t in (0.17, 0.18, {"A": 0.9}, {"A": 0.8})] == list("BABA")
    assert [model.predict(red, costs={("B", "A"): cost})[0] for cost in (4.7, 4.9)] == ["A", "B"]
    assert model.predict(red, costs=[[0, 1], [5, 0]])[0] == "B"
    assert model.evaluate(red | {"y": ["B"]}, threshold=0.1).accuracy == 1
    for bad in ({"threshold": 2}, {"threshold": {"C": 0.5}}, {"costs": [1, 2]}, {"threshold": 0.5, "costs": {}}):
        with pytest.raises(tb.TableBayesError):
            model.predict(red, **bad)


def test_the_command(cli):
    customers().write_csv("train.csv")
    customers(500, seed=1).write_csv("new.csv")
    cli("fit", "train.csv", "--target", "y")
    as_json = json.loads(cli("evaluate", "model.json", "new.csv", "--json").out)
    assert as_json == tb.load("model.json").evaluate("new.csv").to_dict()
    assert f"{as_json['accuracy']:.1%}" in cli("evaluate", "model.json", "new.csv").out
    with_model = cli("evaluate", "model.json", "train.csv", "--cv", 3).out
    assert "3-fold cross-validation on 2,000 rows" in with_model
    assert cli("evaluate", "train.csv", "--target", "y", "--cv", 3).out == with_model


def test_a_table_of_counts_is_cross_validated_as_its_rows(tmp_path):
    counts = pl.DataFrame({"x": list("aabb"), "y": ["no", "yes"] * 2, "n": [700, 300, 300, 700]})
    tb.fit(counts, "y", sample_weight="n").save(tmp_path / "model.json")
    found = tb.load(tmp_path / "model.json").evaluate(counts)  # it remembers which column holds the weights
    assert (found.basis, found.rows, found.accuracy) == ("cross-validation", 2000, 0.7)


def test_a_cost_frame_is_read_by_its_labels(colours):
    costs = pd.DataFrame([[0, 5], [1, 0]], index=["B", "A"], columns=["B", "A"])
    assert classic(colours).predict({"colour": ["red"]}, costs=costs).tolist() == ["B"]


def test_cross_validation_keeps_to_the_models_classes():
    data = customers()
    model, rows = tb.fit(data, "y"), pl.int_range(pl.len())
    shouted = data.with_columns(y=pl.when(rows % 3 == 0).then(pl.col("y").str.to_uppercase()).otherwise("y"))
    assert model.evaluate(shouted, cv=3).log_loss == pytest.approx(model.evaluate(data, cv=3).log_loss, rel=0.05)
    strangers = data.with_columns(y=pl.when(rows < 500).then(pl.lit("maybe")).otherwise("y"))
    evaluation = model.evaluate(strangers, cv=3)
    assert (evaluation.rows, np.sum(evaluation.confusion)) == (data.height, data.height)
    assert (evaluation.actual_classes[-1], sum(evaluation.confusion[-1])) == ("(not in the model)", 500)
    assert np.trace(evaluation.confusion) / data.height == pytest.approx(evaluation.accuracy)


def test_rows_without_a_target_still_show_drift():
    model, new = classic(customers()), customers(seed=1)
    older = new.with_columns(pl.col("age") + 40, y=pl.lit(None, pl.String))
    assert model.evaluate(pl.concat([new.head(200), older])).moved == ["age"]
    found = model.evaluate(older)
    assert (found.basis, found.moved) == ("no target", ["age"])


def test_a_fold_without_a_class_keeps_the_priors():
    data = pl.DataFrame({"x": ["k"] * 20 + ["z"], "y": [*"A" * 15, *"B" * 5, "C"]})
    found = classic(data, priors=[0.05, 0.9, 0.05]).evaluate(data)
    assert [row[0] for row in found.confusion] == [0, 0, 0]


def test_tables_without_counts_do_not_call_any_rows_new():
    data = customers(300)
    model = classic(data)
    bare = tb.from_tables(model.class_table().drop("count"), model.feature_table().drop("count"))
    found = bare.evaluate(data, "y")
    assert (found.basis, found.held_out) == ("unknown rows", None)


@pytest.mark.parametrize("by_weight", [False, True])
def test_copies_of_a_row_are_not_held_out_from_it(by_weight):
    random = np.random.default_rng(0)
    noise = pl.DataFrame(random.normal(size=(300, 8))).with_columns(y=random.integers(0, 2, 300))
    data, options = (noise, {"sample_weight": [20] * 300}) if by_weight else (pl.concat([noise] * 20), {})
    model = tb.fit(data, "y", **options)
    found = model.evaluate(data, **options)
    assert found.auc < 0.6
    assert "kept together the copies" in found.description


def test_rows_that_repeat_by_chance_are_no_copies():
    assert tb.fit(customers(20_000).select("plan", "member", "town", "age", "y"), "y").notes == ()
