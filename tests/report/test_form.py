"""The what-if form, in each browser, against the library."""

import math
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support.applicants import applicants
from support.random_models import (
    AWKWARD_NAMES,
    every_transform,
    feature_of,
    model_of,
    random_model,
    random_rows,
    with_fallbacks,
    with_named_missing,
    with_segments,
)
from support.texts import AWKWARD, reviews, with_awkward

import tablebayes as tb
from tablebayes.api.library import Model
from tablebayes.base.formatting import escaped
from tablebayes.base.kinds import Kind, text_of
from tablebayes.base.reading_rules import ReadingRules
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Input
from tablebayes.model.transforms import TRANSFORMS
from tablebayes.scoring.plan import ScoringPlan

pytestmark = [pytest.mark.engine, pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")]

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"
READ_FORM = """() => [...document.querySelectorAll(".field")].map(({ children: [label, control] }) => ({
    name: label.textContent, options: control.options && [...control.options].map((option) => option.textContent) }))"""
# A row gives fields by name. Null stands for a blank, which is as good as not known where the form does not offer it.
FILL_FORM = """(rows) => rows.map((row) => {
    document.getElementById("clear").click();
    for (const field of document.querySelectorAll(".field")) {
        const [label, control] = field.children, text = row[label.textContent];
        if (text === undefined) continue;
        const options = [...(control.options ?? [])].map((option) => option.textContent);
        const choice = options.indexOf(text ?? "(left blank)");
        if (control.options) control.selectedIndex = Math.max(0, choice);
        else if (text === null) field.querySelector(".blank input")?.click();
        else control.value = text;
        control.dispatchEvent(new Event("input", { bubbles: true }));
    }
    const texts = (place) => [...document.querySelectorAll(place)].map((each) => each.textContent).filter(Boolean);
    return {
        chances: JSON.parse(document.getElementById("chances").dataset.exact),
        verdict: texts("#subject, #chance"), score: texts("#score"), hints: texts(".hint"),
        lines: texts("#arithmetic tbody th"), first: texts("#arithmetic td:nth-child(2)"), totals: texts(".total td"),
    };
})"""


def filled(page, **row):
    return page.run(FILL_FORM, [row])[0]


def entered(value, options, matchers):
    """Return what a reader would enter for a value, and the value that this stands for."""
    if value is None or value != value or not str(value).strip():
        return None, None
    if options is None:
        if isinstance(value, datetime):  # a form's clock ends at milliseconds
            value = value.replace(microsecond=value.microsecond // 1000 * 1000)
            return value.isoformat(timespec="milliseconds"), value
        is_typable = value not in (math.inf, -math.inf) and escaped(value) == str(value)
        return (text_of(value), value) if is_typable else (None, None)
    if value in matchers[0].input.columns[0].missing_numbers:
        return None, value
    if escaped(text_of(value)) in options:
        return escaped(text_of(value)), value
    if all(matcher.slot(value) == matcher.default_slot for matcher in matchers):
        return "(any other value)", value
    return None, None  # a list offers no other spellings


def assert_form_agrees(page, model, rows):
    columns, plan = {escaped(column): column for column in model.state.columns}, ScoringPlan(model.state)
    typed = [{} for _ in range(len(rows))]
    for field in page.run(READ_FORM):
        column = rows[columns[field["name"]]]
        matchers = [own for matcher in plan.matchers for own in matcher.readers if own.input.name == column.name]
        texts, values = zip(*(entered(value, field.get("options"), matchers) for value in column), strict=True)
        rows = rows.with_columns(pl.Series(column.name, values, column.dtype))
        for row, text in zip(typed, texts, strict=True):
            row[field["name"]] = text
    shown = page.run(FILL_FORM, typed)
    np.testing.assert_allclose([each["chances"] for each in shown], model.predict_proba(rows), rtol=0, atol=1e-9)
    if model.positive is None:
        assert [each["verdict"][0] for each in shown] == list(model.predict(rows))
    elif shown[0]["score"]:
        assert [int(each["score"][0]) for each in shown] == list(model.scorecard().score(rows))


@pytest.mark.parametrize("seed", range(8))
def test_the_form_agrees_with_predict_proba_where_pairs_cut_across_groups(opened, seed):
    classes = list("ABCDEFGHIJKLMNOPQRSTUVWXYZ")[: (2, 3, 5, 26)[seed % 4]]
    state = random_model(seed, list(AWKWARD_NAMES[seed:][:10]), classes, pairs=9, smoothing=(seed + seed // 4) % 2)
    state = with_fallbacks(state) if seed >= 4 else state
    assert_form_agrees(opened(Model(state)), Model(state), random_rows(state, seed, 60))


@pytest.mark.parametrize(
    "make",
    [every_transform, with_named_missing, lambda: random_model(1, 7, smoothing=0)],
    ids=["derived", "-999", "zeros"],
)
def test_the_form_agrees_on_typed_numbers_and_dates(opened, make):
    state = make()
    assert_form_agrees(opened(Model(state)), Model(state), random_rows(state, 1, 100))


@pytest.mark.parametrize("seed", range(3))
def test_the_form_finds_a_rows_segments_from_its_columns(opened, seed):
    state = with_segments(seed)
    page = opened(Model(state))
    assert {field["name"] for field in page.run(READ_FORM)} == set(state.scored_columns)
    assert filled(page)["lines"] == ["Before anything is known ", "Total", "Probability"]
    assert_form_agrees(page, Model(state), random_rows(state, seed))


def test_the_form_agrees_for_fitted_models(opened):
    penguins, loans = pl.read_csv(PENGUINS, null_values="NA"), applicants()
    for model, rows in (tb.fit(penguins, "species"), penguins), (tb.fit(loans, "y", special={"income": [-999]}), loans):
        assert_form_agrees(opened(model), model, rows.sample(80, seed=0))


def test_the_form_agrees_for_edited_and_typed_in_models(opened):
    rows = applicants()
    fitted = tb.fit(rows, "y")
    edited = fitted.feature_table().with_columns(pl.col("weight") / 2).drop("count")
    edited = edited.with_columns(points=pl.when(pl.col("probability").is_null()).then("points"))
    model = tb.from_tables(fitted.class_table().drop("count", "points"), edited)
    assert_form_agrees(opened(model), model, rows.head(50))

    ages = {"feature": "age", "group": ["<= 30", "31..40", "> 40"] * 2, "probability": [0.6, 0.2, 0.2, 0.2, 0.4, 0.4]}
    classes = pl.DataFrame({"class": ["no", "yes"], "probability": [0.25, 0.75]})
    page = opened(tb.from_tables(classes, pl.DataFrame({"class": ["no"] * 3 + ["yes"] * 3, **ages})))
    assert filled(page, age="35")["chances"] == pytest.approx([0.05 / 0.35, 0.3 / 0.35])


def test_the_form_reads_words_and_times_among_numbers(opened):
    dose = Input.of("dose", Kind.NUMBER, ReadingRules(words=("trace",)))
    sides = [
        Intervals(dose, (10.0,)),
        Categories.each_alone(Input(dose.columns, TRANSFORMS["word"]), [0, 1]),
        Intervals(Input.of("start", Kind.NUMBER, ReadingRules(notation="time")), (19 * 3600.0,)),
    ]
    model = Model(model_of([feature_of(side, [[9 + at, 1], [2, 8]]) for at, side in enumerate(sides)]))
    page = opened(model)
    for row in {"dose": "trace", "start": "07:30"}, {"dose": "12", "start": "19:00:30"}:
        assert filled(page, **row)["chances"] == pytest.approx([*model.predict_row(row).values()], abs=1e-9)
    assert filled(page, dose="much")["hints"] == ["Not a number, so not counted."]


def test_every_field_starts_as_not_known_which_is_no_evidence(opened):
    model = tb.fit(PENGUINS, "species")
    page = opened(model)
    assert set(page.run("() => [...document.querySelectorAll('.field > :nth-child(2)')].map((c) => c.value)")) == {""}
    assert filled(page)["chances"] == pytest.approx(model.class_table()["probability"].to_list(), abs=1e-3)
    assert filled(page, island="Dream")["lines"] == [
        "Before anything is known ",
        "island Dream",
        "Total",
        "Probability",
    ]


def test_the_big_figure_is_the_positive_class_whichever_wins(opened):
    model = tb.fit(applicants(), "y", method="classic")
    page = opened(model)
    for income, debt in ("80", "-3"), ("20", "3"):
        shown = filled(page, income=income, debt=debt)
        assert shown["verdict"] == ["y\xa0= bad", f"{shown['chances'][0]:.1%}"]


def test_a_number_is_typed_and_a_city_is_searched_for(opened):
    random = np.random.default_rng(0)
    city, amount = random.integers(0, 400, 20_000), random.integers(0, 1000, 20_000)
    is_bad = random.random(20_000) < 0.1 + 0.4 * (city % 3 == 0) + 0.2 * (amount > 200)
    model = tb.fit({"city": [f"City {at}" for at in city], "amount": amount, "y": is_bad}, "y")
    page = opened(model)
    assert page.run("() => document.querySelector('#field-0').list.options.length") == 400
    page.run("() => document.querySelector('#field-0').focus()")
    for key in [*"city 399", "Tab", *"250"]:
        page.press(key)
    chances = page.run("() => JSON.parse(document.getElementById('chances').dataset.exact)")
    assert chances == pytest.approx([*model.predict_row({"city": "City 399", "amount": 250}).values()], abs=1e-9)
    assert filled(page, city="Atlantis")["hints"] == ["The model has no group for this, so it is no evidence."]


def test_past_its_limit_the_form_counts_no_value_that_it_left_out(opened):
    counts = np.ones((20_000, 2))
    counts[17_777] = 500, 20
    codes = Categories.each_alone(Input.of("code", Kind.TEXT), (f"v{at:05}" for at in range(20_000)))
    model = Model(model_of([feature_of(codes, counts)]))
    page = opened(model)
    assert filled(page, code="v17777")["chances"] == pytest.approx([*model.predict_row({"code": "v17777"}).values()])
    assert filled(page, code="v19999")["hints"] == ["Not among the values on this page, so not counted."]


def test_a_date_past_the_last_interval_is_no_evidence(opened):
    days = pl.date_range(date(2024, 1, 1), date(2024, 12, 31), eager=True)
    model = tb.fit(pl.DataFrame({"day": days, "y": ["A"] * 250 + ["B"] * 116}), "y", method="classic")
    page = opened(model)
    for day in date(2024, 2, 29), date(2024, 12, 31), date(2025, 1, 1):
        assert filled(page, day=str(day))["chances"] == pytest.approx([*model.predict_row({"day": day}).values()])


@pytest.mark.parametrize(
    ("smoothing", "colour", "totals"),
    [
        (1, "red", ["0.1000", "0.4800", "17.2%", "82.8%"]),
        (1, "not known", ["0.4000", "0.6000", "40.0%", "60.0%"]),
        (0, "blue", ["0.4000", "0", "100%", "0%"]),
    ],
)
def test_the_arithmetic_is_the_textbooks(opened, colours, smoothing, colour, totals):
    page = opened(tb.fit(colours, "y", method="classic", smoothing=smoothing))
    assert filled(page, colour=colour)["totals"] == totals


def test_the_points_shown_add_up_to_the_total(opened):
    shown = filled(opened(tb.fit(PENGUINS, "species")), island="Dream", bill_length_mm="50", sex="male")
    *points, total = (float(cell.replace("−", "-")) for cell in shown["first"][:-1])
    assert len(points) >= 3
    assert math.fsum(points) == pytest.approx(total, abs=0.0005 * (len(points) + 1))


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_the_form_takes_typed_text(opened, method):
    model = tb.fit(with_awkward(reviews(classes="ABC")).drop("stars"), "y", method=method)
    texts = [None, *(text for text in AWKWARD[1:] if text.strip())]
    shown = opened(model).run(FILL_FORM, [{"review": text} for text in texts])
    expected = [[*model.predict_row({"review": text}).values()] for text in texts]
    np.testing.assert_allclose([each["chances"] for each in shown], expected, rtol=0, atol=1e-9)
