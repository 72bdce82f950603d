"""Summaries drawn for a terminal."""
