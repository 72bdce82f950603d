"""The scoring plan as Spark's own expressions, where they give exactly what the library gives."""
