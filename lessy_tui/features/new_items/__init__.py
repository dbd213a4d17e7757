"""Gives a module the items of its feeds that are new since it last ran."""
