"""Scanned pages, read by Tesseract. Pages are kept until the book is done, so a killed run goes on where it was."""

import os
import shutil
import subprocess
from pathlib import Path

from lessy_tui.errors import LessyError
from lessy_tui.paths import private_dir
from lessy_tui.saving import replace_file
from lessy_tui.text import one_line

HOW_TO_GET = (
    "Install it with `apt install tesseract-ocr`, `brew install tesseract` or "
    "`winget install UB-Mannheim.TesseractOCR`, and add the book again."
)
_PAGE_SECONDS = 300


def available() -> bool:
    return shutil.which("tesseract") is not None


def recognise(image: bytes, dpi: int, language: str, saved: Path) -> str:
    """The text in a picture, which is also written to `saved`."""
    try:
        result = subprocess.run(
            ["tesseract", "stdin", "stdout", "--dpi", str(dpi), "-l", language or "eng"],
            input=image,
            capture_output=True,
            timeout=_PAGE_SECONDS,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # One page for each core is faster than threads on one page.
        )
    except subprocess.TimeoutExpired as error:
        raise LessyError(f"Tesseract took more than {_PAGE_SECONDS} s over one page.") from error
    complaint = result.stderr.decode(errors="replace")
    if "Failed loading language" in complaint:
        raise LessyError(f"Tesseract lacks the language `{language}`. `tesseract --list-langs` shows those it has.")
    if result.returncode:
        raise LessyError(f"Tesseract failed: {one_line(complaint)}")
    private_dir(saved.parent)
    replace_file(saved, result.stdout)
    return result.stdout.decode(errors="replace")
