"""Sentence embeddings from a small ONNX encoder, with no torch."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from reticent.hub import fetch

ENCODER = "Xenova/all-MiniLM-L6-v2"
WIDTH = 384

_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_WINDOW = 126  # The encoder was trained on 128 tokens, two of which mark the ends.

Vectors = NDArray[np.float32]


class Encoder:
    """Turns texts of any length into unit vectors whose dot product says how alike they are."""

    def __init__(self) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        files = (_TOKENIZER, _WEIGHTS)
        folder = fetch(ENCODER, files, lambda cached: all((cached / file).is_file() for file in files))
        self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._start, self._end = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]"))

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Short texts gain nothing from more, and idle threads spin.
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(folder / _WEIGHTS), options, providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text.

        Texts run one at a time: the int8 encoder scales activations over a whole batch, so batch mates
        would change each other's vectors.
        """
        return np.array([self._embed(text) for text in texts], dtype=np.float32).reshape(-1, WIDTH)

    def knows(self, word: str) -> bool:
        """Whether a lower-case word is common enough to be a single token."""
        return self._tokenizer.token_to_id(word) is not None

    def _embed(self, text: str) -> Vectors:
        text = text.encode(errors="replace").decode()  # The tokenizer rejects lone surrogates.
        tokens = self._tokenizer.encode(text, add_special_tokens=False).ids
        total = np.zeros(WIDTH, dtype=np.float32)
        for start in range(0, max(len(tokens), 1), _WINDOW):
            ids = np.array([[self._start, *tokens[start : start + _WINDOW], self._end]], dtype=np.int64)
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
            total += self._session.run(None, feed)[0][0].sum(axis=0)
        total /= np.linalg.norm(total)
        return total


@cache
def shared_encoder() -> Encoder:
    """The process's one encoder, loaded on first use."""
    return Encoder()
