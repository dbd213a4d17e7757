"""`lessy serve`: OpenAI's chat API, with each module and pipeline as a model."""
