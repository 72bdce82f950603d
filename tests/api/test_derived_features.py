"""Ratios and segments, as the command line prints and names them."""

import math
import re

import numpy as np
import polars as pl
import pytest
from support.random_models import feature_of, model_of

import tablebayes as tb
from tablebayes.base.kinds import Kind
from tablebayes.model.conditions import Condition
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Intervals, Segments
from tablebayes.model.inputs import Column, Input
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.summary import summarise
from tablebayes.model.transforms import TRANSFORMS
from tablebayes.terminal.fit import fit_view
from tablebayes.terminal.style import as_text

NAME = "segments by calls, products and 4 more"


def segments(column="calls", conditions=1, expected=((0.5, 0.5), (0.5, 0.5))):
    """Two rules. The first holds 20% of A and 80% of B."""
    first, *others = (Input.of(f"{column}{at}", Kind.NUMBER) for at in range(conditions))
    rules = [[Condition(first, high=40.0), *(Condition(own, low=2.0) for own in others)], [Condition(first, low=40.0)]]
    groups, counts = (Segments.of(NAME, rules),), np.array([[20.0, 80], [80, 20]])
    feature = Feature.counted(NAME, groups, counts, Smoothing(), 0.5, expected=np.array(expected))
    return model_of([feature], method="weighted")


def screen(model):
    return as_text(fit_view(summarise(model), None))


def test_show_gives_all_that_a_segment_s_points_are_made_of(cli):
    tb.Model(segments(expected=[[0.4, 0.5], [0.6, 0.5]])).save("model.json")
    out = cli("show", "model.json", "--feature", NAME).out
    cells = [cell for line in out.splitlines() if line.startswith("calls0 <= 40") for cell in line.split()[3:]]
    points = [0.5 * math.log(0.2 / 0.4), 0.5 * math.log(0.8 / 0.5)]
    assert [*map(float, cells)] == pytest.approx([0.5, 20, 80, 0.2, 0.8, 0.4, 0.5, *points], abs=1e-4)
    assert "weight × ln [P(group | class) / expected]" in out


def test_the_fit_screen_gives_a_rule_whole_or_not_at_all():
    lines = screen(segments("products", 3, [[0.5, 0.1], [0.5, 0.9]])).partition("─\n")[2].splitlines()
    assert " ".join(line[:32].strip() for line in lines).strip() == NAME
    said = " ".join(line[32:].replace("100.0%", "").strip() for line in lines)
    assert said == "products0 <= 40 & products1 > 2 & products2 > 2 → B"
    long = screen(segments("number_of_calls_to_the_desk", 4, [[0.5, 0.1], [0.5, 0.9]]))
    assert ("2 long rules" in long, "…" in long) == (True, False)


def test_the_fit_screen_never_points_to_a_class_that_is_rare_in_the_group():
    assert not re.search("<= 40 → A|> 40 → B", screen(segments(expected=[[0.05, 0.95], [0.95, 0.05]])))


@pytest.mark.parametrize("name", [NAME, "net, EUR ÷ price"])
def test_a_derived_feature_is_excluded_by_its_name_though_it_has_commas(cli, colours, name):
    colours.with_columns(pl.lit(1).alias("net, EUR"), price=2).write_csv("data.csv")
    assert cli("fit", "data.csv", "-t", "y", "--method", "classic", "--exclude", name).status == 0


def test_an_explanation_says_when_the_divisor_is_0():
    ratio = Input((Column("a", Kind.NUMBER), Column("b", Kind.NUMBER)), TRANSFORMS["ratio"])
    model = tb.Model(model_of([feature_of(Intervals(ratio, (1.0,)), np.array([[1, 3], [3, 1]]))]))
    lines = model.explain({"a": [5, -0.01, 5], "b": [0, 0, 2]}).drop_nulls("feature").gather_every(2)
    assert lines.select("value", "group").rows() == [
        ("(divided by 0)", "> 1"),
        ("(divided by 0)", "<= 1"),
        ("2.5", "> 1"),
    ]
