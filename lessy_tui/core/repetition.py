"""Notices a reply that has begun to go round in a circle."""

import zlib

_PROBE = 60
_FEWEST_ROUNDS = 4
_SHORTEST_STRETCH = 1200  # Characters. Less may be a refrain, a rule of dashes or a matrix of zeros.
TAIL = 8000  # Characters that are worth passing in.
_LEAST_NEW = 0.04  # The share that is left of a tail after compression. Plain prose keeps about 0.45.


def is_repeating(tail: str) -> bool:
    if len(tail) < _SHORTEST_STRETCH:
        return False
    earlier = tail.rfind(tail[-_PROBE:], 0, len(tail) - 1)
    period = len(tail) - _PROBE - earlier
    stretch = max(_SHORTEST_STRETCH, _FEWEST_ROUNDS * period)
    if earlier >= 0 and stretch <= len(tail) and tail[-stretch:-period] == tail[period - stretch :]:
        return True
    # A circle in which a number or a word changes each time round.
    data = tail.encode(errors="replace")
    return len(tail) >= TAIL and len(zlib.compress(data, 6)) < _LEAST_NEW * len(data)
