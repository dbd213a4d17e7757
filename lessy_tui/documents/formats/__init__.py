"""One reader for each kind of book file."""
