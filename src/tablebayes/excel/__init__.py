"""The model as an Excel workbook with live formulas, which an expert can edit and `load` reads back.

`layout` says what every cell holds, as plain data. Writing draws that, and tucks the model's own file into a hidden
sheet. Reading lays that model out again, so that any cell that differs is known to be an edit.
"""

from tablebayes.excel.read import holds_model, read_workbook
from tablebayes.excel.write import write_workbook

__all__ = ["holds_model", "read_workbook", "write_workbook"]
