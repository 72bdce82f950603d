"""A table or a query in SQLite or PostgreSQL."""
