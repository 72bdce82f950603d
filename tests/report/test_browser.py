"""The page as each browser shows it: on a phone, on paper, in a notebook and without JavaScript."""

import io
import math
from html import escape

import numpy as np
import polars as pl
import pytest
from support.applicants import applicants
from support.installed import installed
from support.random_models import feature_of, model_of, random_model, random_rows, with_segments

import tablebayes as tb
from tablebayes.api.library import Model
from tablebayes.base.kinds import Kind
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Input

pytestmark = [pytest.mark.engine, pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")]

SHOWN = """(selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility())
    .map((each) => each.textContent.replace(/\\s+/g, " ").trim())"""
SETTLE = "() => new Promise((done) => setTimeout(done, 150))"
UNFOLD = "() => document.querySelectorAll('details').forEach((details) => (details.open = true))"
# Lists the runs of letters that are split over two lines, and the elements that hide a part of their text.
BROKEN = """() => {
    const found = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
    while (walker.nextNode()) {
        const node = walker.currentNode;
        for (const word of node.parentElement.closest("script, option") ? [] : node.data.matchAll(/[a-z]{2,}/gi)) {
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            const tops = [...range.getClientRects()].filter((box) => box.width).map((box) => box.top);
            if (new Set(tops).size > 1) found.push(word[0]);
        }
    }
    const boxes = [...document.querySelectorAll(".card:not(.scroll), .lines > * > *, .signs a, th")];
    return [...found, ...boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent)];
}"""
LONG_NAMES = [
    f"{name}{at}"
    for at in range(7)
    for name in (
        "months_since_the_last_complaint_was_escalated_",
        "MonthsSinceTheLastComplaint",
        "diaporthe-pod-&-stem-blight ",
        "一个很长的名字没有任何空格在里面的名字",
    )
]


def named_model(classes):
    """Return a model with long names of columns and classes, and labelled rows for it."""
    state = random_model(
        0, LONG_NAMES[:13], LONG_NAMES[:classes], pairs=2, kinds=(Kind.NUMBER, Kind.DATE, Kind.BOOLEAN)
    )
    rows = random_rows(state, 0)
    return Model(state), rows.with_columns(y=pl.Series(np.resize(LONG_NAMES[:classes], len(rows))))


@pytest.mark.parametrize("classes", [2, 3, 26])
@pytest.mark.parametrize("width", [360, 1000])
def test_no_name_is_cut_or_broken_and_the_page_needs_no_sideways_scrolling(opened, classes, width):
    page = opened(*named_model(classes), width)
    page.run(UNFOLD)
    assert page.run("() => document.documentElement.scrollWidth") <= width
    assert page.run(BROKEN) == []


def test_segments_fit_a_phone(opened):
    page = opened(Model(with_segments()), width=360)
    page.run(UNFOLD)
    assert page.run("() => document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("classes", [["no", "yes"], ["not_recom", "priority", "spec_prior"]])
def test_a_heat_map_fits_a_phone(opened, classes):
    sides = [Intervals(Input.of(name, Kind.NUMBER), (1000.0, 2000.0, 3000.0, 4000.0, 5000.0)) for name in "ab"]
    counts = np.random.default_rng(0).integers(1, 900, (6, 6, len(classes)))
    page = opened(Model(model_of([feature_of(sides, counts)], classes, method="weighted")), width=360)
    hidden = "() => [...document.querySelectorAll(':has(> .pair)')].map((box) => box.scrollWidth - box.clientWidth)"
    assert set(page.run(hidden)) == {0}


def test_markup_in_names_is_shown_as_text(opened):
    texts = ["</script><i>", '"><i>', "</svg><i>$x$", "<!--<script>", "&amp;{{7*7}}", "西瓜"]
    first = Categories.each_alone(Input.of(texts[2], Kind.TEXT), texts)
    second = Intervals(Input.of(texts[0], Kind.NUMBER), (0.0,))
    counts = np.random.default_rng(0).integers(1, 50, (6, 2, 6))
    state = model_of([feature_of(first, counts.sum(1)), feature_of([first, second], counts)], texts, method="weighted")
    page = opened(Model(state), pl.DataFrame({texts[2]: texts, texts[0]: 1.0, "y": texts}))
    assert page.run("() => ['i', 'script'].map((tag) => document.querySelectorAll(tag).length)") == [0, 2]
    for place in (".divided p > b", "select option", ".by-class th", ".pair th", "#chances span", ".chooser span"):
        found = page.run("(place) => [...document.querySelectorAll(place)].map((e) => e.textContent.trim())", place)
        assert set(texts) <= set(found), place


def test_the_cut_off_can_be_moved(opened):
    model, rows = tb.fit(applicants(), "y"), applicants(1_000, seed=1)
    page, is_bad, chances = opened(model, rows), (rows["y"] == "bad").to_numpy(), model.predict_proba(rows)[:, 0]
    page.run("() => document.getElementById('cutoff').focus()")
    picks = []
    for _ in range(3):
        picked, hit_rate, reached = page.run(SHOWN, "#picked p")
        is_picked = chances >= float(picked.split()[-3])
        assert picked.startswith(f"{is_picked.sum()} rows picked")
        assert hit_rate.startswith(f"{is_bad[is_picked].mean():.0%} hit rate")
        assert reached.endswith(f"reached: {is_bad[is_picked].sum()} of all {is_bad.sum()}")
        picks.append(is_picked.sum())
        page.press("ArrowRight")
    assert picks[0] < picks[1] < picks[2]


def test_a_link_to_a_folded_feature_opens_it(opened):
    page = opened(Model(random_model(0, 14)))
    assert page.run(SHOWN, "#feature-13") == []
    page.run("() => document.querySelector('a[href=\"#feature-13\"]').click()")
    page.run(SETTLE)
    assert page.run(SHOWN, "#feature-13") != []
    assert (
        44 <= page.run("() => document.querySelector('details:has(> #feature-13)').getBoundingClientRect().top") < 700
    )


def test_the_script_unfolds_for_a_browser_that_does_not_do_so_itself(opened):
    page, folded = opened(Model(random_model(0, 14))), "() => document.querySelectorAll('details:not([open])').length"
    tell, before = "(name) => dispatchEvent(new Event(name))", page.run(folded)
    page.run(tell, "beforeprint")
    assert page.run(folded) == 0
    page.run(tell, "afterprint")
    assert page.run(folded) == before
    page.run("() => history.replaceState(null, '', '#feature-13')")  # which opens nothing
    page.run(tell, "hashchange")
    assert page.run(folded) == before - 1


@pytest.mark.parametrize("width", [360, 1200])
def test_a_focused_field_never_hides_under_a_sticky_bar(opened, width):
    page = opened(Model(random_model(0, 24, LONG_NAMES[:3], kinds=(Kind.NUMBER, Kind.BOOLEAN))), width=width)
    page.run(UNFOLD)
    page.run("() => document.getElementById('field-23').focus()")
    for _ in range(23):
        page.press("Shift", "Tab")
        page.run("() => new Promise(requestAnimationFrame)")
        assert page.run("""() => {
            const { left, top } = document.activeElement.getBoundingClientRect();
            return document.elementFromPoint(left + 6, top + 2) === document.activeElement;
        }""")


@pytest.mark.parametrize("classes", [2, 9])
def test_a_printout_is_readable_and_whole(opened, classes):
    model, rows = named_model(classes)
    sheets, sizes = installed("pypdf").PdfReader(io.BytesIO(opened(model, rows).pdf())).pages, set()

    def measure(text, page, line, _, size):
        if text.strip():
            sizes.add(round(size * math.hypot(*page[:2]) * math.hypot(*line[:2]), 1))

    text = "".join("".join(sheet.extract_text(visitor_text=measure).split()) for sheet in sheets)
    assert min(sizes) >= 8
    assert text.count("P(group|class)=") == len(model.state.scored)  # below each table, folded or not
    assert text.count("likelywhen") == classes
    assert text.partition("Therow")[2].partition("Whateachfeature")[0].count("known") > len(model.state.scored_columns)


def test_the_page_works_without_javascript(browser, tmp_path):
    model, rows = named_model(9)
    (tmp_path / "frame.html").write_text(
        f'<iframe sandbox srcdoc="{escape(model.report(data=rows).html)}">', "utf-8-sig"
    )
    browser.open(tmp_path / "frame.html")
    assert browser.run(SHOWN, "noscript p, .what-if", in_frame=True) == [
        "The form needs JavaScript. Open this file in a web browser."
    ]
    name = browser.run(SHOWN, ".chooser label > span:first-of-type", in_frame=True)[4]
    browser.run("() => document.querySelectorAll('.chooser input')[4].click()", in_frame=True)
    assert browser.run(SHOWN, ".chooser h3", in_frame=True) == [f"y = {name} is more likely when"]
    assert len(browser.run(SHOWN, ".plot", in_frame=True)) == 2


def test_a_notebook_shows_the_page_apart_from_its_own(browser, tmp_path):
    frame = tb.fit(applicants(), "y").report()._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<style>h1 {{ display: none }}</style><p>Cell</p>{frame}", "utf-8-sig")
    browser.open(tmp_path / "notebook.html")
    assert browser.run("() => getComputedStyle(document.body).margin") == "8px"
    assert browser.run("() => document.querySelector('iframe').contentDocument") is None
    browser.run("() => document.querySelector('a[href=\"#what-if\"]').click()", in_frame=True)
    browser.run(SETTLE)
    assert browser.run(SHOWN, "h1, #known", in_frame=True) == ["What predicts “y”", "0"]
    assert browser.run("() => scrollY", in_frame=True) > 0
