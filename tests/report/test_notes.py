"""A report quotes no cells and names no files."""

import polars as pl
import pytest

import tablebayes as tb
from tablebayes.report.notes import shareable


def test_a_report_counts_odd_cells_and_does_not_name_the_file(tmp_path):
    sizes = ["ask jane.doe@example.com", 'call "Jane" Doe', *(f"{n / 7:.2f}" for n in range(200))]
    path = tmp_path / "jane's patients.csv"
    table = pl.DataFrame({"size": sizes, "y": ["low"] * 70 + ["low", "high", "high"] * 44}).write_csv()
    path.write_text(f"Exported on Monday\n\n{table}")
    model = tb.fit(path, "y")
    assert "jane" in str(model.notes)
    model.report(tmp_path / "report.html", path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "jane" not in page.lower()
    assert "2 cells of &#34;size&#34;" in page


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        ('Took "-", "n.k." as missing in "colour".', 'Took […] as missing in "colour".'),
        ('Kept "red" in "colour", of the class "A".', 'Kept "red" in "colour", of the class "A".'),
        ('Took 2 cells of "colour": "a "b" c", "5" pipe".', 'Took 2 cells of "colour": […].'),
        ("Read postgresql://jo:secret@host/db and /home/jo/a.csv in full.", "Read […] and […] in full."),
        ('Read "jo', "Read […]"),
    ],
)
def test_only_the_models_own_names_stay_in_a_note(colours, note, shown):
    assert shareable([note], tb.fit(colours, "y", method="classic").state) == [shown]
