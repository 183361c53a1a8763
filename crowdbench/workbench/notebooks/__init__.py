"""Execution of notebooks, and the report of their findings."""
