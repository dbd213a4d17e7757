"""Plugs in the dice."""

from lessy_tui.core.feature import Feature


class Dice(Feature):
    tools = {"roll_dice": "tools"}
