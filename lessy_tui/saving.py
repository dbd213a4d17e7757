"""Writes a file whole or not at all."""

import os
import shutil
from pathlib import Path


def replace_file(path: Path, data: bytes, mode: int = 0o600) -> None:
    """A kill or a full disk leaves what was there. A link stays a link, and `mode` is for a new file only."""
    target = path.resolve()
    unfinished = target.with_name(f".lessy-{os.urandom(4).hex()}.part")
    try:
        unfinished.touch(0o600 if target.exists() else mode)
        with unfinished.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, unfinished)  # The umask may have taken some of its bits.
        unfinished.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if unfinished.exists():
            unfinished.unlink()
