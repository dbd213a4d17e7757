"""Lessy against LangChain and smolagents, on tasks whose facts no model knows."""
