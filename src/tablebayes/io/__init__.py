"""Frames, files and databases, as batches of typed columns."""
