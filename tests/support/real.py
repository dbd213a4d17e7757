"""Real servers for the tests marked `real`, set up by Lessy's own code and kept between runs."""

import asyncio
import inspect
import os
import re
import socket
import subprocess
import time
import zlib
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import platformdirs

from lessy_tui.backends import chatml, importing, local
from lessy_tui.backends.connect import connected
from lessy_tui.backends.ollama_models import same_model
from lessy_tui.settings.config import BackendConfig

CACHE = platformdirs.user_cache_path("lessy-tests")


@dataclass
class RealOllama:
    url: str
    chat_model: str = "smollm2:135m"
    embedding_model: str = "all-minilm"


async def import_missing(real):
    sources = {
        real.chat_model: "HuggingFaceTB/SmolLM2-135M-Instruct",
        real.embedding_model: "sentence-transformers/all-MiniLM-L6-v2",
    }
    # Models that an earlier version of the import code made would prove nothing about this one.
    stamp = CACHE / f"imported-{zlib.crc32((inspect.getsource(importing) + inspect.getsource(chatml)).encode()):x}"
    async with connected(BackendConfig(url=real.url)) as server:
        present = await server.models() if stamp.exists() else []
        for name, source in sources.items():
            if not any(same_model(name, model.name) for model in present):
                async for _ in importing.import_model(server, source, name):
                    pass
    for old in CACHE.glob("imported-*"):
        old.unlink()
    stamp.touch()


@contextmanager
def real_ollama():
    if url := os.environ.get("LESSY_TEST_OLLAMA"):
        yield RealOllama(url)
        return
    folder = CACHE / "ollama"
    with local.running(asyncio.run(local.install(folder)), folder) as url:
        real = RealOllama(url)
        asyncio.run(import_missing(real))
        yield real


async def install_llama_cpp():
    import rattler

    prefix = CACHE / "llama.cpp"
    if not (prefix / "complete").exists():
        records = await rattler.solve(["conda-forge"], ["llama.cpp"], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, show_progress=False)
        (prefix / "complete").touch()
    return prefix / "bin" / "llama-server"


@contextmanager
def llama_cpp(real, model, *options):
    """A llama.cpp server on the GGUF file that Ollama made of `model`. Yields its address."""
    modelfile = httpx.post(f"{real.url}/api/show", json={"model": model}, trust_env=False).json()["modelfile"]
    gguf = re.search(r"^FROM (.+)", modelfile, re.MULTILINE)[1]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [asyncio.run(install_llama_cpp()), "-m", gguf, "--port", str(port), "-t", "1", "-np", "1", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    if httpx.get(f"{url}/health", trust_env=False, verify=False).is_success:
                        break
                time.sleep(0.05)
            assert server.returncode is None, "llama-server did not start"
            yield url
        finally:
            server.kill()
