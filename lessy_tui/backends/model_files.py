"""The files of a model on Hugging Face, in a folder or in one GGUF file, and which of them an import needs."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lessy_tui.errors import LessyError
from lessy_tui.text import one_line

_WEIGHTS = re.compile(r"model((\.safetensors)?-\d+-of-\d+)?\.safetensors")
_SETTINGS = re.compile(
    r"[^/]+\.json|tokenizer\.model|vocab\.txt|chat_template\.jinja|\d_\w+/(config\.json|model\.safetensors)"
)
_GGUF_PREFERENCE = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")
_HUB_PREFIX = re.compile(r"^(https?://)?(huggingface\.co|hf\.co)/")


@dataclass(frozen=True)
class ModelFiles:
    source: str
    names: list[str]
    fetch: Callable[[str], Path]  # Downloads the file, if it is not on this machine.
    is_remote: bool = False

    def needed(self, prefer_gguf: bool) -> list[str]:
        """The safetensors weights with their settings, or one GGUF file. Never code or pickles."""
        names = sorted(self.names)
        weights = [name for name in names if _WEIGHTS.fullmatch(name)]
        ggufs = [name for name in names if name.endswith(".gguf") and not re.search(r"mmproj|-of-\d+\.gguf", name)]
        if ggufs and (prefer_gguf or not weights):
            preferred = [name for kind in _GGUF_PREFERENCE for name in ggufs if kind in name.lower()]
            return (preferred or ggufs)[:1]
        if not weights:
            raise LessyError(
                f"{self.source} has no model.safetensors and no single GGUF file, which are what Ollama reads."
            )
        if "config.json" not in names:
            raise LessyError(f"{self.source} has no config.json, which Ollama needs to convert the weights.")
        return weights + [name for name in names if _SETTINGS.fullmatch(name)]


def default_name(source: str) -> str:
    path = Path(source).expanduser()
    name = (path.absolute().name if path.exists() else _repository(source).rpartition("/")[2]).lower()
    return re.sub(r"[^a-z0-9._-]+", "-", re.sub(r"[.-]gguf$", "", name)).strip("-._")[:80] or "imported"


def find_files(source: str) -> ModelFiles:
    """Lists them, and downloads none."""
    path = Path(source).expanduser()
    if path.is_dir():
        present = [file.relative_to(path).as_posix() for pattern in ("*", "*/*") for file in path.glob(pattern)]
        return ModelFiles(source, present, path.joinpath)
    if path.is_file() and path.suffix.lower() == ".gguf":
        return ModelFiles(source, ["model.gguf"], lambda name: path)
    if path.exists() or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(/tree/main)?/?", _HUB_PREFIX.sub("", source)):
        raise LessyError(f"{source} is not a model's folder, a GGUF file, or a Hugging Face name such as OWNER/MODEL.")
    return _on_hub(_repository(source))


def _repository(source: str) -> str:
    return "/".join(_HUB_PREFIX.sub("", source).split("/")[:2])


def _on_hub(repository: str) -> ModelFiles:
    import huggingface_hub

    def fetch(name: str) -> Path:
        with _hub_errors(repository):  # On this thread, where Ctrl+C can end it.
            return Path(huggingface_hub.hf_hub_download(repository, name))

    with _hub_errors(repository):
        return ModelFiles(repository, huggingface_hub.list_repo_files(repository), fetch, is_remote=True)


@contextmanager
def _hub_errors(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub passes on the errors of whichever HTTP library it uses.
        raise LessyError(
            f"{repository} could not be downloaded from Hugging Face: {one_line(str(error), 200)}\n"
            "Check the name and the network. A gated model needs HF_TOKEN."
        ) from error
