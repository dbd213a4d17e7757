"""Web search, pages and feeds."""
