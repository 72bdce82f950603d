"""The two tables out of a model and back into one: as frames, as CSV and as a workbook."""
