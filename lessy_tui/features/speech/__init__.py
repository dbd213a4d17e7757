"""Speaks replies through an OpenAI-compatible speech server."""

from lessy_tui.features.speech.speaker import Speaker

__all__ = ["Speaker"]
