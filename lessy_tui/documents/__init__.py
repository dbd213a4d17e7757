"""Turns a file or a page into text."""
