"""Where the local cross-encoder is kept, and its download."""

import shutil
from pathlib import Path

from lessy_tui.errors import LessyError
from lessy_tui.paths import cache_dir
from lessy_tui.text import one_line

REPOSITORY = "cross-encoder/ms-marco-MiniLM-L6-v2"
MEGABYTES = 91
_FILES = ["config.json", "tokenizer.json", "model.safetensors"]


def folder() -> Path:
    return cache_dir() / "reranker"


def is_downloaded() -> bool:
    return all((folder() / name).exists() for name in _FILES)


def download() -> None:
    """Call this only with the user's consent."""
    from huggingface_hub import hf_hub_download

    try:
        for name in _FILES:
            hf_hub_download(REPOSITORY, name, local_dir=folder())
    except Exception as error:  # The hub's client has errors of many families.
        raise LessyError(f"{REPOSITORY} could not be downloaded: {one_line(str(error), 300)}") from error
    shutil.rmtree(folder() / ".cache", ignore_errors=True)
