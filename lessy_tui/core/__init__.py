"""Runs a turn. It knows servers, tools, prompts and storage by protocol only."""
