"""What a model's name says about it."""

import re

_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d{1,3})x)?(\d{1,4}(?:\.\d{1,2}|(?<=\b\d)_\d)?)([bm])(?![a-z\d])", re.IGNORECASE)
_FEWEST = 10**7  # A smaller figure, as in `-1M`, is the length of the window.


def parameters_in_name(name: str) -> int:
    """The largest size in it, so `30B-A3B` is 30 billion. 0 if it has none."""
    sizes = [
        int(experts or 1) * float(number.replace("_", ".")) * (1e9 if unit in "bB" else 1e6)
        for experts, number, unit in _SIZE.findall(name.rpartition("/")[2])
    ]
    return round(max((size for size in sizes if size >= _FEWEST), default=0))
