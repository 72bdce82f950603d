"""Text cells as numbers, dates, truths and missing values, and which of those a column holds."""
