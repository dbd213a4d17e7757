"""Plugs in the fifth-edition rules."""

from lessy_tui.core.feature import Feature


class Dnd(Feature):
    tools = {"dnd5eapi": "tools"}
