"""How good a model is, and whether new data still looks like what it learned from."""
