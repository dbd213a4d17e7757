"""Lessy, a stateful harness for local language models."""
