"""Module files, the catalog and pipelines."""
