"""A fair deck, with face-down cards."""
