"""Each folder is one feature, found by its `feature.py`. Any of them can be deleted whole."""
