"""Which model to offer to someone who has none."""

import re
from typing import NamedTuple


class Suggestion(NamedTuple):
    name: str
    download_gb: float
    memory_gb: float  # Of the whole machine, with room for the default window and the system.
    since: tuple[int, ...] = ()  # The first Ollama that runs it.


PULLED = (
    Suggestion("gemma4:12b", 8, 15, (0, 30, 5)),
    Suggestion("qwen3:8b", 5.2, 15, (0, 6, 6)),
    Suggestion("qwen3:4b-instruct", 2.5, 11, (0, 6, 6)),  # `qwen3:4b` cannot stop thinking.
    Suggestion("qwen3:1.7b", 1.4, 7, (0, 6, 6)),
    Suggestion("qwen2.5:1.5b", 1, 0),
)
FIRST_WITH_MLX = (0, 34)  # From here on, safetensors become MLX models, which few machines and architectures allow.
IMPORTED = (
    Suggestion("HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF", 1.1, 7, FIRST_WITH_MLX),
    Suggestion("HuggingFaceTB/SmolLM2-360M-Instruct-GGUF", 0.4, 0, FIRST_WITH_MLX),
    Suggestion("HuggingFaceTB/SmolLM2-1.7B-Instruct", 3.4, 7),
    Suggestion("HuggingFaceTB/SmolLM2-360M-Instruct", 0.7, 0),
)


def version_numbers(version: str) -> tuple[int, ...]:
    """Empty for a server that gives none, or a build from source, which says 0.0.0."""
    numbers = tuple(map(int, re.findall(r"\d+", version)[:3]))
    return numbers if any(numbers) else ()


def converts_to_mlx(version: str) -> bool:
    return version_numbers(version) >= FIRST_WITH_MLX


def suggest(choices: tuple[Suggestion, ...], memory_gb: float, version: str = "") -> Suggestion:
    numbers = version_numbers(version)
    return next(each for each in choices if each.memory_gb <= memory_gb and (not numbers or numbers >= each.since))
