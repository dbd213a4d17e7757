"""Brings a model from Hugging Face, a folder or a GGUF file into Ollama."""

import json
import secrets
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from lessy_tui.backends.chatml import STOP_WORDS, chatml_template
from lessy_tui.backends.model_files import ModelFiles, find_files
from lessy_tui.backends.ollama import Ollama
from lessy_tui.backends.server import CannotConvert, Progress, ServerDown, readable_size
from lessy_tui.backends.suggestions import converts_to_mlx
from lessy_tui.core.backend import BackendError
from lessy_tui.errors import LessyError

MLX_QUANTIZATIONS = {"q8_0": "int8", "q4_K_M": "int4"}
_NO_TENSORS = (8).to_bytes(8, "little") + b"{}      "  # A safetensors file with an empty header.


async def import_model(
    server: Ollama, source: str, name: str, quantize: str | None = "q8_0"
) -> AsyncIterator[Progress]:
    mlx = converts_to_mlx(await server.version())
    found = find_files(source)
    needed = found.needed(prefer_gguf=mlx)
    if found.is_remote and "config.json" in needed:
        yield Progress("checking that Ollama can convert it")
        await _check_architecture(server, found)
    files = {relative: found.fetch(relative) for relative in needed}
    recipe = _recipe(files, MLX_QUANTIZATIONS.get(quantize or "", quantize) if mlx else quantize)
    digests = {}
    for relative, file in files.items():
        if (size := file.stat().st_size) > 10**7:
            yield Progress(f"copying {relative} ({readable_size(size)})")
        digests[relative] = await server.upload(file)
    async for progress in server.create(name, files=digests, **recipe):
        yield progress


async def _check_architecture(server: Ollama, found: ModelFiles) -> None:
    """Ollama lists its architectures nowhere, but it looks at that first. So it is given the model without weights."""
    trial = f"lessy-trial-{secrets.token_hex(4)}"
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder) / "model.safetensors"
        weights.write_bytes(_NO_TENSORS)
        files = {weights.name: await server.upload(weights)}
    files["config.json"] = await server.upload(found.fetch("config.json"))
    try:
        async for _ in server.create(trial, files=files):
            pass
        await server.delete(trial)
    except CannotConvert as error:
        model = found.source.rpartition("/")[2]
        raise CannotConvert(
            f"{str(error).replace(trial, found.source)}\n"
            f"No weights were downloaded. To find one, see https://huggingface.co/models?library=gguf&search={model}"
        ) from None
    except ServerDown:
        raise
    except BackendError:
        return  # It went on to the files that were left out.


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
