"""The chat pane."""

from lessy_tui.ui.transcript.widget import Transcript

__all__ = ["Transcript"]
