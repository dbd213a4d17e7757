"""Suites of cases, run through the harness and scored."""
