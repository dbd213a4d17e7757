"""A small invented web, bestiary and library, generated from a seed."""
