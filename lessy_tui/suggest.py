"""Names as people and models misspell them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable


def fold(name: str) -> str:
    """`name` without case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def same_name(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that differs from `name` in case or separators at most."""
    matches = [other for other in names if fold(other) == fold(name)]
    return name if name in matches else next(iter(matches), None)


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no name is close."""
    known, wanted = {fold(other): other for other in names}, fold(name[:100])
    close = difflib.get_close_matches(wanted, known, n=1, cutoff=0.7) or [
        other for other in known if min(len(wanted), len(other)) > 3 and (wanted in other or other in wanted)
    ]
    return f" Did you mean `{known[close[0]]}`?" if close else ""
