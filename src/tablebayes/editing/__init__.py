"""Building a model from its class table and feature table, and writing those tables as CSV."""
