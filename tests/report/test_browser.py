"""The report as Chromium shows it."""

import json
import math
import re
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support.random_models import AWKWARD_NAMES, feature_of, model_of, random_model, random_rows, with_fallbacks
from support.texts import AWKWARD, reviews, with_awkward

import tablebayes as tb
from tablebayes.api.library import Model
from tablebayes.base.formatting import escaped
from tablebayes.base.kinds import Kind, text_of
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Input
from tablebayes.scoring.plan import Matcher

pytestmark = [pytest.mark.engine, pytest.mark.filterwarnings("ignore:(?s).*unseen values")]

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"
READ_FORM = """() => [...document.querySelectorAll("select[data-field]")].map((select) =>
    [select.previousSibling.textContent, [...select.options].map((option) => option.textContent)])"""
FILL_FORM = """(rows) => rows.map((row) => {
    document.querySelectorAll("select[data-field]").forEach((select, at) => {
        select.selectedIndex = row[at];
        select.dispatchEvent(new Event("change"));
    });
    return [document.getElementById("chances").dataset.exact, document.querySelector("#verdict .tag").textContent];
})"""


def pick(value, labels, kind, sides):
    """The choice that a reader with this value would make, going by the labels."""
    if value is None or value != value or not str(value).strip():
        return len(labels) - 1
    if escaped(text_of(value)) in labels[:-1]:
        return labels.index(escaped(text_of(value)))
    if "(any other value)" in labels:
        # A reader would know that "O'NEIL " is O'Neil. The form does not offer such respellings.
        is_unseen = all(matcher.slot(value) == matcher.default_slot for matcher in map(Matcher, sides))
        return labels.index("(any other value)") if is_unseen else None
    read = {Kind.NUMBER: float, Kind.DATE: date.fromisoformat, Kind.TIMESTAMP: datetime.fromisoformat}[kind]
    for at, label in enumerate(labels):
        if bounds := re.fullmatch(r"(?:other values )?(?:\(any\)|≤ (.+)|> (.+?)(?: to (.+))?)", label):
            low, high = bounds[2], bounds[1] or bounds[3]
            if (low is None or value > read(low)) and (high is None or value <= read(high)):
                return at
    raise AssertionError(f"no choice for {value!r} among {labels}")


def assert_form_agrees(page, model, rows):
    columns = {escaped(column): column for column in model.state.columns}
    fields = [(columns[name], labels) for name, labels in page.evaluate(READ_FORM)]
    sides = [side for feature in model.state.scored for side in feature.groups]
    picks = [
        [
            pick(row[column], labels, model.state.columns[column], [s for s in sides if s.name == column])
            for column, labels in fields
        ]
        for row in rows.iter_rows(named=True)
    ]
    rows = rows.filter(pl.Series([None not in row for row in picks]))
    assert len(rows) > 40
    chances, answers = zip(*page.evaluate(FILL_FORM, [row for row in picks if None not in row]), strict=True)
    np.testing.assert_allclose(list(map(json.loads, chances)), model.predict_proba(rows), rtol=0, atol=1e-9)
    assert list(answers) == list(model.predict(rows))


@pytest.mark.parametrize("seed", range(8))
def test_the_form_agrees_with_predict_proba_where_pairs_cut_across_groups(opened, seed):
    classes = list("ABCDEFGHIJKLMNOPQRSTUVWXYZ")[: (2, 3, 5, 26)[seed % 4]]
    state = random_model(seed, list(AWKWARD_NAMES[seed:][:10]), classes, pairs=9, smoothing=seed % 2)
    state = with_fallbacks(state) if seed >= 4 else state
    assert_form_agrees(opened(Model(state)), Model(state), random_rows(state, seed))


@pytest.mark.parametrize("smoothing", [0, 1])
def test_the_form_agrees_for_a_classic_model(opened, smoothing):
    state = random_model(1, 7, smoothing=smoothing)
    assert_form_agrees(opened(Model(state)), Model(state), random_rows(state, 1))


def test_the_form_agrees_for_a_fitted_model(opened):
    rows = pl.read_csv(PENGUINS, null_values="NA")
    model = tb.fit(rows, "species")
    page = opened(model, rows)
    assert_form_agrees(page, model, rows)
    assert page.locator("#scores svg circle").count() == page.locator("#scores svg .dots title").count() > 0


@pytest.mark.parametrize(
    ("smoothing", "colour", "product", "probability"),
    [
        (1, "red", ["0.4800", "0.1000"], ["82.8%", "17.2%"]),
        (1, "(any other value)", ["0.6000", "0.4000"], ["60.0%", "40.0%"]),
        (1, "(missing)", ["0.6000", "0.4000"], ["60.0%", "40.0%"]),
        (0, "blue", ["0.4000", "0"], ["100%", "0%"]),
    ],
)
def test_the_arithmetic_is_the_textbooks(opened, colours, smoothing, colour, product, probability):
    page = opened(tb.fit(colours, "y", method="classic", smoothing=smoothing))
    page.get_by_role("combobox", name="colour").select_option(label=colour)
    assert page.locator("#arithmetic .total td").all_inner_texts() == product + probability


def test_the_points_shown_add_up_to_the_score_folded_or_not(opened):
    page = opened(Model(random_model(3, 30, ("A", "B"), pairs=3)))
    heights = []
    for _ in range(2):
        cells = page.locator("#arithmetic td:nth-child(2)").all_inner_texts()[:-1]
        *points, score = (float(cell.replace("−", "-")) for cell in cells)
        assert math.fsum(points) == pytest.approx(score, abs=0.0005 * len(cells))
        heights.append(len(points))
        page.click("#unfold")
    assert heights[0] == 12 < heights[1]


def test_a_preset_is_typical_of_its_class(opened):
    page = opened(tb.fit(PENGUINS, "species"))
    for species in ("Gentoo", "Chinstrap", "Adelie"):
        page.select_option("#preset", label=f"Typical of {species}")
        assert page.inner_text("#verdict .tag") == species


def test_markup_in_names_is_shown_as_text(opened):
    texts = ["</script><i>", '"><i>', "</svg><i>$x$", "<!--<script>", "&amp;{{7*7}}", "西瓜"]
    first = Categories.each_alone(Input.of(texts[2], Kind.TEXT), texts)
    second = Intervals(Input.of(texts[0], Kind.NUMBER), (0.0,))
    counts = np.random.default_rng(0).integers(1, 50, (6, 2, 6))
    state = model_of([feature_of(first, counts.sum(1)), feature_of([first, second], counts)], texts, method="weighted")
    page = opened(Model(state), pl.DataFrame({texts[2]: texts, texts[0]: 1.0, "y": texts}))
    assert page.locator("i").count() == 0
    assert page.locator("script").count() == 2
    for place in (".feature svg .axis text", "select[data-field] option", ".confusion th", ".pair th", "#chances > *"):
        assert set(texts) <= {text.strip() for text in page.locator(place).all_text_contents()}, place
    assert set(texts) == {tip.rpartition(": ")[0] for tip in page.locator(".feature svg title").all_text_contents()}


@pytest.mark.parametrize("classes", [2, 3, 26])
@pytest.mark.parametrize("width", [360, 800])
def test_a_small_screen_needs_no_sideways_scrolling(opened, classes, width):
    names = [f"一个很长的名字_without_any_space_in_it_{at}" for at in range(26)]
    state = random_model(0, names[:5], names[:classes], pairs=2)
    rows = random_rows(state, 0)
    page = opened(Model(state), rows.with_columns(y=pl.Series(np.resize(names[:classes], len(rows)))), width)
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_the_form_takes_typed_text(opened, method):
    model = tb.fit(with_awkward(reviews(classes="ABC")).drop("stars"), "y", method=method)
    page = opened(model)
    assert "lovely" in page.inner_text(".terms table:first-child")
    for text in AWKWARD[1:]:
        page.fill("textarea", text)
        chances = json.loads(page.get_attribute("#chances", "data-exact"))
        np.testing.assert_allclose(chances, [*model.predict_row({"review": text}).values()], rtol=0, atol=1e-9)
