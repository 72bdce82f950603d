import pickle
from fractions import Fraction

import polars as pl
import pytest
from support.tables import assert_same_tables, classic, customers

import tablebayes as tb


def priors_of(model):
    return model.class_table()["probability"].to_list()


@pytest.mark.parametrize(
    ("options", "typed", "first"),
    [
        ({"priors": "uniform"}, "uniform", 1 / 2),
        ({"priors": "smoothed"}, "smoothed", 4 / 7),
        ({"priors": "smoothed", "smoothing": 0.5}, "smoothed --smoothing 0.5", 3.5 / 6),
        ({"priors": [Fraction(7, 17), Fraction(10, 17)]}, "7/17,10/17", 7 / 17),
        ({"priors": {"B": "10/17", "A": "7/17"}}, "B=10/17,A=7/17", 7 / 17),
        ({"priors": ["25%", 0.75]}, "25%,0.75", 1 / 4),
    ],
)
def test_rules_and_fractions_in_the_library_and_on_the_command_line(cli, colours, options, typed, first):
    colours.write_csv("data.csv")
    assert cli("fit", "data.csv", "-t", "y", "--method", "classic", "--priors", *typed.split()).status == 0
    for model in (classic(colours, **options), tb.load("model.json")):
        assert priors_of(model) == pytest.approx([first, 1 - first], abs=1e-15)


def test_a_typed_class_table_takes_fractions(colours):
    model = tb.from_tables({"A": Fraction(7, 17), "B": "10/17"}, classic(colours).feature_table().drop("points"))
    assert priors_of(model) == [7 / 17, 10 / 17]


@pytest.mark.parametrize(("rule", "sizes"), [("smoothed", [4, 4, 2]), ("uniform", [1, 1, 1])])
@pytest.mark.parametrize("name", ["model.json", "model.xlsx"])
def test_a_rule_follows_the_counts_through_saving_update_and_merge(colours, tmp_path, name, rule, sizes):
    more = pl.DataFrame({"colour": ["red", "green"], "y": ["B", "C"]})
    classic(colours, priors=rule).save(tmp_path / name)
    first = pickle.loads(pickle.dumps(tb.load(tmp_path / name)))
    for model in (first.update(more), tb.merge([first, classic(more, priors=rule, bins=first)])):
        assert priors_of(model) == pytest.approx([size / sum(sizes) for size in sizes])
        assert_same_tables(model, classic(pl.concat([colours, more]), priors=rule))
    with pytest.raises(tb.TableBayesError, match="priors differ"):
        tb.merge([first, classic(colours, priors=priors_of(first))])


def test_the_scale_of_survey_weights_does_not_change_a_smoothed_prior(colours):
    for weight in (0.001, 1234.5):
        assert priors_of(classic(colours, priors="smoothed", sample_weight=[weight] * 5))[0] == pytest.approx(4 / 7)


def test_the_default_method_and_cross_validation_take_a_rule():
    rows = customers(300)
    by_rule, by_number = (tb.fit(rows, "y", priors=priors) for priors in ("uniform", [0.5, 0.5]))
    assert_same_tables(by_rule, by_number)
    assert by_rule.evaluate(rows, cv=2).log_loss == by_number.evaluate(rows, cv=2).log_loss


@pytest.mark.parametrize(
    ("priors", "cause"),
    [
        ("equal", 'give "uniform", "smoothed"'),
        (0.5, "a probability for each"),
        (["1/0", "1/2"], '"1/0" is not a number'),
    ],
)
def test_refusals(colours, priors, cause):
    with pytest.raises(tb.TableBayesError, match=cause):
        classic(colours, priors=priors)
