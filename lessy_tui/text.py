"""Text from users, models and pages: decoded, and made safe to store and to print."""

import re

from lessy_tui.errors import LessyError

_ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)


def decode(data: bytes, refusal: str = "It is not a text file.", *, modern: bool = False) -> str:
    """Any local file or piped input. `modern` rules out the ISO, DOS and Mac encodings, which mislead on short text."""
    import chardet

    encoding = chardet.detect(
        data.replace(b"\x1b[", b" ["),  # Coloured output would pass for binary data.
        encoding_era=chardet.EncodingEra.MODERN_WEB if modern else chardet.EncodingEra.ALL,
        exclude_encodings=("utf-7", "hz"),  # Plain ASCII can pass for these.
        max_bytes=len(data) or 1,
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise LessyError(refusal)
    return with_newlines(data.decode(encoding, "replace"))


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
