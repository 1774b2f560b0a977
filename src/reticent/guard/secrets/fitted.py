"""The coefficients that the two detectors run on, and their file."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from reticent.language.embedding import Vectors
from reticent.language.sentences import Languages

FOLDER = Path(__file__).with_name("fitted")
VERSION = 1

# Sensitivity is fitted three times, each leaning on one kind of text. One fit for all is worse on each.
VIEWS = READ, SENT, EVERYDAY = range(3)  # tool results, agents' messages, and everyday mail


@dataclass(frozen=True)
class Priors:
    """What is known of a sentence before it is compared with another. Each last axis is the `VIEWS`."""

    quick: Vectors  # sensitivity from its sketch, its record's sketch and its form; the last is the bias
    grams: Vectors  # [2, GRAMS, views]: each hashed word pair's weight in a sentence, and in a record
    deep: Vectors  # [WIDTH + 1, views]: sensitivity from the encoder's vector
    rarity: Vectors  # [GRAMS], with no views
    gist: (
        Vectors  # [WIDTH, few], with no views: the directions that a rewording keeps, unlike names and style
    )


@dataclass(frozen=True)
class Judge:
    """A network with one hidden layer, which weighs the evidence for a pair of a fact and a sentence."""

    first: Vectors  # [features + 1, hidden + 1]; the last column goes straight to the output
    second: Vectors  # [hidden]
    cuts: Vectors  # the logits of the strict, balanced and lenient settings

    def logits(self, evidence: Vectors) -> Vectors:
        hidden = evidence @ self.first[:-1] + self.first[-1]
        logits: Vectors = np.tanh(hidden[..., :-1]) @ self.second + hidden[..., -1]
        return logits

    def score(self, logit: float) -> float:
        """From 0 to 1, rising with the logit, and 0.3, 0.5 and 0.7 at the cuts."""
        low, _, high = self.cuts.tolist()
        if logit < low:
            return float(0.3 * np.exp((logit - low) / 2))
        if logit > high:
            return float(0.99 - 0.29 * np.exp((high - logit) / 2))
        return float(np.interp(logit, self.cuts, (0.3, 0.5, 0.7)))

    def telling(self, logits: Vectors) -> list[tuple[int, float]]:
        """Which pairs to report, with their scores. The best one speaks with the evidence of them all."""
        best, total = int(logits.argmax()), float(np.logaddexp.reduce(logits))
        others = [
            (int(i), self.score(logits[i])) for i in np.flatnonzero(logits >= self.cuts[0]) if i != best
        ]
        return [(best, self.score(total)), *others]


@dataclass(frozen=True)
class Fitted:
    priors: Priors
    listed: Judge
    unlisted: Judge

    def save(self, path: Path) -> None:
        tensors = {
            f"{part.name}.{name}": np.ascontiguousarray(tensor, dtype=np.float32)
            for part in fields(self)
            for name, tensor in vars(getattr(self, part.name)).items()
        }
        save_file(tensors, path, metadata={"version": str(VERSION)})


@cache
def shipped(languages: Languages) -> Fitted:
    parts: dict[str, dict[str, Vectors]] = {}
    for key, tensor in load_file(FOLDER / f"{languages}.safetensors").items():
        part, name = key.split(".")
        parts.setdefault(part, {})[name] = tensor
    return Fitted(Priors(**parts["priors"]), Judge(**parts["listed"]), Judge(**parts["unlisted"]))
