"""The model as an Excel workbook with live formulas, which an expert can edit and `load` reads back.

`layout` says what every cell holds, as plain data. `write` draws that, and keeps the model and a snapshot of the
cells in a hidden sheet. `read` compares the cells with that snapshot and never calls `layout`, so the sheets are
free to change from one release to the next.
"""

from tablebayes.excel.read import holds_model, read_workbook
from tablebayes.excel.write import write_workbook

__all__ = ["holds_model", "read_workbook", "write_workbook"]
