"""Printing stored text on a plain terminal."""

import os
from typing import Any

import click

from lessy_tui.sessions.trace import Tone
from lessy_tui.text import printable

_STYLES: dict[Tone, dict[str, Any]] = {
    "muted": {"dim": True},
    "accent": {"fg": "cyan"},
    "success": {"fg": "green"},
    "warning": {"fg": "yellow"},
    "error": {"fg": "red"},
}


def toned(text: str, tone: Tone = "normal") -> str:
    """Safe to print. `click.echo` drops the colour when its output is piped."""
    text = printable(text)
    return text if tone == "normal" or os.environ.get("NO_COLOR") else click.style(text, **_STYLES[tone])
