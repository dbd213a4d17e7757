"""The project in the current folder."""
