"""Workbooks, CSV tables and reading rules that version 1 wrote, with the scores that it gave. Never rewrite them."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

import tablebayes as tb
from tablebayes.excel import guide_sheet, layout, table_sheets
from tablebayes.model.file import to_json

SAVED = Path(__file__).parent / "saved"
SCORES = json.loads((SAVED / "version_1_table_scores.json").read_text(encoding="utf-8"))
WORKBOOKS = [name for name in SCORES["models"] if name.endswith(".xlsx")]

# The rows hold unseen values on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")


def assert_scores_as_it_did(model, name):
    then = SCORES["models"][name]
    np.testing.assert_allclose(model.predict_proba(SCORES["rows"][then["rows"]]), then["probabilities"], rtol=1e-9)


def changed(path, change, folder):
    book = openpyxl.load_workbook(path)
    change(book)
    book.save(folder / "changed.xlsx")
    return folder / "changed.xlsx"


@pytest.mark.parametrize("name", WORKBOOKS)
def test_a_workbook_scores_as_it_did(name):
    """The edits are to probabilities, a pair's too, weights, priors, a cut, and an adjustment given as a formula."""
    assert_scores_as_it_did(tb.load(SAVED / name), name)


@pytest.mark.parametrize("name", ["version_1_classic_tables", "version_1_weighted_tables"])
def test_csv_tables_score_as_they_did(name):
    model = tb.from_tables(SAVED / name / "tables-classes.csv", SAVED / name / "tables-features.csv")
    assert_scores_as_it_did(model, name)


def test_a_model_reads_data_by_the_rules_that_it_was_fitted_with():
    """They were --missing=-999 --missing unknown --letter-case lower --date-format %y/%m/%d."""
    found = tb.load(SAVED / "version_1_reading_rules.json").predict_proba(SAVED / "version_1_reading_rules.csv")
    then = pl.read_csv(SAVED / "version_1_reading_rules_scores.csv").drop("prediction")
    np.testing.assert_allclose(found, then.to_numpy(), rtol=1e-9)


def test_an_edited_feature_keeps_its_reading_rules(tmp_path):
    model, rows = tb.load(SAVED / "version_1_reading_rules.json"), SAVED / "version_1_reading_rules.csv"
    model.to_excel(tmp_path / "model.xlsx")

    def nudge_probabilities(book):
        for (cell,) in book["Features"].iter_rows(min_row=2, min_col=5, max_col=5):
            cell.value += 1e-12

    edited = tb.load(changed(tmp_path / "model.xlsx", nudge_probabilities, tmp_path))
    assert to_json(edited.state) != to_json(model.state)
    np.testing.assert_allclose(edited.predict_proba(rows), model.predict_proba(rows), atol=1e-8)


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("Classes!E2", 0, "formula was overwritten"),
        ("Classes!E3", "=LN(C3)", "formula was changed"),
        ("Classes!A2", "maybe", "not an input"),
        ("Features!H2", -1, "formula was overwritten"),
        ("Features!H2", None, "formula was overwritten"),
        ("Features!H3", "=IF(E2>0,G2*LN(E2),IF(G2=0,0,-10000))", "formula was changed"),
        ("Features!E2", 0.9, "sum to"),
        ("Features!D2", 999, "not an input"),
        ("Features!N2", '["pink"]', "not an input"),
        ("Features!XFD1048576", 1, "no part of the model"),
        ("Wide!B5", 0.3, "formula was overwritten"),
        ("Score!E10", 1, "formula was overwritten"),
        ("Values!E2", 2, "not an input"),
    ],
)
def test_an_edit_that_cannot_take_effect_is_refused(place, value, cause, tmp_path):
    sheet, cell = place.split("!")
    path = changed(SAVED / "version_1_classic.xlsx", lambda book: book[sheet].__setitem__(cell, value), tmp_path)
    with pytest.raises(tb.TableBayesError, match=f"{place}: .*{cause}"):
        tb.load(path)


def swap_groups(book):
    """As a sort does it: the formulas are alike, and stay."""
    for upper, lower in zip(book["Features"][3], book["Features"][4], strict=True):
        if upper.column_letter != "H":
            (upper.value, upper.data_type), (lower.value, lower.data_type) = (
                (cell.value, "s" if isinstance(cell.value, str) else "n") for cell in (lower, upper)
            )


def overwrite_independent(book):
    book["Features"].cell(book["Features"].max_row, 22).value = "=1/2"


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("classic", swap_groups, "Features!A3: the rows were sorted"),
        ("classic", lambda book: book["Features"].delete_rows(4), "Features!A4: rows were deleted"),
        ("classic", lambda book: book["Classes"].append(["maybe", None, 0]), "Classes!A4: rows were added"),
        ("classic", lambda book: book["Features"].delete_cols(4), "Features!D1"),
        ("classic", lambda book: book.remove(book["Classes"]), '"Classes" was renamed or deleted'),
        ("classic", lambda book: book.copy_worksheet(book["Features"]), 'a copy of "Features"'),
        ("weighted_awkward", overwrite_independent, r"Features!V\d+: its formula was changed"),
    ],
)
def test_a_rearranged_workbook_is_refused(file, change, message, tmp_path):
    with pytest.raises(tb.TableBayesError, match=message):
        tb.load(changed(SAVED / f"version_1_{file}.xlsx", change, tmp_path))


def test_workbooks_outlive_a_release_that_rewords_the_sheets(colours, tmp_path, monkeypatch):
    model = tb.fit(colours, "y", method="classic")
    earlier, later = tmp_path / "earlier.xlsx", tmp_path / "later.xlsx"
    model.to_excel(earlier)

    def reworded_features(*arguments):
        sheet = table_sheets.feature_sheet(*arguments)
        sheet.rows = [[cell._replace(formula=cell.formula and f"0+{cell.formula}") for cell in r] for r in sheet.rows]
        sheet.rows[0] = [cell._replace(value=f"the {cell.value}") for cell in sheet.rows[0]]
        return sheet

    monkeypatch.setattr(guide_sheet, "SECTIONS", {"In short": {"weight": "Change it as you like."}})
    monkeypatch.setattr(layout, "feature_sheet", reworded_features)
    model.to_excel(later)
    old, new = map(openpyxl.load_workbook, (earlier, later))
    assert old["Guide"]["A3"].value != new["Guide"]["A3"].value
    assert old["Features"]["H2"].value != new["Features"]["H2"].value

    def set_priors(book):
        book["Classes"]["C2"], book["Classes"]["C3"] = 0.25, 0.75

    for path in (earlier, later):
        assert to_json(tb.load(path).state) == to_json(model.state)
        assert tb.load(changed(path, set_priors, tmp_path)).predict_row({})["A"] == pytest.approx(0.25)
    assert_scores_as_it_did(tb.load(SAVED / "version_1_classic_edited.xlsx"), "version_1_classic_edited.xlsx")
