"""Cut-offs, the score's drift, and evaluating part by part."""

import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.stats import ks_2samp
from support.applicants import applicants

import tablebayes as tb

DATA, NEW = applicants(6_000), applicants(4_000, seed=1)


@pytest.fixture(scope="module")
def model():
    return tb.fit(DATA, "y")


def test_gini_ks_and_gains_by_hand():
    rows = {
        "grade": list("a" * 10 + "b" * 30 + "c" * 60),
        "y": [1] * 8 + [0] * 2 + [1] * 9 + [0] * 21 + [1] * 3 + [0] * 57,
    }
    found = tb.fit(rows, "y", method="classic", smoothing=0).evaluate(rows, cv=0)
    assert found.positive == "1"
    assert found.ks == pytest.approx(17 / 20 - 23 / 80)
    assert found.gini == pytest.approx(2 * (8 * 79 + 9 * 67.5 + 3 * 28.5) / 1_600 - 1)
    gains = {gain.top: [gain.cutoff, gain.rows, gain.hit_rate, gain.lift, gain.reached] for gain in found.gains}
    assert gains[0.05] == gains[0.1] == pytest.approx([0.7999, 10, 0.8, 4, 0.4])
    assert gains[0.2] == gains[0.4] == pytest.approx([0.2999, 40, 0.425, 2.125, 0.85])
    assert gains[1] == pytest.approx([0.04999, 100, 0.2, 1, 1])


def test_a_cutoff_picks_the_rows_that_the_table_says(model):
    found, is_bad = model.evaluate(NEW), (NEW["y"] == "bad").to_numpy()
    stated = model.predict_proba(NEW)[:, 0]
    assert found.ks == pytest.approx(ks_2samp(stated[is_bad], stated[~is_bad]).statistic)
    assert found.calibrated_class == "bad"
    for gain in found.gains:
        picked = model.predict(NEW, threshold={"bad": gain.cutoff}) == "bad"
        assert (picked.sum(), is_bad[picked].mean()) == pytest.approx((gain.rows, gain.hit_rate))
        assert gain.top <= picked.mean() < gain.top + 0.02


def test_a_rare_class_gets_ten_bands_and_a_summary_that_leads_with_ranking():
    random = np.random.default_rng(0)
    y = random.random(30_000) < 0.004
    X = random.normal(size=(30_000, 3)) + 0.5 * y[:, None]
    found = tb.fit(X[::2], y[::2], method="classic", bins=10).evaluate(X[1::2], y[1::2])
    assert [band.rows for band in found.calibration] == pytest.approx([1_500] * 10, rel=0.15)
    assert repr(found).index("Gini") < repr(found).index("accuracy")


@pytest.mark.parametrize("shift", [0, 0.25, 0.5])
def test_the_score_s_index_is_near_that_of_the_training_rows_tenths(model, shift):
    new = applicants(4_000, seed=2, shift=shift).drop("y")
    old, now = (model.predict_proba(rows)[:, 0] for rows in (DATA, new))
    edges = np.quantile(old, np.arange(1, 10) / 10)
    old, now = (np.bincount(edges.searchsorted(own)) / len(own) for own in (old, now))
    psi, drift = np.sum((now - old) * np.log(now / old)), model.evaluate(new).score_drift
    assert drift.psi == pytest.approx(psi, rel=0.2, abs=0.01)
    assert drift.moved == (psi > 0.1)


def test_the_score_moves_where_no_feature_does():
    random = np.random.default_rng(0)
    X = random.normal(size=(8_000, 12))
    model = tb.fit(X, X.sum(axis=1) + random.normal(size=8_000) > 1)
    found = model.evaluate(random.normal(0.17, size=(4_000, 12)))
    assert (found.moved, found.score_drift.moved) == ([], True)


def test_each_part_is_scored_as_it_would_be_alone(model):
    new = NEW.with_columns(branch=pl.Series([10, 9, None, 9] * 1_000))
    parts = model.evaluate(new, by="branch").by
    assert list(parts) == ["9", "10", "(missing)"]
    alone = model.evaluate(new.filter(branch=10))
    assert (parts["10"].gini, parts["10"].gains, parts["10"].drift) == (alone.gini, alone.gains, alone.drift)


def test_spellings_that_the_model_reads_as_one_are_one_part(colours):
    new = colours.with_columns(colour=pl.Series(["red", "RED", "Red ", "blue", "green"]))
    parts = tb.fit(colours, "y", method="classic").evaluate(new, by="colour", cv=0).by
    assert {label: part.rows for label, part in parts.items()} == {"blue": 1, "green": 1, "red": 3}


def test_months_with_and_without_outcomes(cli):
    months = [
        applicants(900, month, shift=0.8 * (month == 3)).with_columns(day=date(2025, month, 9)) for month in (1, 2, 3)
    ]
    train = pl.concat(months[:2])
    model = tb.fit(train, "y", time="day")
    model.save("model.json")
    pl.concat([months[1][:400], months[2].with_columns(y=None)], how="vertical_relaxed").write_csv("new.csv")
    parts = json.loads(cli("evaluate", "model.json", "new.csv", "--by", "month", "--json").out)["by"]
    found = {name: (own["rows"], own["gini"] is None, own["score_drift"]["moved"]) for name, own in parts.items()}
    assert found == {"2025-02": (400, False, False), "2025-03": (900, True, True)}
    assert "Moved in 2025-Q1" in cli("evaluate", "model.json", "new.csv", "--by", "day:quarter").out
    assert list(model.evaluate(months[2].drop("y"), by="year").by) == ["2025"]


def test_the_parts_of_the_training_rows_are_held_out():
    data = DATA[:600].with_columns(branch=pl.Series(["x", "y"] * 300))
    found = tb.fit(data, "y", exclude="branch").evaluate(data, by="branch", cv=2)
    assert [part.basis for part in found.by.values()] == ["cross-validation"] * 2
    assert np.mean([part.log_loss for part in found.by.values()]) == pytest.approx(found.log_loss)


@pytest.mark.parametrize(("by", "message"), [("month", "no time"), ("region:month", "no dates"), ("debt", "400 parts")])
def test_refusals(model, by, message):
    with pytest.raises(tb.TableBayesError, match=message):
        model.evaluate(NEW, by=by)
