"""The two fitted judges. Each gives a margin, which is below zero for a field that is not needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from reticent.language.embedding import Vectors, shared_encoder

FILE = Path(__file__).with_name("fitted.safetensors")

_READ = 160  # characters; the start of a value shows what sort of thing it is
_LONG = 400  # characters; a value this long is a document, however much longer


@dataclass(frozen=True, repr=False)
class Details:
    """Fields as the general judge reads them."""

    names: Vectors  # [fields, WIDTH]
    lines: Vectors  # [fields, WIDTH]: of "name: value"
    lengths: Vectors  # [fields]

    @classmethod
    def read(cls, fields: Sequence[tuple[str, str]]) -> "Details":
        """From each field's name and written value."""
        labels = [name.replace("_", " ") for name, _ in fields]
        lines = [f"{label}: {value[:_READ]}" for label, (_, value) in zip(labels, fields, strict=True)]
        lengths = np.log1p([min(len(value), _LONG) for _, value in fields], dtype=np.float32)
        return cls(_embed(labels), _embed(lines), lengths)

    def features(self, errands: Vectors) -> Vectors:
        """[fields, 3 * WIDTH + 4], given one errand, [WIDTH], or one for each field."""
        errands = np.broadcast_to(errands, self.names.shape)
        likeness = [3 * (errands * side).sum(axis=1) for side in (self.names, self.lines)]
        ones = np.ones_like(self.lengths)
        return np.column_stack([self.names, self.lines, errands, *likeness, self.lengths, ones])


@dataclass(frozen=True, repr=False)
class Fitted:
    kinds: Mapping[str, Vectors]  # for each well-known kind, [WIDTH + 1]: weights on the errand, and a bias
    linear: Vectors  # [3 * WIDTH + 4]: on `Details.features`
    pairing: Vectors  # [WIDTH, WIDTH]: which errands go with which fields

    def of_kind(self, errand: Vectors, kind: str) -> float:
        weights = self.kinds[kind]
        return float(errand @ weights[:-1] + weights[-1])

    def of_details(self, errands: Vectors, details: Details) -> Vectors:
        """[fields], given one errand or one for each field."""
        paired = (errands @ self.pairing * (details.names + details.lines)).sum(axis=1)
        margins: Vectors = details.features(errands) @ self.linear + paired
        return margins

    def save(self, path: Path) -> None:
        tensors = {"linear": self.linear, "pairing": self.pairing, **self.kinds}
        save_file(
            {name: np.ascontiguousarray(held, dtype=np.float16) for name, held in tensors.items()}, path
        )


@cache
def shipped() -> Fitted:
    tensors = {name: held.astype(np.float32) for name, held in load_file(FILE).items()}
    linear, pairing = tensors.pop("linear"), tensors.pop("pairing")
    return Fitted(tensors, linear, pairing)


def _embed(texts: Sequence[str]) -> Vectors:
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    return shared_encoder().embed(list(rows))[[rows[text] for text in texts]]
