"""A small cross-encoder, run in NumPy, which scores how well a passage answers a question."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

Array = NDArray[np.float32]
LONGEST_PAIR = 320  # Tokens.


class CrossEncoder:
    """A BERT with a classifier of one output."""

    def __init__(self, folder: Path) -> None:
        settings = json.loads((folder / "config.json").read_bytes())
        self._heads, self._layers = settings["num_attention_heads"], settings["num_hidden_layers"]
        self._weights = {
            name.removeprefix("bert."): each for name, each in load_file(folder / "model.safetensors").items()
        }
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(LONGEST_PAIR)
        self._tokenizer = tokenizer.compile()

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """Logits: above 0, the text more likely answers the query than not."""
        pairs = (self._tokenizer.encode((query, text[: LONGEST_PAIR * 8])) for text in texts)
        return [self._score(list(pair.ids), list(pair.type_ids)) for pair in pairs]

    def _score(self, ids: list[int], types: list[int]) -> float:
        weights = self._weights
        states = (
            weights["embeddings.word_embeddings.weight"][ids]
            + weights["embeddings.position_embeddings.weight"][: len(ids)]
            + weights["embeddings.token_type_embeddings.weight"][types]
        )
        states = self._normalized(states, "embeddings")
        for layer in range(self._layers):
            # Only the first token's last state is used.
            wanted = states[:1] if layer == self._layers - 1 else states
            states = self._layer(wanted, states, f"encoder.layer.{layer}")
        return float(self._dense(np.tanh(self._dense(states, "pooler.dense")), "classifier")[0, 0])

    def _layer(self, wanted: Array, states: Array, name: str) -> Array:
        def by_head(rows: Array, part: str) -> Array:
            return self._dense(rows, f"{name}.attention.self.{part}").reshape(len(rows), self._heads, -1).swapaxes(0, 1)

        queries = by_head(wanted, "query")
        attention = (queries / np.float32(queries.shape[-1] ** 0.5)) @ by_head(states, "key").swapaxes(1, 2)
        attention -= attention.max(axis=-1, keepdims=True)
        np.exp(attention, out=attention)
        attended = attention @ by_head(states, "value") / attention.sum(axis=-1, keepdims=True)
        attended = self._dense(attended.swapaxes(0, 1).reshape(len(wanted), -1), f"{name}.attention.output.dense")
        wanted = self._normalized(wanted + attended, f"{name}.attention.output")
        inner = _gelu(self._dense(wanted, f"{name}.intermediate.dense"))
        return self._normalized(wanted + self._dense(inner, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, rows: Array, name: str) -> Array:
        result: Array = rows @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _normalized(self, rows: Array, name: str) -> Array:
        centred = rows - rows.mean(axis=-1, keepdims=True)
        centred /= np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-12)
        result: Array = centred * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
        return result


def _gelu(values: Array) -> Array:
    """By the usual approximation with tanh."""
    result: Array = 0.5 * values * (1 + np.tanh(values * (0.7978846 + 0.0356774 * values * values)))
    return result
