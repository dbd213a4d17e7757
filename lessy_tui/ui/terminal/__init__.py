"""What the app writes to the terminal and reads from it."""

from lessy_tui.ui.terminal.app import TerminalApp

__all__ = ["TerminalApp"]
