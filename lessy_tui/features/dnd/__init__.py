"""The D&D 5e System Reference Document, as dnd5eapi serves it."""
