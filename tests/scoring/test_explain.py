import io
import json

import numpy as np
import polars as pl
import pytest
from support.tables import classic, customers

import tablebayes as tb
from tablebayes.io import memory


def test_an_explanation_by_hand(colours):
    explained = classic(colours).explain({"colour": "red"})
    assert explained.select("row", "feature", "value", "group", "class").rows() == [
        (0, None, None, None, "A"),
        (0, None, None, None, "B"),
        (0, "colour", "red", "red", "A"),
        (0, "colour", "red", "red", "B"),
    ]
    np.testing.assert_allclose(explained["points"], np.log([0.6, 0.4, 4 / 5, 1 / 4]))
    np.testing.assert_allclose(explained["effect"], np.log([1.5, 1 / 1.5, 3.2, 1 / 3.2]) / 2)


def test_no_evidence_is_listed_with_no_points(colours):
    explained = classic(colours).explain({"colour": [None, "green"]}).drop_nulls("feature")
    assert explained.select("value", "group", "points").unique(maintain_order=True).rows() == [
        (None, "(missing)", 0),
        ("green", "(unseen)", 0),
    ]


@pytest.mark.parametrize("method", ["classic", "weighted"])
@pytest.mark.parametrize("classes", [2, 3])
def test_points_add_up_to_the_score_and_are_ordered_by_effect(method, classes, monkeypatch):
    model, new = tb.fit(customers(classes=classes), "y", method=method), customers(100, seed=1, classes=classes)
    monkeypatch.setattr(memory, "BATCH_ROWS", (30, 30))
    explained = model.explain(new)
    sums = explained.group_by("row", "class").agg(pl.sum("points")).sort("row", "class")["points"]
    np.testing.assert_allclose(sums, model.discriminant(new, log=True).ravel(), rtol=1e-12)
    printed = explained.join(model.feature_table(), on=["feature", "class", "group"])
    assert len(printed) == len(explained.drop_nulls("feature"))
    assert printed["points"].equals(printed["points_right"])
    for row, predicted in enumerate(model.predict(new)):
        own = explained.drop_nulls("feature").filter(pl.col("row") == row, pl.col("class") == predicted)
        assert own["effect"].abs().is_sorted(descending=True)


def test_reasons_are_the_largest_effects_for_the_prediction(cli):
    model, new = tb.fit(customers(), "y", pairs=0), customers(50, seed=1)
    model.save("model.json")
    new.write_csv("new.csv")
    written = pl.read_csv(io.StringIO(cli("predict", "model.json", "new.csv", "--reasons", 3).out))
    explained = model.explain(new).drop_nulls("feature").filter(pl.col("effect") > 0).sort("effect", descending=True)
    for number, row in enumerate(written.to_dicts()):
        best = explained.filter(pl.col("row") == number, pl.col("class") == row["prediction"]).head(3)
        reasons = [f"{feature}: {group}" for feature, group in best.select("feature", "group").rows()]
        assert [row[f"reason_{rank}"] for rank in (1, 2, 3)] == [*reasons, None, None, None][:3]
        assert row["effect_1"] == pytest.approx(best["effect"][0], abs=1e-4)


def test_the_command(cli, colours):
    classic(colours).save("model.json")
    colours.write_csv("colours.csv")
    assert 'Row 1: "A", with probability 0.8276' in cli("explain", "model.json", "colours.csv").out
    lines = json.loads(cli("explain", "model.json", "colours.csv", "--row", 4, "--json").out)
    assert [(line["row"], line["value"]) for line in lines] == [(4, None), (4, None), (4, "blue"), (4, "blue")]
    cli("explain", "model.json", "colours.csv", "-o", "all.parquet")
    assert pl.read_parquet("all.parquet")["row"].unique().sort().to_list() == [1, 2, 3, 4, 5]
    assert "no row 6; the data has 5 rows" in cli("explain", "model.json", "colours.csv", "--row", 6).err


def test_a_model_without_features_explains_a_row_by_its_classes():
    model = tb.fit({"x": [1, 1, 1], "y": list("AAB")}, "y", method="classic", bins={"x": []})
    assert model.explain({"x": 1})["points"].to_list() == pytest.approx(np.log([2 / 3, 1 / 3]))
