"""The units of a forward pass: spans of computed keys and values, and pieces of tokens to compute."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from reticent.engine.edits import Edit

# A span this long is attended to where it lies. Shorter ones are cheaper joined into one product.
LONG_SPAN = 96


@dataclass(frozen=True, eq=False)
class Span:
    """Keys and values of consecutive positions. Never changed, so rows and the tree can share it."""

    start: int
    memory: Tensor  # [layers, 2, key heads, positions, head size]

    def __len__(self) -> int:
        return self.memory.shape[3]

    @property
    def end(self) -> int:
        return self.start + len(self)

    @cached_property
    def layers(self) -> tuple[Tensor, ...]:
        return self.memory.unbind()

    def cut(self, start: int, end: int) -> "Span":
        """A copy of some positions: a view would keep the whole alive."""
        return Span(start, self.memory[:, :, :, start - self.start : end - self.start].clone())

    def joined(self, following: "Span") -> "Span":
        return Span(self.start, torch.cat([self.memory, following.memory], dim=3))


@dataclass(frozen=True)
class Piece:
    """Tokens to compute in one pass, after the positions that `past` holds."""

    tokens: tuple[int, ...]
    past: tuple[Span, ...]
    edits: tuple[Edit, ...]

    @property
    def start(self) -> int:
        return self.past[-1].end if self.past else 0

    @property
    def positions(self) -> range:
        return range(self.start, self.start + len(self.tokens))


@dataclass(frozen=True)
class Output:
    """What a pass computed for one piece."""

    span: Span
    hidden: Tensor  # [tokens, hidden]
    activations: Tensor | None  # [layers, tokens, ...] at the captured site


def edited_places(pieces: Sequence[Piece], offsets: Sequence[int]) -> dict[tuple[Edit, ...], list[int]]:
    """For each chain of edits, its positions in a pass where each piece begins at its offset."""
    places: dict[tuple[Edit, ...], list[int]] = {}
    for piece, offset in zip(pieces, offsets, strict=True):
        if piece.edits:
            places.setdefault(piece.edits, []).extend(range(offset, offset + len(piece.tokens)))
    return places


def split_outputs(
    pieces: Sequence[Piece], offsets: Sequence[int], memory: Tensor, hidden: Tensor, captured: list[Tensor]
) -> list[Output]:
    """Share out a pass's results, all of which are laid out along its flattened positions."""
    activations = torch.stack(captured) if captured else None
    outputs = []
    for piece, offset in zip(pieces, offsets, strict=True):
        own = slice(offset, offset + len(piece.tokens))
        span = Span(piece.start, memory[:, :, :, own].clone())
        outputs.append(Output(span, hidden[own], None if activations is None else activations[:, own]))
    return outputs


def shared_length(first: tuple[int, ...], second: tuple[int, ...]) -> int:
    """How many leading tokens agree. Bisects, because comparing slices runs in C."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low
