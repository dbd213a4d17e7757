"""Facts that last, and search of what was said."""
