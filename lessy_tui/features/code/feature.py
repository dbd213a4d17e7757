"""Plugs in the tools for the project in the current folder."""

from lessy_tui.core.feature import Feature


class Code(Feature):
    tools = {"read_file": "reading", "list_files": "reading", "grep_files": "reading"}
    approval_kinds = ("folder",)
