"""Sentence embeddings from a small ONNX encoder, with no torch."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reticent.hub import fetch

ENCODER = "Xenova/all-MiniLM-L6-v2"
WIDTH = 384

TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_WINDOW = 126  # The encoder was trained on 128 tokens, two of which mark the ends.

Vectors = NDArray[np.float32]


class Encoder(ABC):
    """Turns texts of any length into unit vectors whose dot product says how alike they are."""

    def __init__(self, folder: Path, marks: tuple[str, str]) -> None:
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self._start, self._end = (self.tokenizer.token_to_id(mark) or 0 for mark in marks)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text.

        Texts run apart: the int8 encoder scales activations over a whole batch, so batch mates would change
        each other's vectors. Short texts gain nothing from threads within a run, so each core takes its own.
        """
        run = _cores(os.getpid()).map if len(texts) > 1 else map
        return np.array(list(run(self.vector, texts)), dtype=np.float32).reshape(-1, WIDTH)

    def vector(self, text: str) -> Vectors:
        text = text.encode(errors="replace").decode()  # The tokenizer rejects lone surrogates.
        return self.embed_tokens(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def embed_tokens(self, tokens: Sequence[int]) -> Vectors:
        total = np.zeros(WIDTH, dtype=np.float32)
        for start in range(0, max(len(tokens), 1), _WINDOW):
            total += self._states([self._start, *tokens[start : start + _WINDOW], self._end]).sum(axis=0)
        total /= np.linalg.norm(total)
        return total

    def knows(self, word: str) -> bool:
        """Whether a lower-case word is common enough to be a single token."""
        return self.tokenizer.token_to_id(word) is not None

    @abstractmethod
    def _states(self, tokens: list[int]) -> Vectors:
        """The last layer's output, [tokens, WIDTH]."""


class _English(Encoder):
    def __init__(self) -> None:
        # Its official builds keep a device id and send events to Microsoft, unless this is set first.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # The caller may have imported it already.
        folder = fetch_files(ENCODER, (TOKENIZER, _WEIGHTS))
        super().__init__(folder, ("[CLS]", "[SEP]"))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(folder / _WEIGHTS), options, providers=["CPUExecutionProvider"]
        )

    def _states(self, tokens: list[int]) -> Vectors:
        ids = np.array([tokens], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        states: Vectors = self._session.run(None, feed)[0][0]
        return states


def fetch_files(name: str, files: Sequence[str]) -> Path:
    return fetch(name, files, lambda cached: all((cached / file).is_file() for file in files))


@cache
def shared_encoder() -> Encoder:
    """The process's one English encoder, loaded on first use."""
    return _English()


@cache
def _cores(process: int) -> ThreadPoolExecutor:
    """One pool for each process: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(min(4, os.cpu_count() or 1), thread_name_prefix="encoder")
