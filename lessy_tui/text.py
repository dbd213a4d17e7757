"""Text from users, models and pages: decoded, and made safe to store and to print."""

import re

from lessy_tui.errors import LessyError

_ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_FEW_LETTERS = 5  # Different bytes above ASCII. So few cannot tell one code page from another.


def decode(data: bytes, refusal: str = "It is not a text file.", *, modern: bool = False) -> str:
    """Any local file or piped input. `modern` rules out the ISO, DOS and Mac encodings, which mislead on short text."""
    encoding = encoding_of(data, modern=modern)
    if encoding is None:
        raise LessyError(refusal)
    return with_newlines(data.decode(encoding, "replace"))


def encoding_of(data: bytes, *, modern: bool = False) -> str | None:
    """The codec that `decode` uses. None for binary data."""
    import chardet

    runs = _HIGH_RUN.findall(data[:100_000])
    is_scant = len(set(runs)) < _FEW_LETTERS and all(len(run) == 1 for run in runs) and len(data) < 100_000
    # Only the full range has ASCII, which is told without loading 20 MB of statistics.
    is_narrowed = bool(runs) and (modern or is_scant)
    guess = chardet.detect(
        _without_stray_bytes(data).replace(b"\x1b[", b" ["),  # Coloured output would pass for binary data.
        encoding_era=chardet.EncodingEra.MODERN_WEB if is_narrowed else chardet.EncodingEra.ALL,
        exclude_encodings=("utf-7", "hz"),  # Plain ASCII can pass for these.
        max_bytes=len(data) or 1,
        prefer_superset=True,
    )
    return "cp1252" if is_scant and guess["encoding"] and guess["confidence"] < 0.05 else guess["encoding"]


def _without_stray_bytes(data: bytes) -> bytes:
    """Of UTF-8 with a little damage, the rest. chardet rules UTF-8 out for one bad byte."""
    intact = data.decode("utf-8", "ignore")
    stray = len(data) - len(intact.encode())
    letters = len(intact) - len(intact.encode("ascii", "ignore"))
    # Other encodings make valid sequences by chance, but fewer of those than bad bytes.
    is_damaged_utf8 = letters >= 3 * stray or (letters >= stray and 2 * letters < len(intact))
    return intact.encode() if stray and is_damaged_utf8 and b"\0" not in data else data


def with_newlines(text: str) -> str:
    """`text` with every kind of line end as LF, even a CRLF that was converted twice."""
    return re.sub(r"\r(?:\r?\n)?", "\n", text)


def printable(text: str) -> str:
    """Well formed, without terminal escapes, control characters and direction overrides. Tabs and newlines stay."""
    return _ESCAPES.sub("", well_formed(text))


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON and file names can carry but UTF-8 cannot."""
    return text.encode("utf-8", "replace").decode()
