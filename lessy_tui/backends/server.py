"""What the rest of Lessy needs from a model server, beyond what the harness does."""

from collections.abc import AsyncIterator
from typing import Protocol

from msgspec import Struct

from lessy_tui.backends.vocabulary import TokenSource
from lessy_tui.core.backend import Backend, BackendError
from lessy_tui.text import one_line

THINKING_ALLOWANCE = 2048  # Tokens added to the limit of a quick request whose thinking cannot be skipped.


class ServerDown(BackendError):
    """Nothing answers, or it stopped answering."""


class ModelMissing(BackendError):
    """The server does not have the model."""


class CannotConvert(BackendError):
    """Ollama does not know the architecture of a model in safetensors."""


class RequestRejected(BackendError):
    """The server does not take the request as it is, for a reason that Lessy does not know."""


class ListedModel(Struct):
    name: str
    size: int = 0  # Bytes; 0 if unknown.
    details: str = ""  # Such as "12B Q4_K_M".
    chat: bool = True  # False for an embedder.

    @property
    def summary(self) -> str:
        parts = (readable_size(self.size) if self.size else "", self.details, "" if self.chat else "embedder")
        return one_line(" · ".join(filter(None, parts)))


class Progress(Struct):
    status: str
    completed: int = 0
    total: int = 0  # Bytes; 0 for a step of unknown length.


class Placement(Struct):
    """Where a loaded model lies."""

    gpu_share: float
    window: int = 0

    @property
    def warning(self) -> str:
        """Empty unless the model has spilled. With no GPU at all, there is nothing to fix."""
        if not 0 < self.gpu_share < 1:
            return ""
        return (
            f"{max(1 - self.gpu_share, 0.01):.0%} of the model has spilled from the GPU to the CPU, which is much "
            "slower. Lower num_ctx in config.yaml, or choose a smaller model."
        )


class Server(Backend, TokenSource, Protocol):
    async def version(self) -> str:
        """Empty where the server does not say."""

    async def models(self) -> list[ListedModel]: ...

    def pull(self, model: str) -> AsyncIterator[Progress]: ...

    async def placement(self, model: str) -> Placement | None:
        """None if the model is not loaded, or the server does not say. Never raises."""

    async def embed(self, model: str, texts: list[str], truncate: bool = True) -> list[list[float]]: ...

    async def rerank(self, model: str, query: str, texts: list[str]) -> list[float]:
        """A score for each text."""


def readable_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
