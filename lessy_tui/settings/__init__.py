"""The config, and the reading of YAML files."""
