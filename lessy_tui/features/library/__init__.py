"""The shelf of books: read, clean, chunk, index, search."""
