"""What the report says, and how it is asked for."""

import html
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support.random_models import feature_of, model_of, random_model

import tablebayes as tb
from tablebayes.api.library import Model
from tablebayes.base.formatting import percent
from tablebayes.base.kinds import Kind
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Input
from tablebayes.report import formatting
from tablebayes.report.page import write_report

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"


@pytest.fixture
def written(tmp_path):
    def write(model, data=None):
        model.report(tmp_path / "page.html", data)
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return write


def words(page):
    bare = re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


def test_a_feature_has_a_chart_and_a_table(written, colours):
    page = written(tb.fit(colours, "y", method="classic"))
    assert "blue 40.0% 0.2000 0.7500 red 60.0% 0.8000 0.2500" in words(page)
    # P(B), P(B | blue) = 0.3 / 0.42 and P(B | red) = 5 / 29
    assert re.findall("<title>(B: .*?)</title>", page) == ["B: 17.2%", "B: 71.4%", "B: 40.0%"]
    assert "Not measured" in page
    assert not re.search(r"\b(src|href)=\"[^#]|url\(|@import", page)


def test_a_heat_map_names_the_class_that_each_cell_helps(written):
    sides = [
        Categories.each_alone(Input.of("a", Kind.TEXT), "pq"),
        Categories.each_alone(Input.of("b", Kind.TEXT), "uvw"),
    ]
    counts = [[[4, 1], [1, 4], [2, 2]], [[1, 4], [4, 1], [2, 2]]]
    text = words(written(Model(model_of([feature_of(sides, counts, smoothing=0)], method="weighted"))))
    assert "b p q u A +0.69 B +0.69 v B +0.69 A +0.69 w · ·" in text  # half of ln 4


def test_training_rows_are_cross_validated(written):
    model = tb.fit(PENGUINS, "species", method="classic")
    evaluation, text = model.evaluate(PENGUINS), words(written(model, PENGUINS))
    assert evaluation.description in text
    assert f"held out from training it is right {evaluation.accuracy:.1%}" in text
    assert "Adelie " + " ".join(f"{rows:.0f}" if rows else "·" for rows in evaluation.confusion[0]) in text


def test_scores_that_are_not_held_out_are_not_presented_as_fair(tmp_path, colours):
    model = tb.fit(colours, "y", method="classic")
    evaluation = model.evaluate(colours, cv=0)
    write_report(model.state, tmp_path / "page.html", [], evaluation)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert f'class="warning">{evaluation.description}' in page
    assert "it is right" not in page
    assert "How good it is" not in page


def test_drift_is_shown_without_a_target(written):
    rows = pl.read_csv(PENGUINS, null_values="NA")
    model = tb.fit(rows, "species", method="classic")
    text = words(written(model, rows.drop("species").with_columns(island=pl.lit("Torgersen"))))
    assert "island moved Torgersen 15.1% 100.0%" in text
    assert "Right answers" not in text


def test_drift_in_a_column_of_weight_0_raises_no_alarm(written):
    counts = [[50, 50], [50, 50]]
    features = [feature_of(Intervals(Input.of(name, Kind.NUMBER), (0.0,)), counts, weight=name == "a") for name in "ab"]
    model, rows = Model(model_of(features, method="weighted")), pl.DataFrame({"a": [-1, 1] * 50, "b": 1})
    text = words(written(model, rows))
    assert "but none that the model uses" in text
    assert "b moved unused" in text
    assert "The new rows differ" not in text
    assert "in 1 feature that the model uses" in words(written(model, rows.with_columns(a=1)))


def test_what_is_left_out_is_named_and_gets_no_chart_or_field(written):
    idle = feature_of(Intervals(Input.of("noise", Kind.NUMBER), (0.0,)), [[1, 2], [2, 1]], weight=0)
    constant = feature_of(Categories.each_alone(Input.of("same", Kind.TEXT), "x"), [[3, 3]])
    used = feature_of(Intervals(Input.of("age", Kind.NUMBER), (0.0,)), [[1, 2], [2, 1]])
    page = written(Model(model_of([idle, constant, used], method="weighted")))
    assert "Weight 0, as they add nothing noise Left out (constant) same" in words(page)
    assert page.count("<svg") == page.count("<select data-field") == 1
    assert "every row gets the same answer" in written(Model(model_of([idle, constant], method="weighted")))


def test_a_typed_in_model_has_a_report(written):
    classes = pl.DataFrame({"class": ["A", "B"], "probability": [0.25, 0.75]})
    features = pl.DataFrame(
        {"class": list("AABB"), "feature": "age", "group": ["<= 30", "> 30"] * 2, "probability": [0.9, 0.1, 0.5, 0.5]}
    )
    text = words(written(tb.from_tables(classes, features)))
    assert "typed in" in text
    assert "≤ 30 60.0% 0.9000 0.5000" in text


def test_a_huge_category_is_cut_to_its_largest_groups_and_says_so(written):
    counts = np.ones((100_000, 2))
    counts[77_777] = 500
    groups = Categories.each_alone(Input.of("code", Kind.TEXT), (f"v{at:05}" for at in range(100_000)))
    page = written(Model(model_of([feature_of(groups, counts)])))
    assert len(page) < 200_000
    assert "v77777" in words(page)
    assert "The largest 30 of 100,000 groups" in page
    assert "99,500 rarer groups not listed" in page


def test_a_wide_model_makes_a_small_page(written):
    page = written(Model(random_model(0, 279, ("A", "B"))))
    assert page.count("<svg") == 279
    assert len(page) < 2_500_000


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


def test_the_command_line_starts_without_the_reports_libraries():
    code = "import sys, tablebayes.cli.app; print({'pygal', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_shortened_label_keeps_its_numbers_whole():
    assert formatting.shortened("{apple, banana, cherry and 544 more}", 22) == "{apple,… and 544 more}"
    assert formatting.shortened("> 2024-01-01 to 2024-02-01", 22) == "… to 2024-02-01"
