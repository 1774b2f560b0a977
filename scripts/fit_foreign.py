"""Remakes src/reticent/language/fields/foreign/fitted.safetensors from the examples of foreign_examples.py.

    python scripts/fit_foreign.py

Fits three logistic regressions: the language of a word, the role of a clause, and the kind of detail that a
clause is about. Nearly all of the time, some ten minutes of one core, goes on the multilingual encoder.
"""

import json
import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from foreign_examples import Example, english, foreign
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.sparse import csr_matrix

from reticent.language.embedding import WIDTH, Vectors, shared_encoder
from reticent.language.fields.foreign.grams import Keys, grammar_keys, topic_keys
from reticent.language.fields.foreign.language import ENGLISH, LANGUAGES, spelling_keys
from reticent.language.fields.foreign.models import FITTED, NO_KIND, Role
from reticent.language.multilingual import multilingual_encoder
from reticent.language.words import unmarked

Embed = Callable[[Sequence[str]], Vectors]
Tensors = dict[str, NDArray[Any]]

BATCH = 32
KEY_DROPOUT = 0.3
MEANING_DROPOUT = 0.2  # Or the embedding explains everything, and the words learn nothing.


def fit(
    keys: list[Keys], vectors: Vectors, classes: list[int], *, epochs: int, rate: float, kept: int
) -> Tensors:
    """Stochastic gradient descent with dropout. Only the `kept` largest weights of keys are stored."""
    rng = np.random.default_rng(0)
    known, columns, counts = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    sizes = np.array([len(row) for row in keys])
    rarity = np.log(len(keys) / counts) / 6
    values = rarity[columns] / np.repeat(sizes, sizes) ** 0.5
    features = csr_matrix((values, columns, [0, *sizes.cumsum()]), dtype=np.float32)
    targets = np.eye(max(classes) + 1, dtype=np.float32)[classes]
    weights = np.zeros((len(known), targets.shape[1]), dtype=np.float32)
    meaning = np.zeros((vectors.shape[1], targets.shape[1]), dtype=np.float32)
    for epoch in range(epochs):
        step = rate * (1 - epoch / epochs)
        for rows in np.array_split(rng.permutation(len(keys)), len(keys) // BATCH):
            batch = features[rows]
            used, places = np.unique(batch.indices, return_inverse=True)
            thinned = batch.data * (rng.random(len(places)) > KEY_DROPOUT) / (1 - KEY_DROPOUT)
            batch = csr_matrix((thinned, places, batch.indptr), dtype=np.float32)
            embedded = vectors[rows] * (rng.random((len(rows), 1)) > MEANING_DROPOUT)
            scores = batch @ weights[used] + embedded @ meaning
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            errors = odds / odds.sum(axis=1, keepdims=True) - targets[rows]
            weights[used] -= step * (batch.T @ errors)
            meaning -= 0.7 * step * embedded.T @ errors
    weights *= rarity[:, None]
    return packed(known, weights, kept) | {"meaning": meaning.astype(np.float16)}


def packed(keys: Keys, weights: Vectors, kept: int) -> Tensors:
    weights = weights - np.median(weights, axis=1, keepdims=True)  # Changes no chance, and makes more zeros.
    scale = np.abs(weights).max() / 127
    least = max(scale / 2, np.quantile(np.abs(weights), max(0, 1 - kept / weights.size)))
    large = np.abs(weights) > least
    rows = large.any(axis=1)
    return {
        "keys": keys[rows],
        "sizes": large[rows].sum(axis=1).astype(np.uint8),
        "columns": large.nonzero()[1].astype(np.uint8),
        "weights": (weights[large] / scale).round().astype(np.int8),
        "scale": np.array([scale], dtype=np.float32),
    }


def mistyped(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    slips = (
        word[at + 1],
        word[at + 1] + word[at],
        word[at] * 2 + word[at + 1],
        rng.choice("aeiou") + word[at + 1],
    )
    return word[:at] + rng.choice(slips) + word[at + 2 :]


def fit_language(examples: list[Example]) -> Tensors:
    """English is also taught common words and slips of the finger, so that it gets the doubtful ones."""
    rng = random.Random(0)
    counts = Counter(
        (word, example.language)
        for example in examples
        for word in re.findall(r"[^\W\d_]+", example.text.lower())
    )
    words = [pair for pair, count in counts.items() for _ in range(1 + round(min(count, 64) ** 0.5))]
    words += [(unmarked(word), language) for word, language in words if not word.isascii()]
    words += [
        (mistyped(word, rng), ENGLISH) for word, language in words if language == ENGLISH and len(word) > 3
    ]
    # The English encoder's vocabulary lists words by falling frequency, from number 2,000 on.
    common = map(shared_encoder().tokenizer.id_to_token, range(2000, 14000))
    words += [(word, ENGLISH) for word in common if len(word) > 3 and re.fullmatch("[a-z]+", word)]
    spelt = {word: spelling_keys(word) for word, _ in words}
    keys, languages = [spelt[word] for word, _ in words], [LANGUAGES.index(language) for _, language in words]
    return fit(keys, np.zeros((len(keys), 0), dtype=np.float32), languages, epochs=6, rate=1.5, kept=90_000)


def fit_roles(examples: list[Example], vectors: dict[Example, Vectors]) -> Tensors:
    """Requests for a detail far outnumber the other roles, so those are shown twice."""
    rows = [each for each in examples if each.role is not None]
    rows += [each for each in rows if each.role not in (Role.ASK, Role.ITEM) and each.embedded]
    keys, roles = [grammar_keys(each.text) for each in rows], [int(each.role or 0) for each in rows]
    return fit(keys, np.array([vectors[each] for each in rows]), roles, epochs=8, rate=1, kept=70_000)


def fit_kinds(examples: list[Example], vectors: dict[Example, Vectors], kinds: list[str]) -> Tensors:
    """Each example of a kind is shown again with an aside mixed in, as a long question has both."""
    rng = random.Random(0)
    rows = [each for each in examples if each.kind is not None]
    keys = {each: topic_keys(each.text) for each in rows}
    asides = {
        language: [each for each in rows if each.role is Role.ASIDE and each.language == language]
        for language in LANGUAGES[1:]
    }
    mixed = [
        (each, rng.choice(asides[each.language]))
        for each in rows
        if each.kind and each.embedded and each.language in asides
    ]
    sums = np.array([vectors[each] + rng.uniform(0.2, 0.8) * vectors[aside] for each, aside in mixed])
    return fit(
        [keys[each] for each in rows] + [np.union1d(keys[each], keys[aside]) for each, aside in mixed],
        np.vstack([[vectors[each] for each in rows], sums / np.linalg.norm(sums, axis=1, keepdims=True)]),
        [kinds.index(each.kind or NO_KIND) for each in rows + [each for each, _ in mixed]],
        epochs=7,
        rate=2,
        kept=280_000,
    )


def main(embed: Embed) -> None:
    examples = [*english(), *(each for language in LANGUAGES[1:] for each in foreign(language))]
    embedded = [each for each in examples if each.embedded]
    vectors = dict.fromkeys(examples, np.zeros(WIDTH, dtype=np.float32))
    vectors |= zip(embedded, embed([each.text for each in embedded]), strict=True)
    kinds = sorted({each.kind for each in examples if each.kind is not None})
    models = {
        "language": fit_language(embedded),
        "role": fit_roles(examples, vectors),
        "kind": fit_kinds(examples, vectors, kinds),
    }
    classes = {"language": LANGUAGES, "role": [role.name for role in Role], "kind": kinds}
    tensors = {f"{name}.{part}": tensor for name, model in models.items() for part, tensor in model.items()}
    save_file(tensors, FITTED, {"classes": json.dumps(classes)})
    print(f"Wrote {FITTED} ({FITTED.stat().st_size / 1e6:.1f} MB).")


if __name__ == "__main__":
    main(multilingual_encoder().embed)
