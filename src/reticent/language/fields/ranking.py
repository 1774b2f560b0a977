"""Ranks a person's own field names against a sentence, and judges whether the sentence asks for anything."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from reticent.language.chances import softmax
from reticent.language.embedding import Vectors
from reticent.language.fields.kinds import Kind, known_kinds, stems
from reticent.language.fields.matching import Embed, fitted, gist, kernel
from reticent.language.fields.roles import role_features

RANKING = Path(__file__).with_name("ranking.safetensors")
BUCKETS = 4096

# Two further opinions, which err on other sentences: the lexicon's votes, and the network on the bare gist.
_VOTE_WEIGHT = 4
_GIST_SHARE = 0.3


@dataclass(frozen=True)
class Network:
    """What scripts/fit_ranking.py computes. It moves a question's embedding toward its field name's."""

    root_vectors: Vectors
    hidden_weights: Vectors
    hidden_bias: Vectors  # One row for questions and one for names.
    output_weights: Vectors
    evidence_weights: Vectors  # For the moved embeddings' cosine, the plain cosine and the shared roots.
    none_weights: Vectors
    none_bias: Vectors
    request_head: Vectors  # [hidden + 2, 2]: for the hidden layer, a question mark, and a bias.
    request_weights: Vectors  # A second, linear opinion, which sees word order.
    request_bias: Vectors

    def move(self, text: str, vector: Vectors, is_name: bool) -> tuple[Vectors, Vectors]:
        """The moved embedding, and the hidden layer."""
        rows = buckets(text)
        roots = self.root_vectors[rows].sum(axis=0) / max(len(rows), 1) ** 0.5
        hidden = np.concatenate([vector, roots]) @ self.hidden_weights + self.hidden_bias[int(is_name)]
        hidden = np.maximum(hidden, 0)
        moved = vector + hidden @ self.output_weights
        return moved / np.linalg.norm(moved), hidden


@cache
def network() -> Network:
    tensors = load_file(RANKING)
    return Network(**{field.name: tensors[field.name].astype(np.float32) for field in fields(Network)})


def label(name: str) -> str:
    """A name as the network reads it. The number in note_2 says nothing of the subject."""
    return " ".join(re.findall(r"[^\W\d_]+", name)) or name


def buckets(text: str) -> list[int]:
    return sorted(zlib.crc32(root.encode()) % BUCKETS for root in stems(text))


def request_features(text: str, vector: Vectors, queried: bool) -> Vectors:
    return np.append(role_features(text, vector), np.float32(queried))


def request_chances(text: str, vector: Vectors, queried: bool) -> tuple[float, float]:
    """The chances that a plain text asks the listener for any detail, and that it is about several."""
    by_wording = request_features(text, vector, queried) @ network().request_weights + network().request_bias
    by_meaning = (
        np.append(network().move(text, vector, is_name=False)[1], [queried, 1]) @ network().request_head
    )
    request, several = 0.5 + 0.5 * np.tanh((by_wording + by_meaning) / 4)
    return float(request), float(several)


class Ranking:
    """One person's field names, ready to be compared with sentences."""

    def __init__(self, kinds: Mapping[str, Kind], embed: Embed) -> None:
        labels = [label(name) for name in kinds]
        self._names = tuple(kinds)
        self._kinds = np.array(
            [[kind is known for known in known_kinds()] for kind in kinds.values()], dtype="f"
        )
        self._roots = [stems(text) for text in labels]
        self._plain = np.array([embed(text) for text in labels])
        self._moved = np.array([network().move(text, embed(text), is_name=True)[0] for text in labels])

    def chances(self, text: str, embed: Embed) -> dict[str, float]:
        """If the text asks for one detail, the chance that each field holds it. The rest is for none."""
        bare = gist(text)
        scores = (1 - _GIST_SHARE) * self._scores(text, embed(text)) + _GIST_SHARE * self._scores(
            bare, embed(bare)
        )
        votes = fitted().vote_weights.T @ kernel(fitted().examples @ embed(text))
        scores[:-1] += _VOTE_WEIGHT * self._kinds @ votes
        return dict(zip(self._names, softmax(scores)[:-1].tolist(), strict=True))

    def _scores(self, text: str, vector: Vectors) -> Vectors:
        """A logit for each name, then one for none."""
        moved, hidden = network().move(text, vector, is_name=False)
        roots = stems(text)
        shared = [len(roots & name) / max(len(name), 1) for name in self._roots]
        scores = network().evidence_weights @ np.array([self._moved @ moved, self._plain @ vector, shared])
        return np.append(scores, hidden @ network().none_weights + network().none_bias).astype(np.float32)
