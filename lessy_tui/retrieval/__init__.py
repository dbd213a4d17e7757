"""Passages, and the ranking of them."""
