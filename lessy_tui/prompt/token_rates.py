"""What each kind of text costs in tokens: a first guess, corrected by every count that the server reports."""

import re
from collections.abc import Sequence
from operator import mul

# Each kind with its first guess and how far off that may be, in tokens apiece.
KINDS = {
    "word": (0.62, 0.12),
    "letter": (0.1, 0.03),
    "capital": (0.25, 0.15),
    "digit": (1.0, 0.3),
    "mark": (0.7, 0.2),
    "line": (0.8, 0.3),
    "indent": (0.06, 0.06),
    "two_bytes": (0.5, 0.3),  # Accents, Cyrillic, Greek, Arabic, Hebrew.
    "cjk": (1.1, 0.7),
    "symbol": (1.5, 0.7),
    "vocabulary": (1.0, 0.01),  # Tokens by the model's own vocabulary, in place of all the above.
    "prompt": (4.0, 10.0),
    "message": (5.0, 1.5),
    "call": (16.0, 8.0),
    "tool_manual": (25.0, 25.0),
    "tool": (0.0, 6.0),
    "parameter": (0.0, 2.0),
    "thinking": (1.0, 0.6),  # Many templates leave it out.
    "image": (600.0, 600.0),
}
TEXT_KINDS = 11
SCALE_DOUBT = 0.25  # A tokenizer that is dearer on one kind of text tends to be so on all.
COUNT_NOISE = 0.004
DRIFT = 0.02  # Of the first doubt, regained at each count, so that the rates follow a change of subject.

Amounts = Sequence[float]


def _byte_classes() -> bytes:
    classes = bytearray(b"." * 128 + b"-" * 64 + b"2" * 32 + b"s" * 32)
    classes[0xE3:0xEE] = b"c" * 11
    for members, name in (
        (range(97, 123), b"a"),
        (range(65, 91), b"A"),
        (b"0123456789", b"0"),
        (b" \t\r", b" "),
        (b"\n", b"n"),
    ):
        for member in members:
            classes[member] = name[0]
    return bytes(classes)


_CLASSES = _byte_classes()
_WORDS = re.compile(rb"A*a+|A+")


def amounts_in(text: str) -> tuple[int, ...]:
    """How much of each kind of text, in the order of KINDS."""
    classes = text.encode(errors="replace").translate(_CLASSES)
    count = classes.count
    capitals = count(b"A")
    words = _WORDS.subn(b"", classes)[1]
    others = count(b"0"), count(b"."), count(b"n"), 2 * count(b"  "), count(b"2"), count(b"c"), count(b"s")
    return (words, count(b"a") + capitals, capitals, *others, 0)


class Rates:
    """A Kalman filter. It fits the last count closely, so the next prompt is off only on what is new in it."""

    def __init__(self) -> None:
        self.values = [guess for guess, _ in KINDS.values()]
        scale = [SCALE_DOUBT * guess * (kind < TEXT_KINDS - 1) for kind, guess in enumerate(self.values)]
        self._doubt = [[one * other for other in scale] for one in scale]
        self._add_doubt(1.0)

    def _add_doubt(self, share: float) -> None:
        for kind, (_, doubt) in enumerate(KINDS.values()):
            self._doubt[kind][kind] += share * doubt**2

    def cost(self, amounts: Amounts) -> float:
        return float(sum(map(mul, self.values, amounts, strict=True)))

    def learn(self, amounts: Amounts, counted: int) -> None:
        pull = [sum(map(mul, row, amounts, strict=True)) for row in self._doubt]
        spread = sum(map(mul, pull, amounts, strict=True)) + (COUNT_NOISE * counted) ** 2 + 1
        error = counted - self.cost(amounts)
        for kind, (guess, first_doubt) in enumerate(KINDS.values()):
            floor = guess / 8 if guess else -4 * first_doubt  # Some templates write tools shorter than JSON does.
            self.values[kind] = max(floor, self.values[kind] + pull[kind] * error / spread)
            self._doubt[kind] = [
                doubt - pull[kind] * other / spread for doubt, other in zip(self._doubt[kind], pull, strict=True)
            ]
        self._add_doubt(DRIFT)
