"""Sizes past which input is refused at once. All are far above real use."""

MOST_COLUMNS = 20_000
MOST_CLASSES = 1_000
MOST_COUNTS = 30_000_000  # distinct values of one column × classes, each of which has a count in memory
MOST_CATEGORIES = 1_000_000  # distinct values that one column may bring into a model
