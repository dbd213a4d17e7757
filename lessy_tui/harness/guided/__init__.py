"""Guidance for models that cannot steer a tool loop: Lessy takes the steps, and the model reads and writes."""
