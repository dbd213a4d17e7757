"""Facts and worlds that last, and search of what was said."""
