"""Looks a question up, and shows what the answer rests on."""
