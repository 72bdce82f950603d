"""Files, each as a table of blocks."""
