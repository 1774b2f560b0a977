"""Remakes src/reticent/language/words.safetensors from the English encoder.

    python scripts/distil_words.py

Each token is encoded alone, and the vectors are reduced to their main directions.
"""

from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import save_file

from reticent.language.embedding import shared_encoder
from reticent.language.words import TABLE, WORD_WIDTH


def main() -> None:
    encoder = shared_encoder()
    tokens = sorted(encoder.tokenizer.get_vocab().items(), key=lambda pair: pair[1])
    vectors = np.array([encoder.embed_tokens([number]) for _, number in tokens])
    whole = np.array([token.isalpha() and token.isascii() for token, _ in tokens])
    vectors -= vectors[whole].mean(axis=0)
    _, _, directions = np.linalg.svd(vectors[whole], full_matrices=False)
    reduced = vectors @ directions[:WORD_WIDTH].T
    reduced /= np.abs(reduced).max(axis=1, keepdims=True)

    # A cased vocabulary tells names from other words: it has "Dave" and no "dave".
    cased = set(Path(hf_hub_download("google-bert/bert-base-cased", "vocab.txt")).read_text("utf-8").split())
    proper = [token.title() in cased and token not in cased for token, _ in tokens]
    tensors = {"vectors": np.round(reduced * 127).astype(np.int8), "proper": np.array(proper)}
    save_file(tensors, TABLE, metadata={"version": "1"})


if __name__ == "__main__":
    main()
