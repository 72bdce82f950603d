"""What the default method takes from dates, and how it is validated in time."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from support.tables import log_loss

import tablebayes as tb

DAY = 86_400


def events(rows=8_000, days=200, start=0, seed=0, odds=None):
    """Evenings and weekends raise the odds. So does a bad spell that fills the last 20 of the first 200 days."""
    random = np.random.default_rng(seed)
    seconds = np.sort(random.integers(start * DAY, (start + days) * DAY, rows))
    data = pl.DataFrame(
        {"sent": pl.Series(seconds + 19_723 * DAY).cast(pl.Int64) * 10**6, "x": random.normal(size=rows)}
    )
    sent, day = pl.col("sent").cast(pl.Datetime("us")), seconds // DAY
    usual = (
        1.5 * (sent.dt.hour() >= 18)
        + 1.0 * (sent.dt.weekday() >= 6)
        + pl.col("x")
        - 1.5
        + pl.Series(3 * ((day >= 180) & (day < 200)))
    )
    return data.select(sent, "x", y=pl.Series(random.logistic(size=rows)) < (usual if odds is None else odds(sent)))


def weighed(model):
    return {feature.name for feature in model.state.scored}


def test_the_parts_of_a_date_carry_into_the_future_and_its_level_does_not():
    model, later = tb.fit(events(), "y"), events(4_000, start=200, seed=1)
    assert weighed(model) == {"sent", "sent: time of day", "sent: weekday", "x"}
    assert model.predict_proba(later)[:, 1].mean() == pytest.approx(later["y"].mean(), abs=0.06)
    assert log_loss(model, later) < log_loss(tb.fit(events(), "y", exclude="sent"), later) - 0.02
    lines = model.explain(later[:1]).filter(pl.col("feature") == "sent")
    assert lines["points"].to_list() == [0, 0]
    rows = model.feature_table("sent").group_by("group").agg(pl.col("count").sum())["count"]
    assert rows.min() >= 0.04 * 8_000


@pytest.mark.parametrize(("days", "is_used"), [(400, False), (1_200, True)])
def test_a_month_needs_two_years(days, is_used):
    model = tb.fit(events(days=days, odds=lambda sent: 2.0 * (sent.dt.month() == 12) - 1), "y")
    assert weighed(model) - {"sent"} == ({"sent: month"} if is_used else set())


def test_the_gap_between_two_dates(tmp_path):
    random = np.random.default_rng(0)
    ordered, wait = random.integers(19_000, 19_400, 3_000), random.integers(0, 12, 3_000)
    data = pl.DataFrame({"shipped": ordered + wait, "ordered": ordered}).cast(pl.Date)
    data = data.with_columns(y=random.logistic(size=3_000) < 4 * (wait > 7) - 2)
    data.write_csv(tmp_path / "orders.csv")
    model = tb.fit(tmp_path / "orders.csv", "y")
    assert weighed(model) == {"days from ordered to shipped"}
    assert model.predict_row({"ordered": date(2030, 1, 1), "shipped": date(2030, 1, 11)})[True] > 0.8
    for options in ({"pairs": 0}, {"exclude": "days from ordered to shipped"}):
        assert not weighed(tb.fit(data, "y", **options)) - {"ordered", "shipped"}


def test_a_date_of_birth_still_counts():
    random = np.random.default_rng(0)
    born = random.integers(-11_000, 12_000, 3_000)
    model = tb.fit({"born": pl.Series(born).cast(pl.Date)}, random.logistic(size=3_000) < -born / 6_000)
    assert (
        model.predict_row({"born": date(1945, 1, 1)})[True]
        > 0.7
        > 0.3
        > model.predict_row({"born": date(2000, 1, 1)})[True]
    )


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_with_a_time_validation_runs_forward(method, tmp_path):
    """The effect of x turns round halfway, which only a fit on earlier rows is caught out by."""
    data = events(3_000, odds=lambda sent: 3 * pl.col("x") * (2 * (sent < datetime(2024, 4, 10)) - 1))
    tb.fit(data, "y", method=method, time="sent", bins={"x": [0]}).save(tmp_path / "model.json")
    model = tb.load(tmp_path / "model.json")
    assert "sent" not in weighed(model)
    found = model.evaluate(data.reverse(), cv=2)
    assert (found.rows, found.held_out) == (2_000, True)
    assert 'before it in "sent"' in found.description
    assert found.log_loss > 0.8


def test_a_date_that_carries_weight_is_also_tried_on_the_latest_rows(tmp_path):
    data = events(4_000)
    model = tb.fit(data, "y")
    found = model.evaluate(data, cv=2)
    assert (found.latest.column, found.latest.rows) == ("sent", 800)
    assert found.latest.log_loss == pytest.approx(log_loss(tb.fit(data[:3_200], "y"), data[3_200:]))
    model.report(tmp_path / "report.html", data)
    assert "of the latest 800 rows" in (tmp_path / "report.html").read_text()


def test_a_time_must_be_dates_or_numbers():
    with pytest.raises(tb.TableBayesError, match="cannot be the time"):
        tb.fit(events(100).with_columns(shop=pl.lit("a")), "y", time="shop")


def test_what_is_peculiar_to_single_days_is_not_taken_for_a_weekday():
    def weight(seed):
        random = np.random.default_rng(seed)
        day = random.integers(0, 84, 12_000)
        model = tb.fit(
            {"day": pl.Series(day + 19_723).cast(pl.Date)}, random.logistic(size=12_000) < random.normal(size=84)[day]
        )
        return sum(feature.weight for feature in model.state.scored if feature.name == "day: weekday")

    assert np.mean([weight(seed) for seed in range(12)]) < 0.45
