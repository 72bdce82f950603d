"""What `tablebayes fit` prints."""

import re
import shlex

import numpy as np
import polars as pl
import pytest
from rich.cells import cell_len
from support.tables import customers

import tablebayes as tb
from tablebayes.evaluation.estimate import estimate
from tablebayes.training import sample


def score(out, name):
    """The model's figure and the baseline's."""
    return [float(text) for text in re.search(rf"^{name} .* ([\d.]+)%? +([\d.]+)%? *$", out, re.MULTILINE).groups()]


@pytest.mark.parametrize("method", ["weighted", "classic"])
def test_a_small_table_is_cross_validated_and_the_next_steps_run(cli, method):
    rows = customers(200)
    rows.write_csv("my data.csv")
    _, out, err = cli("fit", "my data.csv", "-t", "y", "--method", method)
    model = tb.load("model.json")
    found = model.evaluate("my data.csv")
    assert "By 5-fold cross-validation." in out
    assert score(out, "log-loss") == pytest.approx([found.log_loss, found.baseline_log_loss], abs=5e-4)
    assert out.split("─\n")[2].startswith(model.importance()["feature"][0])
    steps = [shlex.split(line, comments=True)[1:] for line in err.splitlines() if line.startswith("  tablebayes")]
    assert [step[0] for step in steps] == ["show", "evaluate", "explain", "predict"]
    assert all(cli(*(word.replace("NEW_DATA", "my data.csv") for word in step)).status == 0 for step in steps)


def test_a_larger_table_has_the_fit_s_own_scores_which_are_called_optimistic(cli):
    customers(3000).write_csv("data.csv")
    out = cli("fit", "data.csv", "-t", "y", "--priors", "0.8,0.2").out
    fresh = tb.load("model.json").evaluate(customers(10_000, seed=1))
    assert "Optimistic" in out
    assert score(out, "log-loss") == pytest.approx([fresh.log_loss, fresh.baseline_log_loss], abs=0.05)
    assert score(out, "AUC") == pytest.approx([fresh.auc, 0.5], abs=0.02)


@pytest.mark.parametrize("bar", [4.5, 1.5], ids=["class", "group"])
def test_what_is_rare_counts_by_its_share_of_the_table_and_not_of_the_sample(monkeypatch, bar):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 3000)
    random = np.random.default_rng(0)
    flag, x = random.random(60_000) < 0.005, random.normal(size=60_000)
    rows = pl.DataFrame({"flag": flag, "x": x, "y": x + 6 * flag + random.logistic(size=60_000) > bar})
    model = tb.fit(rows, "y")
    found, whole = estimate(model.state, model.held_out, None), model.evaluate(rows, cv=0)
    assert (found.log_loss, found.auc) == pytest.approx((whole.log_loss, whole.auc), rel=0.03)


@pytest.mark.parametrize("method", ["weighted", "classic"])
def test_many_long_names_and_classes_fit_one_screen_and_few_rows_get_no_score(cli, method):
    random, labels = np.random.default_rng(0), np.arange(500) % 50
    columns = {
        f"一个很长很长的名字 for measurement {at}": random.normal(size=500)
        + (at < 9) * random.normal(size=50)[labels] * 3
        for at in range(110)
    }
    others = {"id": range(500), "same": [1] * 500, "y": [f"the family of products numbered {n}" for n in labels]}
    pl.DataFrame(columns | others).write_csv("data.csv")
    _, out, err = cli("fit", "data.csv", "-t", "y", "--method", method)
    lines = (out + err).splitlines()
    assert len(lines) <= 30
    assert max(cell_len(line.rstrip()) for line in lines) <= 80
    assert "Not scored" in out
    assert len(set(re.findall(r"measurement (\d+)", out.partition("importance")[2].partition("more, with")[0]))) == 5


def test_each_class_is_given_the_group_that_speaks_for_it(cli, colours):
    colours.write_csv("data.csv")
    assert "blue → B, red → A" in cli("fit", "data.csv", "-t", "y", "--method", "classic").out


def test_rows_that_cannot_be_cross_validated_are_still_fitted(cli, colours):
    colours.with_columns(shop=1).write_csv("data.csv")
    status, out, err = cli("fit", "data.csv", "-t", "y", "--method", "classic", "--entity", "shop")
    assert (status, "Not scored" in out, "Warning" in err) == (0, True, False)


@pytest.mark.parametrize(
    ("options", "line"), [([], '2 classes: "A" 60.0%'), (["--priors", "uniform"], 'with the priors: "A" 50.0%')]
)
def test_priors_are_not_passed_off_as_the_shares_of_the_rows(cli, colours, options, line):
    colours.write_csv("data.csv")
    assert line in cli("fit", "data.csv", "-t", "y", "--method", "classic", *options).out
