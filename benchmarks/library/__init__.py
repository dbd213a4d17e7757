"""The library: how well it finds, how fast it indexes and searches, and what a kill costs."""
