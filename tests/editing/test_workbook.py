import tracemalloc
import zipfile
from io import BytesIO

import numpy as np
import openpyxl
import polars as pl
import pytest
from editing.awkward import awkward_model

import tablebayes as tb
from tablebayes.excel import layout
from tablebayes.excel.snapshot import Role
from tablebayes.model.file import to_json

# On Features, rows 2 to 5 are colour (A blue, A red, B blue, B red), and rows 6 to 11 are age (three groups a class).
PEOPLE = pl.DataFrame(
    {
        "colour": ["red", "red", "red", "blue", "blue"],
        "age": [20, 25, 40, 45, 60],
        "planet": ["Earth"] * 5,
        "note": list("vwxyz"),
        "y": list("AAABB"),
    }
)
RED = {"colour": "red"}


@pytest.fixture(scope="module")
def model():
    return tb.fit(PEOPLE, "y", method="classic", bins={"age": [30, 50]}, exclude="note")


def workbook_of(model, tmp_path_factory):
    model.to_excel(path := tmp_path_factory.mktemp("workbook") / "model.xlsx")
    return path.read_bytes()


@pytest.fixture(scope="module")
def workbook(model, tmp_path_factory):
    return workbook_of(model, tmp_path_factory)


@pytest.fixture(scope="module")
def awkward_workbook(tmp_path_factory):
    return workbook_of(awkward_model(), tmp_path_factory)


@pytest.fixture
def edited(workbook, tmp_path):
    """Loads the workbook after setting cells, such as {"Features!E2": 0.5}, or after a function has changed it."""

    def load(change):
        path, book = tmp_path / "model.xlsx", openpyxl.load_workbook(BytesIO(workbook))
        if callable(change):
            change(book)
        else:
            for place, value in change.items():
                sheet, cell = place.split("!")
                book[sheet][cell] = value
        book.save(path)
        return tb.load(path)

    return load


def test_an_unedited_workbook_is_the_very_same_model(awkward_workbook, tmp_path):
    model, path = awkward_model(), tmp_path / "model.xlsx"
    path.write_bytes(awkward_workbook)
    assert to_json(tb.load(path).state) == to_json(model.state)
    openpyxl.load_workbook(path).save(path)
    assert to_json(tb.load(path).state) == to_json(model.state)


def test_it_can_still_be_updated(model, edited):
    more = PEOPLE.with_columns(planet=pl.lit("Mars"))
    assert to_json(edited({}).update(more).state) == to_json(model.update(more).state)


@pytest.mark.parametrize("labels", [[1, 2], [2.0, 10.0], [False, True], ["01", "1"]])
def test_classes_keep_their_type(labels, tmp_path):
    tb.fit({"x": ["a", "b"]}, labels, method="classic").to_excel(tmp_path / "model.xlsx")
    assert list(map(repr, tb.load(tmp_path / "model.xlsx").classes)) == list(map(repr, labels))


def test_a_model_with_no_features(tmp_path):
    tb.fit({"x": [1] * 3}, list("AAB"), method="classic", bins={"x": []}).to_excel(tmp_path / "model.xlsx")
    assert tb.load(tmp_path / "model.xlsx").predict_row({})["A"] == pytest.approx(2 / 3)


def test_text_is_never_a_formula(awkward_workbook):
    cells = [cell for sheet in openpyxl.load_workbook(BytesIO(awkward_workbook)) for row in sheet for cell in row]
    hostile = [cell for cell in cells if cell.value in ("=1+1", "=uncut", "#N/A", "<r><t>x</t></r>", "007")]
    assert len({cell.value for cell in hostile}) == 5
    assert {cell.data_type for cell in hostile} == {"s"}


def test_an_edited_probability_takes_effect_and_ends_updates(edited):
    model = edited({"Features!E2": 0.1, "Features!E3": 0.9})
    assert model.predict_row(RED)["A"] == pytest.approx(0.6 * 0.9 / (0.6 * 0.9 + 0.4 * 0.25))
    assert model.method == "classic"
    assert model.feature_table("colour")["count"].to_list() == [0, 3, 2, 0]
    with pytest.raises(tb.TableBayesError, match="no longer follow from counts"):
        model.update(PEOPLE)


def test_the_smallest_edit_is_not_taken_for_rounding(edited):
    assert edited({"Features!E2": 0.2 + 1e-12}).feature_table()["probability"][0] == pytest.approx(
        0.2 + 1e-12, abs=1e-15
    )


def test_an_edited_weight(edited):
    model = edited({f"Features!G{row}": 0.5 for row in range(2, 6)})
    assert model.predict_row(RED)["A"] == pytest.approx(0.6 * 0.8**0.5 / (0.6 * 0.8**0.5 + 0.4 * 0.25**0.5))
    assert model.method == "weighted"
    assert model.update(PEOPLE).feature_table("colour")["weight"][0] == 0.5


def test_edited_class_probabilities_are_priors(edited):
    model = edited({"Classes!C2": "25%", "Classes!C3": "3/4"})
    assert model.method == "classic"
    assert model.update(PEOPLE).class_table()["probability"].to_list() == [0.25, 0.75]


def test_an_edited_adjustment(edited):
    model = edited({"Classes!D3": np.log(3)})
    assert model.predict_row({})["A"] == pytest.approx(1 / 3)
    assert model.method == "weighted"


def test_a_moved_cut(edited):
    cut = dict.fromkeys(["Features!M6", "Features!L7", "Features!M9", "Features!L10"], 35)
    labels = {"Features!C6": "<= 35", "Features!C7": "(35, 50]", "Features!C9": "<= 35", "Features!C10": "(35, 50]"}
    model = edited(cut | labels)
    assert model.predict_row({"age": 33}) == model.predict_row({"age": 20})
    assert model.feature_table("age")["count"].is_null().all()
    with pytest.raises(tb.TableBayesError, match=r'Features!C6: .*"<= 30".*"<= 35"'):
        edited(cut)


def test_an_edit_to_a_pair_leaves_the_rest_exact(awkward_workbook, tmp_path):
    model, path = awkward_model(), tmp_path / "model.xlsx"
    book, table = openpyxl.load_workbook(BytesIO(awkward_workbook)), model.feature_table()
    expected = table["probability"].to_numpy().copy()
    for name in table["feature"].unique():
        at = table["feature"].index_of(name)
        expected[[at, at + 1]] = expected[[at + 1, at]]
        book["Features"][f"E{at + 2}"], book["Features"][f"E{at + 3}"] = expected[at : at + 2]
    book.save(path)
    after = tb.load(path).feature_table()
    np.testing.assert_allclose(after["probability"], expected, rtol=1e-15)
    assert after.drop("probability", "points").equals(table.drop("probability", "points"))


def test_a_typed_in_row_and_a_sheet_of_notes_change_nothing(model, edited):
    def change(book):
        book["Score"]["B10"] = "red"
        book.create_sheet("Notes")["A1"] = "Ask about age."

    assert to_json(edited(change).state) == to_json(model.state)


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("Features!E3", 0.5, "sum to 0.7"),
        ("Features!E3", 0.82, "sum to 1.02"),
        ("Features!E3", -0.8, "from 0 to 1"),
        ("Features!E3", None, "empty"),
        ("Features!E3", "high", "not a number"),
        ("Features!E3", True, "not a number"),
        ("Features!E3", "=1-E2", "no saved result"),
        ("Features!G2", 2, "all 4 of its rows the same weight"),
        ("Features!G4", None, "empty"),
        ("Features!G4", -1, "from 0 to"),
        ("Features!H2", -1.0, "formula was overwritten"),
        ("Features!H2", "=LN(E2)*2", "formula was changed"),
        ("Features!D3", 30, "not an input"),
        ("Features!F3", 0.5, "not an input"),
        ("Features!A3", "color", "not an input"),
        ("Features!B3", "B", "not an input"),
        ("Features!C3", "crimson", 'defines the group "red"'),
        ("Features!C6", "young", 'defines the group "<= 30"'),
        ("Features!C6", None, 'defines the group "<= 30"'),
        ("Features!N3", '["pink"]', "not an input"),
        ("Features!M6", 35, "overlaps"),
        ("Features!M6", 25, "overlaps"),
        ("Features!L7", 25, "overlaps"),
        ("Features!L7", 35, "overlaps"),
        ("Features!L6", 0, "overlaps"),
        ("Features!M11", 99, "overlaps"),
        ("Features!M7", 10, "ends before it starts"),
        ("Features!M6", "30", "plain number"),
        ("Features!L2", 1, "groups of values"),
        ("Features!E1", "chance", "not an input"),
        ("Features!Z5", "see me", "no part of the model"),
        ("Features!E40", 0.5, "no part of the model"),
        ("Classes!C3", 0.5, "sum to 1.1"),
        ("Classes!B2", 4, "not an input"),
        ("Classes!A2", "Z", "not an input"),
        ("Classes!E2", 0, "formula was overwritten"),
        ("Wide!B5", 0.3, "formula was overwritten"),
        ("Score!E5", 1, "formula was overwritten"),
        ("Values!E2", 2, "not an input"),
    ],
)
def test_an_edit_that_cannot_take_effect_is_refused_by_its_cell(edited, place, value, cause):
    with pytest.raises(tb.TableBayesError, match=f'": {place}: .*{cause}'):
        edited({place: value})


def test_every_cell_is_watched(tmp_path):
    """Whatever cell is changed, the model changes or the cell is named. Only the row to score is free."""
    small, path = tb.fit(PEOPLE["age", "y"], "y", method="classic", bins={"age": [30]}), tmp_path / "model.xlsx"
    small.to_excel(path)
    book, unnoticed = openpyxl.load_workbook(path), []
    for cell in (cell for name in ("Classes", "Features") for cell in book[name][2]):
        before, place = cell.value, f"{cell.parent.title}!{cell.coordinate}"
        cell.value = 0.123
        book.save(path)
        cell.value = before
        try:
            is_noticed = to_json(tb.load(path).state) != to_json(small.state)
        except tb.TableBayesError as error:
            is_noticed = place in str(error)
        unnoticed += [] if is_noticed else [place]
    assert unnoticed == []


def swap_rows(book):
    for upper, lower in zip(book["Features"][3], book["Features"][4], strict=True):
        upper.value, lower.value = lower.value, upper.value


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (swap_rows, "Features!A3: the rows were sorted"),
        (lambda book: book["Features"].delete_rows(4), "Features!A4: rows were deleted"),
        (lambda book: book["Features"].delete_rows(6, 6), "Features!A6: rows were deleted"),
        (lambda book: book["Features"].insert_rows(4), "Features!A4: rows were added"),
        (lambda book: book["Classes"].append(["C", None, 0]), "Classes!A4: rows were added"),
        (lambda book: book["Features"].delete_cols(4), "Features!D1"),
        (lambda book: setattr(book["Features"], "title", "Mine"), '"Features" was renamed or deleted.*"Mine"'),
        (lambda book: book.remove(book["Wide"]), '"Wide" was renamed or deleted'),
        (lambda book: book.copy_worksheet(book["Features"]), 'a copy of "Features"'),
        (lambda book: book.remove(book["tablebayes"]), "not a model"),
        ({"tablebayes!A2": "AAAAAAAA"}, "hidden sheet .* was changed"),
        ({"tablebayes!A1": 999}, "tablebayes!A1: .*upgrade tablebayes"),
    ],
)
def test_a_rearranged_workbook_is_refused(edited, change, message):
    with pytest.raises(tb.TableBayesError, match=message):
        edited(change)


def test_formulas_that_excel_shares_between_cells(model, tmp_path):
    """Excel may store a column of like formulas once, in its first cell."""
    model.to_excel(tmp_path / "ours.xlsx")
    floor = -10_000 * (1 + len(model.state.shown))
    first, second = (f"IF(C{row}&gt;0,LN(C{row})+D{row},{floor})</f>".encode() for row in (2, 3))
    with zipfile.ZipFile(tmp_path / "ours.xlsx") as ours, zipfile.ZipFile(tmp_path / "excel.xlsx", "w") as excel:
        assert second in ours.read("xl/worksheets/sheet3.xml")
        for name in ours.namelist():
            part = ours.read(name).replace(b"<f>" + first, b'<f t="shared" ref="E2:E3" si="0">' + first)
            excel.writestr(name, part.replace(b"<f>" + second, b'<f t="shared" si="0"/>'))
    assert to_json(tb.load(tmp_path / "excel.xlsx").state) == to_json(model.state)


def with_a_stray_cell(workbook, sheet, column, row):
    book, ours, changed = openpyxl.load_workbook(BytesIO(workbook)), BytesIO(), BytesIO()
    book.create_sheet("Notes")["A1"] = "Ask about age."
    book.save(ours)
    stray = f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row></sheetData>'.encode()
    with zipfile.ZipFile(ours) as near, zipfile.ZipFile(changed, "w") as far:
        for name in near.namelist():
            is_chosen = name.endswith(f"/sheet{book.sheetnames.index(sheet) + 1}.xml")
            far.writestr(name, near.read(name).replace(b"</sheetData>", stray) if is_chosen else near.read(name))
    return changed.getvalue()


def test_a_distant_cell_is_ignored_among_notes_and_refused_among_the_tables(model, workbook, tmp_path):
    def load(*stray):
        (path := tmp_path / "model.xlsx").write_bytes(with_a_stray_cell(workbook, *stray))
        return tb.load(path)

    assert to_json(load("Notes", "XFD", 1_048_576).state) == to_json(model.state)
    with pytest.raises(tb.TableBayesError, match="Features!XFD1048576: "):
        load("Features", "XFD", 1_048_576)
    with pytest.raises(tb.TableBayesError, match="stray cells"):
        load("Features", "A", 99_999_999)


def test_a_distant_cell_costs_no_memory(workbook, tmp_path):
    """Tracing is slow, so the cell is a tenth of the way down. Its rows may cost under 10 bytes each."""

    def peak(column, row):
        (path := tmp_path / "model.xlsx").write_bytes(with_a_stray_cell(workbook, "Features", column, row))
        tracemalloc.start()
        try:
            with pytest.raises(tb.TableBayesError, match=f"Features!{column}{row}: "):
                tb.load(path)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak("XFD", 100_000) < min(peak("Z", 40) + 900_000, 10e6)


def test_every_input_belongs_to_a_table():
    """Reading applies edits table by table, so it would miss an input on any other row."""
    state = awkward_model().state
    snapshot = layout.take_snapshot(state, layout.layout(state))
    inputs = {
        (sheet, row)
        for sheet, columns in snapshot.sheets.items()
        for column in columns
        for row, role in enumerate(column.roles)
        if role == Role.INPUT
    }
    assert inputs == {
        (area.sheet, row) for area in (snapshot.classes, *snapshot.features.values()) for row in area.rows
    }


def test_files_that_are_no_workbook(model, tmp_path):
    path = tmp_path / "model.xlsx"
    with pytest.raises(tb.TableBayesError, match="no such file"):
        tb.load(path)
    model.to_excel(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(tb.TableBayesError, match="damaged or not a workbook"):
        tb.load(path)


@pytest.mark.parametrize(
    ("values", "message"), [(["a", "b" * 40_000], "40,000 characters"), ([0.3, 0.1 + 0.2], "cannot tell")]
)
def test_what_a_workbook_cannot_hold_is_refused_and_nothing_is_written(values, message, tmp_path):
    model = tb.fit({"x": values}, ["A", "B"], method="classic", categorical="x")
    with pytest.raises(tb.TableBayesError, match=message):
        model.to_excel(tmp_path / "model.xlsx")
    assert not list(tmp_path.iterdir())


def test_too_many_rows_are_refused(model, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MOST_ROWS", 9)
    with pytest.raises(tb.TableBayesError, match=r"10 rows.*CSV"):
        model.to_excel(tmp_path / "model.xlsx")


def test_the_command_line_scores_with_a_workbook_and_names_a_bad_cell(cli, model):
    model.to_excel("model.xlsx")
    PEOPLE.write_csv("people.csv")
    assert cli("predict", "model.xlsx", "people.csv").out.startswith("prediction,p_A,p_B\nA,")
    book = openpyxl.load_workbook("model.xlsx")
    book["Features"]["H2"] = 0
    book.save("model.xlsx")
    result = cli("predict", "model.xlsx", "people.csv")
    assert result.status != 0
    assert "Features!H2" in result.err


def test_edited_weights_are_not_cross_validated_away(edited, tmp_path):
    edited({"Classes!D2": -50}).save(tmp_path / "edited.json")
    found = tb.load(tmp_path / "edited.json").evaluate(PEOPLE)
    assert (found.basis, found.accuracy) == ("training rows", 0.4)
    assert edited({}).evaluate(PEOPLE).basis == "cross-validation"


def test_a_name_that_ends_in_xlsx_always_holds_a_workbook(cli, tmp_path):
    PEOPLE.write_csv("people.txt")
    PEOPLE.write_excel("people.xlsx")
    assert cli("fit", "people.txt", "-t", "y", "--method", "classic", "-o", "m.xlsx").status == 0
    before = (tmp_path / "m.xlsx").read_bytes()
    assert "give --output" in cli("update", "m.xlsx", "people.txt").err
    assert (tmp_path / "m.xlsx").read_bytes() == before
    assert cli("update", "m.xlsx", "people.txt", "-o", "n.xlsx").status == 0
    assert tb.load("n.xlsx").class_table()["count"].to_list() == [6, 4]
    for first, rows in (("m.xlsx", 5), ("people.xlsx", 10), ("people.txt", 10)):
        assert f"on {rows} rows" in cli("evaluate", first, "people.txt", "-t", "y").out
