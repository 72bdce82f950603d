"""Each transform against Python's own calendar."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.random_models import every_transform, random_rows, with_named_missing
from support.tables import assert_same_tables

import tablebayes as tb
from tablebayes.base.kinds import Kind
from tablebayes.io.batch import Batch
from tablebayes.model.formula import Arithmetic
from tablebayes.model.inputs import Column, Input
from tablebayes.model.transforms import TRANSFORMS
from tablebayes.scoring.values import InputValues

MOMENTS = st.datetimes(datetime(1800, 1, 1), datetime(2200, 1, 1))


def derived(key, *columns):
    kinds = [Kind.TIMESTAMP if isinstance(values[0], datetime) else Kind.DATE for values in columns]
    input_ = Input(tuple(Column(str(at), kind) for at, kind in enumerate(kinds)), TRANSFORMS[key])
    frame = pl.DataFrame({str(at): values for at, values in enumerate(columns)})
    return InputValues(Batch.of(frame)).numbers(input_).tolist()


def test_the_weekday_and_month_of_every_day_in_four_centuries():
    days = [date(1800, 1, 1) + timedelta(days=day) for day in range(146_097)]
    assert derived("weekday", days) == [day.isoweekday() for day in days]
    assert derived("month", days) == [day.month for day in days]


@given(MOMENTS, MOMENTS)
def test_the_parts_of_a_timestamp(moment, later):
    assert derived("weekday", [moment]) == [moment.isoweekday()]
    assert derived("month", [moment]) == [moment.month]
    assert derived("time of day", [moment]) == pytest.approx([moment.hour + moment.minute / 60 + moment.second / 3600])
    assert derived("days between", [moment], [later]) == pytest.approx([(later - moment) / timedelta(1)], abs=1e-9)
    assert derived("days between", [moment.date()], [later.date()]) == [(later.date() - moment.date()).days]


@pytest.mark.parametrize(("key", "number", "label"), [("weekday", 7, "Sun"), ("time of day", 13.5, "13:30")])
def test_derived_numbers_are_written_for_a_reader(key, number, label):
    assert TRANSFORMS[key].label(number) == label


def test_a_target_that_lacks_an_operation_refuses_the_feature_by_name():
    weekday = Input((Column("day", Kind.DATE),), TRANSFORMS["weekday"])
    with pytest.raises(tb.TableBayesError, match='Abacus cannot compute the feature "day: weekday"'):
        weekday.compute(Arithmetic("Abacus", str, {}), lambda column: column.name)


@pytest.mark.parametrize("make", [every_transform, with_named_missing])
def test_the_file_and_the_tables_hold_the_inputs(make, tmp_path):
    model = tb.Model(make())
    model.save(tmp_path / "model.json")
    assert_same_tables(tb.load(tmp_path / "model.json"), model)
    rows, rebuilt = random_rows(model.state, 0), tb.from_tables(model.class_table(), model.feature_table())
    np.testing.assert_allclose(rebuilt.predict_proba(rows), model.predict_proba(rows), atol=1e-12)
