"""Hands a task to another module, in a fresh context."""
