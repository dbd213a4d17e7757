"""Markdown as models write it, read in one way by the chat and the exports. No number, name or path may change."""
