"""Spark frames. PySpark and Arrow load only when one is used."""
