"""The one exception type that reaches users as a message and never as a traceback."""


class LessyError(Exception):
    """Its text names the cause and, where there is one, the fix."""


def in_words(error: Exception) -> str:
    """Python's own text for an OSError starts with its number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
