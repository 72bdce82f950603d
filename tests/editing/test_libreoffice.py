"""The workbook in a real spreadsheet. openpyxl saves formulas without results, so LibreOffice has to calculate them."""

import shutil
import subprocess
from datetime import time

import numpy as np
import openpyxl
import polars as pl
import pytest
from editing.awkward import CHOICES, awkward_model, awkward_rows
from support.engines import require
from support.odd_numbers import TO_SCORE, lab_results
from support.random_models import (
    every_transform,
    model_of,
    only_others,
    random_rows,
    with_fallbacks,
    with_named_missing,
    with_segments,
)

import tablebayes as tb
from tablebayes.model.file import to_json

pytestmark = pytest.mark.engine

UNTYPABLE = ["bell\x07", "cr\r\nlf", "_x0041_"]  # openpyxl cannot write these


@pytest.fixture(scope="module")
def resave(tmp_path_factory):
    program = require(shutil.which("soffice"), "LibreOffice")
    profile = tmp_path_factory.mktemp("profile").as_uri()

    def run(*paths):
        folder = paths[0].parent / "resaved"
        options = [f"-env:UserInstallation={profile}", "--headless", "--convert-to", "xlsx", "--outdir", folder]
        subprocess.run([program, *options, *paths], check=True, capture_output=True, timeout=280)
        return [folder / path.name for path in paths]

    return run


def scored(resave, path, rows):
    """The Score sheet's prediction and probabilities for each row."""
    book = openpyxl.load_workbook(path)
    entries = {name.value: entry for name, entry in book["Score"].iter_rows(min_row=10, max_col=2)}
    paths = [path.with_stem(f"row{number}") for number in range(len(rows))]
    for row, own in zip(rows, paths, strict=True):
        for column, value in row.items():
            entries[column].value = value
            if isinstance(value, str):
                entries[column].data_type = "s"
        book.save(own)
    classes = book["Classes"].max_row - 1
    answers = [sheet_values(own, "Score")[4] for own in resave(*paths)]
    return [answer[1] for answer in answers], np.array([answer[4 : 4 + classes] for answer in answers])


def sheet_values(path, name):
    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    values = list(book[name].values)
    book.close()
    return values


def fallbacks():
    named, derived = with_named_missing().features, every_transform().features
    return with_fallbacks(model_of([*named, *derived[-4:]]), 1)


def edit(path, sheet, **cells):
    book = openpyxl.load_workbook(path)
    for address, value in cells.items():
        book[sheet][address] = value
    book.save(path)


def test_the_score_sheet_agrees_with_the_library(resave, tmp_path):
    model = awkward_model()
    model.to_excel(tmp_path / "model.xlsx")
    rows = awkward_rows(len(CHOICES["word"]) + 1).filter(~pl.col("word").is_in(UNTYPABLE).fill_null(False))
    predictions, probabilities = scored(resave, tmp_path / "model.xlsx", rows.to_dicts())
    np.testing.assert_allclose(probabilities, model.predict_proba(rows), atol=1e-10)
    assert predictions == model.predict(rows).tolist()


@pytest.mark.filterwarnings("ignore:.*unseen values")
@pytest.mark.parametrize("make", [every_transform, with_named_missing, only_others, fallbacks, with_segments])
def test_the_score_sheet_computes_every_input(resave, tmp_path, make):
    model = tb.Model(make())
    model.to_excel(tmp_path / "model.xlsx")
    # A spreadsheet keeps milliseconds, and has no infinities, no numbers below 1e-300 and no days before March 1900.
    rows = random_rows(model.state, 0).drop("id").with_columns(pl.col(pl.Datetime).dt.truncate("1ms"))
    numbers, dates = pl.selectors.float(), pl.selectors.temporal()
    rows = rows.with_columns(
        pl.when(numbers.is_finite()).then(numbers.round(9)), pl.when(dates.dt.year() > 1900).then(dates)
    )
    rows = rows.filter(pl.all_horizontal(True, ~pl.col(pl.String).str.contains("[\t\n\u3000]").fill_null(False))).head(
        25
    )
    _, probabilities = scored(resave, tmp_path / "model.xlsx", rows.to_dicts())
    np.testing.assert_allclose(probabilities, model.predict_proba(rows), atol=1e-10)


@pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")
def test_values_typed_as_another_type_are_read_as_the_library_reads_them(resave, tmp_path):
    model = awkward_model()
    model.to_excel(tmp_path / "model.xlsx")
    rows = [
        {"word": 7, "size": " 31 ", "rooms": "2.5", "member": "False", "day": "2024-02-01", "holiday": None},
        {"word": "true", "size": "large", "rooms": "many", "member": 1, "day": "soon", "holiday": "2024-01-31"},
    ]
    _, probabilities = scored(resave, tmp_path / "model.xlsx", rows)
    np.testing.assert_allclose(probabilities, [list(model.predict_row(row).values()) for row in rows], atol=1e-10)


def test_a_category_may_be_typed_as_another_reader_would_give_it(resave, tmp_path):
    data = pl.DataFrame({"member": ["yes", "no", "no"], "code": ["007", "010", "007"], "y": ["A", "B", "B"]})
    model = tb.fit(data, "y", method="classic")
    model.to_excel(tmp_path / "model.xlsx")
    rows = [{"member": "true", "code": 10}, {"member": 0, "code": 7}]
    _, probabilities = scored(resave, tmp_path / "model.xlsx", rows)
    np.testing.assert_allclose(probabilities, model.predict_proba({"member": ["yes", "no"], "code": ["010", "007"]}))


def test_ties_and_a_row_that_is_impossible_in_every_class(resave, tmp_path):
    data = pl.DataFrame({"a": ["p", "q"], "b": ["u", "v"], "y": ["A", "B"]})
    tb.fit(data, "y", method="classic", smoothing=0).to_excel(tmp_path / "model.xlsx")
    rows = [{"a": "p", "b": "v"}, {"a": "q", "b": "v"}, {"a": None, "b": None}]
    predictions, probabilities = scored(resave, tmp_path / "model.xlsx", rows)
    assert predictions == ["A", "B", "A"]
    np.testing.assert_allclose(probabilities, [[0.5, 0.5], [0, 1], [0.5, 0.5]], atol=1e-10)


def test_the_stored_results_are_those_that_the_formulas_give(resave, tmp_path):
    written, bare = tmp_path / "written.xlsx", tmp_path / "bare.xlsx"
    awkward_model().to_excel(written)
    openpyxl.load_workbook(written).save(bare)
    (calculated,) = resave(bare)
    for name in ("Score", "Classes", "Features", "Wide"):
        ours, theirs = (
            {(r, c): v for r, row in enumerate(sheet_values(path, name)) for c, v in enumerate(row) if v is not None}
            for path in (written, calculated)
        )
        numbers = {at: value for at, value in ours.items() if not isinstance(value, str)}
        assert {at: value for at, value in theirs.items() if not isinstance(value, str)} == pytest.approx(numbers)
        if name == "Score":
            assert [theirs[at] for at in ours if at not in numbers] == [ours[at] for at in ours if at not in numbers]


def test_a_workbook_that_libreoffice_saved_is_the_same_model(resave, tmp_path):
    tiny = tb.from_tables(
        {"a": 1 - 1e-7 / 3, "b": 1e-7 / 3},
        [
            {"feature": f"x{power}", "class": label, "group": group, "probability": probability}
            for power in range(1, 40)
            for label in "ab"
            for group, probability in (
                (f"<= {10.0**-power / 7}", 0.1**power / 3),
                (f"> {10.0**-power / 7}", 1 - 0.1**power / 3),
            )
        ],
    )
    models = {tmp_path / "awkward.xlsx": awkward_model(), tmp_path / "tiny.xlsx": tiny}
    for path, model in models.items():
        model.to_excel(path)
    for path, model in zip(resave(*models), models.values(), strict=True):
        assert to_json(tb.load(path).state) == to_json(model.state)


def test_an_edit_moves_the_sheet_and_the_loaded_model_alike(resave, tmp_path, colours):
    path = tmp_path / "model.xlsx"
    tb.fit(colours, "y", method="classic").to_excel(path)
    edit(path, "Features", E2="=1/10", E3="=1-E2", G2=2, G3=2, G4=2, G5=2)
    edit(path, "Classes", C2=0.3, C3=0.7, D3="=LN(2)")
    expected = 0.3 * 0.9**2 / (0.3 * 0.9**2 + 0.7 * 2 * 0.25**2)
    assert scored(resave, path, [{"colour": "red"}])[1][0, 0] == pytest.approx(expected)
    assert tb.load(*resave(path)).predict_row({"colour": "red"})["A"] == pytest.approx(expected)


@pytest.mark.parametrize(("sheet", "cell"), [("Features", "E2"), ("Features", "G3"), ("Classes", "C2")])
def test_the_score_sheet_says_when_the_tables_are_amiss(resave, tmp_path, colours, sheet, cell):
    path = tmp_path / "model.xlsx"
    tb.fit(colours, "y", method="classic").to_excel(path)
    edit(path, sheet, **{cell: 0.5})
    assert sheet_values(*resave(path), "Score")[2][0].startswith("Mend the red cells")


@pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")
def test_words_bounds_and_times_are_read_as_the_library_reads_them(resave, tmp_path):
    model = tb.fit(lab_results(), "y", method="classic")
    model.to_excel(tmp_path / "model.xlsx")
    rows = [*TO_SCORE.to_dicts(), {"dose": 3, "level": 4, "at": time(19, 5)}]
    _, probabilities = scored(resave, tmp_path / "model.xlsx", rows)
    np.testing.assert_allclose(probabilities, [list(model.predict_row(row).values()) for row in rows], atol=1e-10)
