"""An encoder for some fifty languages. NumPy runs its published weights, so it needs no torch either."""

from functools import cache

import numpy as np
from safetensors import safe_open

from reticent.errors import InputError
from reticent.hub import REVISIONS
from reticent.language.embedding import TOKENIZER, WIDTH, Encoder, Vectors, fetch_files

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_WEIGHTS, _WORDS = "model.safetensors", "embeddings.word_embeddings.weight"
_LAYERS = _HEADS = 12


class _Multilingual(Encoder):
    def __init__(self) -> None:
        try:
            folder = fetch_files(ENCODER, (TOKENIZER, _WEIGHTS))
        except InputError:  # Its advice is for a model that the user chose.
            raise InputError(
                f"reading other languages than English needs {ENCODER} (480 MB), which is not cached and "
                "could not be downloaded: check the network, HF_HUB_OFFLINE and the free disk space, or "
                "keep to English"
            ) from None
        super().__init__(folder, ("<s>", "</s>"))
        file = safe_open(folder / _WEIGHTS, framework="numpy")
        self._words = file.get_slice(_WORDS)  # 384 MB, so it stays on disk
        self._weights = {name: file.get_tensor(name) for name in file.keys() if name != _WORDS}  # noqa: SIM118

    def _states(self, tokens: list[int]) -> Vectors:
        x = np.concatenate([self._words[token : token + 1] for token in tokens])
        x += self._weights["embeddings.position_embeddings.weight"][: len(tokens)]
        x = self._norm("embeddings", x + self._weights["embeddings.token_type_embeddings.weight"][0])
        for number in range(_LAYERS):
            layer = f"encoder.layer.{number}"
            mixed = self._linear(f"{layer}.attention.output.dense", self._attend(layer, x))
            x = self._norm(f"{layer}.attention.output", x + mixed)
            wide = self._linear(f"{layer}.intermediate.dense", x)
            wide *= 0.5 + 0.5 * np.tanh(0.7978846 * wide * (1 + 0.044715 * wide * wide))  # GELU
            x = self._norm(f"{layer}.output", x + self._linear(f"{layer}.output.dense", wide))
        return x

    def _attend(self, layer: str, x: Vectors) -> Vectors:
        query, key, value = (  # each [heads, tokens, head size]
            self._linear(f"{layer}.attention.self.{name}", x).reshape(len(x), _HEADS, -1).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / (WIDTH // _HEADS) ** 0.5
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Vectors = weights / weights.sum(axis=-1, keepdims=True) @ value
        return mixed.swapaxes(0, 1).reshape(len(x), WIDTH)

    def _linear(self, name: str, x: Vectors) -> Vectors:
        y: Vectors = x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return y

    def _norm(self, name: str, x: Vectors) -> Vectors:
        x = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-12)
        y: Vectors = x * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
        return y


def is_downloaded() -> bool:
    from huggingface_hub import try_to_load_from_cache

    return isinstance(try_to_load_from_cache(ENCODER, _WEIGHTS, revision=REVISIONS[ENCODER]), str)


@cache
def multilingual_encoder() -> Encoder:
    return _Multilingual()
