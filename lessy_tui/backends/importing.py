"""Brings a model from Hugging Face, a folder or a GGUF file into Ollama."""

import json
import re
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import Any

from lessy_tui.backends.chatml import STOP_WORDS, chatml_template
from lessy_tui.backends.ollama_models import OllamaModels
from lessy_tui.backends.server import Progress, readable_size
from lessy_tui.errors import LessyError
from lessy_tui.text import one_line

_WEIGHTS = re.compile(r"model((\.safetensors)?-\d+-of-\d+)?\.safetensors")
_SETTINGS = re.compile(
    r"[^/]+\.json|tokenizer\.model|vocab\.txt|chat_template\.jinja|\d_\w+/(config\.json|model\.safetensors)"
)
_GGUF_PREFERENCE = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")
_HUB_PREFIX = re.compile(r"^(https?://)?(huggingface\.co|hf\.co)/")


def default_name(source: str) -> str:
    path = Path(source).expanduser()
    name = (path.absolute().name if path.exists() else _repository(source).rpartition("/")[2]).lower()
    return re.sub(r"[^a-z0-9._-]+", "-", re.sub(r"[.-]gguf$", "", name)).strip("-._")[:80] or "imported"


def _repository(source: str) -> str:
    return "/".join(_HUB_PREFIX.sub("", source).split("/")[:2])


def _needed(source: str, names: Iterable[str]) -> list[str]:
    """The safetensors weights with their settings, or else one GGUF file. Never code or pickles."""
    names = sorted(names)
    if weights := [name for name in names if _WEIGHTS.fullmatch(name)]:
        if "config.json" not in names:
            raise LessyError(f"{source} has no config.json, which Ollama needs to convert the weights.")
        return weights + [name for name in names if _SETTINGS.fullmatch(name)]
    ggufs = [name for name in names if name.endswith(".gguf") and not re.search(r"mmproj|-of-\d+\.gguf", name)]
    preferred = [name for kind in _GGUF_PREFERENCE for name in ggufs if kind in name.lower()]
    if not ggufs:
        raise LessyError(f"{source} has no model.safetensors and no single GGUF file, which are what Ollama reads.")
    return (preferred or ggufs)[:1]


def _download(repository: str) -> dict[str, Path]:
    import huggingface_hub

    try:
        names = _needed(repository, huggingface_hub.list_repo_files(repository))
        # One file at a time on this thread, where Ctrl+C can end it.
        return {name: Path(huggingface_hub.hf_hub_download(repository, name)) for name in names}
    except LessyError:
        raise
    except Exception as error:  # The hub passes on the errors of whichever HTTP library it uses.
        raise LessyError(
            f"{repository} could not be downloaded from Hugging Face: {one_line(str(error), 200)}\n"
            "Check the name and the network. A gated model needs HF_TOKEN."
        ) from error


def _files(source: str) -> dict[str, Path]:
    path = Path(source).expanduser()
    if path.is_dir():
        present = [file.relative_to(path).as_posix() for pattern in ("*", "*/*") for file in path.glob(pattern)]
        return {name: path / name for name in _needed(source, present)}
    if path.is_file() and path.suffix.lower() == ".gguf":
        return {"model.gguf": path}
    if path.exists() or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(/tree/main)?/?", _HUB_PREFIX.sub("", source)):
        raise LessyError(f"{source} is not a model's folder, a GGUF file, or a Hugging Face name such as OWNER/MODEL.")
    return _download(_repository(source))


def _own_template(files: dict[str, Path]) -> str:
    if file := files.get("chat_template.jinja"):
        return file.read_text("utf-8", "replace")
    if (file := files.get("tokenizer_config.json")) is None:
        return ""
    try:
        return str(json.loads(file.read_bytes()).get("chat_template", ""))
    except (ValueError, AttributeError) as error:
        raise LessyError(f"{file} is damaged: {error}") from error


def _recipe(files: dict[str, Path], quantize: str | None) -> dict[str, Any]:
    if "config.json" not in files or "modules.json" in files:  # A finished GGUF file, or an embedder.
        return {}
    if template := chatml_template(_own_template(files)):
        return {"quantize": quantize, "template": template, "parameters": {"stop": STOP_WORDS}}
    return {"quantize": quantize}


async def import_model(
    server: OllamaModels, source: str, name: str, quantize: str | None = "q8_0"
) -> AsyncIterator[Progress]:
    files = _files(source)
    recipe, digests = _recipe(files, quantize), {}
    for relative, file in files.items():
        if (size := file.stat().st_size) > 10**7:
            yield Progress(f"copying {relative} ({readable_size(size)})")
        digests[relative] = await server.upload(file)
    async for progress in server.create(name, files=digests, **recipe):
        yield progress
