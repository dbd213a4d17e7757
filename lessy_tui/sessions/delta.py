"""One text written as pieces: runs copied from an earlier text, and new bytes."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

Piece = bytes | tuple[int, int]  # New bytes, or the start and length of a run in the base.

_ANCHOR = 64  # The shortest run that is searched for.
_MAX_SEARCHES = 400  # Keeps the time linear, whatever the texts.


def shared_run(text: bytes, start: int, base: bytes, base_start: int) -> int:
    """How many bytes agree from these two offsets on."""
    view = memoryview(text)
    length, step = 0, 1 << 16
    while step:
        block = view[start + length : start + length + step]
        if len(block) == step and base.startswith(block, base_start + length):
            length += step
        else:
            step //= 2
    return length


def difference(text: bytes, base: bytes) -> list[Piece]:
    pieces: list[Piece] = []
    done = position = base_position = 0
    stride = _ANCHOR
    for _ in range(_MAX_SEARCHES):
        anchor = text[position : position + _ANCHOR]
        if len(anchor) < _ANCHOR:
            break
        found = base.find(anchor, base_position)
        if found < 0:
            found = base.find(anchor, 0, base_position + _ANCHOR)
        if found < 0:
            position += stride
            stride = min(stride * 2, max(_ANCHOR, len(text) // 24))
            continue
        reach = min(position - done, found)
        behind = shared_run(text[position - reach : position][::-1], 0, base[found - reach : found][::-1], 0)
        ahead = shared_run(text, position, base, found)
        if position - behind > done:
            pieces.append(text[done : position - behind])
        pieces.append((found - behind, behind + ahead))
        done = position = position + ahead
        base_position, stride = found + ahead, _ANCHOR
    if done < len(text):
        pieces.append(text[done:])
    return pieces


def rebuild(chain: Iterable[list[Piece]]) -> bytes:
    """The text whose pieces come first in `chain`; its base's come next, and so on.

    Only the wanted runs are followed down the chain, so no text in between is ever built.
    """
    parts: dict[int, bytes] = {}
    wanted: list[tuple[int, int, int]] | None = None  # Offset in the result, offset in this text, length.
    for pieces in chain:
        starts = [0, *accumulate(len(piece) if isinstance(piece, bytes) else piece[1] for piece in pieces)]
        from_base = []
        for target, start, length in [(0, 0, starts[-1])] if wanted is None else wanted:
            index = bisect_right(starts, start) - 1
            while length:
                piece, skip = pieces[index], start - starts[index]
                taken = min(length, starts[index + 1] - start)
                if isinstance(piece, bytes):
                    parts[target] = piece[skip : skip + taken]
                else:
                    from_base.append((target, piece[0] + skip, taken))
                target, start, length, index = target + taken, start + taken, length - taken, index + 1
        wanted = from_base
        if not wanted:
            return b"".join(parts[offset] for offset in sorted(parts))
    raise IndexError("the chain ends early")
