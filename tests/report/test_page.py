"""What the report says, and how it is asked for."""

import html
import re
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support.applicants import applicants
from support.random_models import feature_of, model_of, random_model
from support.texts import reviews

import tablebayes as tb
from tablebayes.api.library import Model
from tablebayes.base.formatting import percent
from tablebayes.base.kinds import Kind
from tablebayes.model.conditions import Condition
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories, Intervals, Segments
from tablebayes.model.inputs import Column, Input
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.transforms import TRANSFORMS
from tablebayes.report.page import render

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"

pytestmark = pytest.mark.filterwarnings("ignore:.*likely leak")


def words(page):
    bare = re.sub(r"<(style|script).*?</\1>|<(?!/?(b|a|wbr)\b)[^>]*>", " ", page, flags=re.DOTALL)
    return re.sub(r" (?=[,.] )", "", " ".join(html.unescape(re.sub("<[^>]*>", "", bare)).split()))


def text_of(model, data=None, **options):
    return words(model.report(data=data, **options).html)


def classic(data, **options):
    return tb.fit(data, "y", method="classic", **options)


def rows_of(counts, column="x"):
    """`counts` maps a value to its rows of each class, as in {"red": {"A": 3}}."""
    rows = [(value, label) for value, own in counts.items() for label, count in own.items() for _ in range(count)]
    return pl.DataFrame(rows, [column, "y"], orient="row")


LINES = rows_of({"fibre": {"bad": 42, "good": 58}, "copper": {"bad": 12, "good": 88}}, "line")


def test_sentences_say_what_drives_the_answer_and_which_way():
    text = text_of(classic(LINES), LINES)
    assert "Overall, 27% have y = bad" in text
    assert "y = bad is more likely when line is fibre 42% of 100 rows have y = bad, against 27% overall" in text
    assert "y = bad is less likely when line is copper 12% of 100 rows have y = bad, against 27% overall" in text
    assert "it is right 73.0% of the time, against 73.0% for always answering “good”" in text


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_the_positive_class_is_the_subject_throughout(positive):
    text = text_of(classic(LINES, positive=positive), LINES)
    assert set(re.findall(r"y = (\w+)", text)) == {positive}
    for place in "The ROC curve for", "Calibration for", "by their probability of", "The share of each group with":
        assert f"{place} y = {positive}" in text


def test_a_sentence_joins_neighbouring_intervals():
    counts = [[10, 40], [10, 40], [45, 5], [45, 5], [45, 5]]
    feature = feature_of(Intervals(Input.of("age", Kind.NUMBER), (20.0, 30.0, 40.0, 50.0)), counts)
    text = text_of(Model(replace(model_of([feature]), class_counts=np.array([155.0, 95.0]))))
    assert "age is up to 30 80% of 100 rows" in text
    assert "age is over 30 10% of 150 rows" in text


def test_each_of_many_classes_has_its_signs_and_the_confusions_are_listed():
    counts = {f"spot {at}": {f"disease number {at}": 10} for at in range(12)}
    counts["spot 3"]["disease number 7"] = 4
    text = text_of(classic(rows_of(counts)), rows_of(counts))
    assert "y = disease number 3 is more likely when x is spot 3 71% of 14 rows, against 8% overall" in text
    assert "4 of 14 disease number 7 taken for disease number 3" in text
    assert "spot 3 (14 rows) disease number 3 71% disease number 7 29%" in text


def test_a_feature_has_a_chart_with_counts_and_a_table(colours):
    page = classic(colours).report().html
    assert "blue 100% 2 of 2 red 0% 0 of 3" in words(page)
    assert "blue 2 0.7500 0 0.2000 red 0 0.2500 3 0.8000" in words(page)
    assert "Not measured" in page
    assert not re.search(r"\b(src|href)=\"[^#]|url\(|@import", page)


def test_a_heat_map_tells_an_empty_cell_from_a_neutral_one():
    sides = [Categories.each_alone(Input.of(name, Kind.TEXT), own) for name, own in (("a", "pq"), ("b", "uvwx"))]
    counts = [[[4, 1], [1, 4], [2, 2], [0, 0]], [[1, 4], [4, 1], [2, 2], [3, 3]]]
    page = Model(model_of([feature_of(sides, counts, smoothing=0)], method="weighted")).report().html
    # Half of ln 4, for the positive class B and against it.
    assert "u −0.69 5 rows +0.69 5 rows v +0.69 5 rows −0.69 5 rows w 0 4 rows 0 4 rows x no rows 0 6" in words(page)
    assert (page.count('<td class="neutral">'), page.count('<td class="empty">')) == (3, 1)


def test_whole_numbers_are_named_as_such_while_the_rows_bear_that_out(tmp_path):
    rows = rows_of({1: {"A": 9, "B": 1}, 2: {"A": 5, "B": 5}, 3: {"A": 7, "B": 3}})
    model = classic(rows, bins={"x": [1, 2]})
    model.save(tmp_path / "model.json")
    text = text_of(tb.load(tmp_path / "model.json"))
    assert (
        "1 10% 1 of 10 2 50% 5 of 10 3 30% 3 of 10 A smaller number counts as 1. A larger number counts as 3." in text
    )
    assert model.feature_table("x", wide=True)["group"].to_list() == ["<= 1", "(1, 2]", "> 2"]
    for value, label in (4, "3 or more"), (2.5, "over 2"):
        more = pl.concat([rows, rows_of({value: {"A": 1}})], how="vertical_relaxed")
        for grown in model.update(more), tb.merge([model, classic(more, bins=model)]):
            assert f" {label} 29% 6 of 21" in text_of(grown)


def test_training_rows_are_cross_validated():
    model = tb.fit(PENGUINS, "species", method="classic")
    evaluation, text = model.evaluate(PENGUINS), text_of(model, PENGUINS)
    assert evaluation.description in text
    assert f"held out from training it is right {evaluation.accuracy:.1%}" in text
    assert "Adelie " + " ".join(f"{rows:.0f}" if rows else "·" for rows in evaluation.confusion[0]) in text


def test_scores_that_are_not_held_out_are_not_presented_as_fair(colours):
    evaluation = classic(colours).evaluate(colours, cv=0)
    page = render(classic(colours).state, [], evaluation)
    assert f'class="warning">{evaluation.description}' in page
    assert "it is right" not in page
    assert "How good it is" not in page


def test_a_model_that_scores_worse_than_guessing_says_so_at_the_top():
    turned = rows_of({"fibre": {"bad": 5, "good": 45}, "copper": {"bad": 25, "good": 25}}, "line")
    assert "scores worse than guessing" in text_of(classic(LINES), turned).partition("This model learned")[0]
    assert "than guessing" not in text_of(classic(LINES), LINES)


def test_rows_of_a_class_that_the_model_lacks_have_a_row_in_the_matrix():
    text = text_of(classic(LINES), rows_of({"fibre": {"bad": 4, "good": 9, "secret": 7}}, "line"))
    assert "bad · 4 good · 9 (not in the model) · 7" in text
    assert "Right answers 45.0%" in text
    assert "secret" not in text


def test_drift_shows_every_groups_shares_and_the_warning_names_the_column():
    rows = pl.read_csv(PENGUINS, null_values="NA")
    model = tb.fit(rows, "species", method="classic")
    text = text_of(model, rows.drop("species").with_columns(island=pl.lit("Torgersen")))
    assert "The new rows differ from the training rows in island, which the model uses." in text
    assert "The largest change is in Torgersen: from 15.1% of the rows to 100.0%." in text
    assert "Biscoe 48.8% 0.0% Dream 36.0% 0.0% Torgersen 15.1% 100.0%" in text
    assert "Right answers" not in text


def test_drift_in_a_column_of_weight_0_raises_no_alarm():
    counts = [[50, 50], [50, 50]]
    features = [feature_of(Intervals(Input.of(name, Kind.NUMBER), (0.0,)), counts, weight=name == "a") for name in "ab"]
    text = text_of(Model(model_of(features, method="weighted")), pl.DataFrame({"a": [-1, 1] * 50, "b": 1}))
    assert "but none that the model uses" in text
    assert "b moved unused" in text
    assert "The new rows differ" not in text


def test_drift_in_a_column_that_only_a_ratio_reads_raises_the_alarm():
    ratio = Input((Column("a", Kind.NUMBER), Column("b", Kind.NUMBER)), TRANSFORMS["ratio"])
    inputs, counts = (ratio, Input.of("b", Kind.NUMBER)), [[50, 50], [50, 50]]
    features = [feature_of(Intervals(own, (0.0,)), counts, weight=own is ratio) for own in inputs]
    text = text_of(Model(model_of(features, method="weighted")), pl.DataFrame({"a": [-1, 1] * 50, "b": 1}))
    assert ("differ from the training rows in b," in text, "unused" in text) == (True, False)


def test_what_is_left_out_is_named_and_gets_no_chart_or_field():
    def number(name, counts, weight):
        return feature_of(Intervals(Input.of(name, Kind.NUMBER), (0.0,)), counts, weight=weight)

    idle, twin = number("noise", [[48, 52], [52, 48]], 0), number("twin", [[100, 80], [0, 20]], 0)
    constant = feature_of(Categories.each_alone(Input.of("same", Kind.TEXT), "x"), [[3, 3]])
    state = model_of([idle, twin, constant, number("age", [[100, 80], [0, 20]], 1)], method="weighted")
    page = Model(state).report().html
    assert (
        "Weight 0, as they add nothing noise Already covered by other columns twin Left out (constant) same"
        in words(page)
    )
    assert 'Already covered by other columns: "twin"' in repr(Model(state))
    assert page.count('id="feature-') == page.count('<div class="field ') == 1
    edited = text_of(Model(replace(state, recipe=replace(state.recipe, is_overruled=True))))
    assert "may have been edited" in edited
    assert "Weight 0 noise twin" in edited
    assert "every row gets the same answer" in text_of(Model(model_of([idle, constant], method="weighted")))


def test_a_typed_in_model_has_a_report():
    classes = pl.DataFrame({"class": ["A", "B"], "probability": [0.25, 0.75]})
    features = pl.DataFrame(
        {"class": list("AABB"), "feature": "age", "group": ["<= 30", "> 30"] * 2, "probability": [0.9, 0.1, 0.5, 0.5]}
    )
    text = text_of(tb.from_tables(classes, features))
    assert "typed in" in text
    assert "overall. It follows from the probabilities in its table." in text
    assert "age is up to 30 38% have class = A, against 25% overall" in text  # 0.225 / (0.225 + 0.375)
    assert "up to 30 0.9000 0.5000" in text


@pytest.mark.parametrize(("values", "is_rare"), [(2, False), (40, True)])
def test_rare_categories_that_were_merged_get_a_note_and_no_sentence(values, is_rare):
    members = tuple(tuple(f"{letter}{at}" for at in range(values)) for letter in "ST")
    feature = feature_of(Categories(Input.of("ticket", Kind.TEXT), members), np.array([[100, 0], [0, 100]]))
    text = text_of(Model(model_of([feature], method="weighted")))
    assert ("ticket is T0" not in text, "on new rows these groups will differ less" in text) == (is_rare, is_rare)


def test_segments_are_put_in_words():
    ratio = Input((Column("amount", Kind.NUMBER), Column("calls", Kind.NUMBER)), TRANSFORMS["ratio"])
    plan, high = Input.of("plan", Kind.TEXT), Condition(ratio, low=30.0)
    rules = [
        [Condition(ratio, high=30.0, missing=True)],
        [high, Condition(plan, values=("basic",), others=True)],
        [high, Condition(plan, values=("plus",))],
    ]
    counts, expected = np.array([[65.0, 35], [10, 40], [25, 25]]), np.array([[0.5, 0.5], [0.25, 0.25], [0.25, 0.25]])
    feature = Feature.counted("segments", (Segments.of("segments", rules),), counts, Smoothing(), expected=expected)
    text = text_of(Model(model_of([feature], method="weighted")))
    assert "amount ÷ calls is over 30 and plan is basic or rare 80% of 50 rows have y = B, against 50% overall" in text
    assert "amount ÷ calls is up to 30 or missing −0.31 35% 35 of 100" in text  # half of ln (35 / 65)
    assert "up to 30 or missing 35 0.3500 0.5000 −0.357" in text  # ln (0.35 / 0.5)


def test_a_segment_gets_no_sentence_if_one_of_its_columns_says_it_better():
    age, calls = Input.of("age", Kind.NUMBER), Input.of("calls", Kind.NUMBER)
    young = Condition(age, high=60.0)
    rules = [[young, Condition(calls, high=2.0)], [young, Condition(calls, low=2.0)], [Condition(age, low=60.0)]]
    counts, expected = np.array([[20.0, 60], [40, 40], [40, 0]]), np.full((3, 2), 1 / 3)
    segments = Feature.counted("segments", (Segments.of("segments", rules),), counts, Smoothing(1), expected=expected)
    alone = feature_of(Intervals(age, (30.0,)), np.array([[5, 95], [95, 5]]))
    drivers = text_of(Model(model_of([alone, segments], method="weighted"))).partition("The mark on a bar")[0]
    assert ("age is up to 30" in drivers, "calls is" in drivers) == (True, False)


def test_a_text_has_its_terms():
    assert re.search(r"review holds “lovely” \d+% of", text_of(tb.fit(reviews().drop("stars"), "y")))


def test_the_scorecard_is_that_of_the_model():
    model = classic(LINES)
    copper, fibre, unknown = model.scorecard().table()["points"]
    assert f"line Points copper {copper} fibre {fibre} (not known) {unknown}" in text_of(model)


@pytest.mark.parametrize(("days", "period", "first"), [(10, "day", "2024-01-01"), (300, "month", "2024-01")])
def test_a_model_with_a_time_is_scored_by_a_period_that_suits_the_rows(days, period, first):
    rows = applicants(600).with_columns(on=pl.Series([date(2024, 1, 1) + timedelta(at % days) for at in range(600)]))
    model = classic(rows, time="on")
    assert re.search(f"By {period} .* {first} ", text_of(model, rows.drop("y")))
    assert re.search(f"By region .* NE {(rows['region'] == 'NE').sum()} ", text_of(model, rows.drop("y"), by="region"))


def test_a_change_in_the_latest_period_alone_is_named_at_the_top():
    model = tb.fit(PENGUINS.with_name("applications.csv"), "outcome", method="classic", time="applied_on")
    text = text_of(model, PENGUINS.with_name("new_applications.csv"), by="month")
    assert re.search(r"The rows of 2025-03 differ from the training rows in [\w, ]*debt_ratio", text)


def test_a_huge_category_is_cut_to_its_largest_groups_and_says_so():
    counts = np.ones((20_000, 2))
    counts[17_777] = 500
    groups = Categories.each_alone(Input.of("code", Kind.TEXT), (f"v{at:05}" for at in range(20_000)))
    page = Model(model_of([feature_of(groups, counts)])).report().html
    assert len(page) < 500_000
    assert "v17777" in words(page)
    assert "The largest 30 of 20,000 groups" in page
    assert "leaves out 15,000 rarer values" in page


def test_a_model_past_the_limits_makes_a_small_page_that_says_so():
    page = Model(random_model(0, 310, ("A", "B"))).report().html
    assert "These are the first 300 of 310 features" in page
    assert len(page) < 2_000_000
    text = text_of(Model(random_model(0, 2, [f"k{at:03}" for at in range(120)])))
    assert "These are the 100 largest" in text
    assert "39 of 120 classes" in text


def test_without_a_path_the_page_is_returned(tmp_path, colours):
    model = classic(colours)
    assert model.report(tmp_path / "page.html") is None
    model.report().save(tmp_path / "saved.html")
    assert (tmp_path / "saved.html").read_bytes() == (tmp_path / "page.html").read_bytes()
    with pytest.raises(tb.TableBayesError, match="report\\(data="):
        model.report(colours)


def test_a_notebook_shows_real_tables():
    model = classic(LINES)
    cells = [re.findall("<t[dh][^>]*>(.*?)</t[dh]>", row) for row in model._repr_html_().split("<tr>")]
    assert ["bad", "54", "0.2700"] in cells
    for shown in model, model.scorecard(), model.evaluate(LINES):
        assert "<table>" in shown._repr_html_()
        assert "<pre" not in shown._repr_html_()


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0.0%"), (1e-9, "<0.1%"), (0.5, "50.0%"), (0.99999, ">99.9%"), (1, "100.0%"), (None, "–")]
)
def test_a_percentage_is_never_rounded_to_never_or_always(share, text):
    assert percent(share) == text


def test_the_command_takes_data_either_way(cli):
    assert cli("fit", PENGUINS, "-t", "species", "--method", "classic", "--report", "fit.html").status == 0
    assert cli("report", "model.json", PENGUINS).status == 0
    assert cli("report", "model.json", "--data", PENGUINS, "-t", "species", "-o", "data.html").status == 0
    assert Path("report.html").read_bytes() == Path("data.html").read_bytes()
    for name in ("fit.html", "report.html"):
        assert "5-fold cross-validation on 344 rows" in Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("report model.json -o ./model.json", "is the model itself"),
        ("report model.json t.csv -o t.csv", "both the data and the output"),
        ("report model.json --data t.csv -o t.csv", "both the data and the output"),
        ("report model.json --target y", "give DATA"),
        ("report model.json --by month", "give DATA"),
        ("report t.csv", "t.csv"),
        ("fit t.csv -t y --report t.csv", "both the data and the output"),
        ("fit t.csv -t y -o new.json --report new.json", "is the model itself"),
    ],
)
def test_a_mistake_is_refused_and_changes_no_file(cli, colours, command, message):
    colours.write_csv("t.csv")
    tb.fit(colours, "y", method="classic").save("model.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli(*command.split())
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_fit_saves_the_model_even_if_the_report_fails(cli, colours):
    colours.write_csv("t.csv")
    result = cli("fit", "t.csv", "-t", "y", "--method", "classic", "--report", "absent/report.html")
    assert result.status == 1
    assert "cannot write" in result.err
    assert tb.load("model.json").classes == ["A", "B"]
