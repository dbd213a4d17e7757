"""The one exception type that reaches users as a message and never as a traceback."""


class LessyError(Exception):
    """Its text names the cause and, where there is one, the fix."""
