"""Attention for packed pieces, through transformers' attention interface.

A pass is one unpadded sequence of all pieces' tokens. It is cut into tiles: neighbouring pieces that
follow the same long spans. A tile reads those spans in place, and joins its short spans and its new
keys into one block under a mask. transformers gives a custom function no mask, so causality, the
separation of rows and sliding windows are all decided here.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from reticent.engine.pieces import LONG_SPAN, Piece, Span


class Tile:
    def __init__(self, pieces: Sequence[Piece], offset: int, device: torch.device) -> None:
        self._long = _long_spans(pieces[0])
        self._short = list(dict.fromkeys(s for piece in pieces for s in piece.past if len(s) < LONG_SPAN))
        columns: dict[Span, slice] = {}
        width = 0
        for span in self._short:
            columns[span] = slice(width, width + len(span))
            width += len(span)

        positions = [position for piece in pieces for position in piece.positions]
        hidden = np.ones((len(positions), width + len(positions)), dtype=bool)
        row = 0
        for piece in pieces:
            count = len(piece.tokens)
            for span in piece.past:
                if span in columns:
                    hidden[row : row + count, columns[span]] = False
            hidden[row : row + count, width + row : width + row + count] = ~np.tri(count, dtype=bool)
            row += count

        self.queries = slice(offset, offset + len(positions))
        self._positions = positions
        self._hidden = torch.from_numpy(hidden).to(device)  # [queries, short keys + new keys]
        self._too_far: dict[int, Tensor] = {}

    def attend(self, layer: int, query: Tensor, new: Tensor, window: int | None) -> Tensor:
        """query: [key heads, queries, group, head size]; new: [2, key heads, queries, head size]."""
        blocks = [span.layers[layer] for span in self._long]
        blocks.append(torch.cat([*(span.layers[layer] for span in self._short), new], dim=2))
        flat = query.flatten(1, 2)
        # Query heads that share a key head are rows of one product, so keys are never repeated.
        scores = torch.cat([flat @ block[0].mT for block in blocks], dim=2)
        scores = scores.unflatten(1, query.shape[1:3])  # [key heads, queries, group, keys]
        scores[..., -self._hidden.shape[1] :].masked_fill_(self._hidden[:, None], -torch.inf)
        if window is not None:
            scores.masked_fill_(self._beyond(window)[:, None], -torch.inf)
        weights = scores.softmax(-1, dtype=torch.float32).to(query.dtype).flatten(1, 2)
        parts = weights.split([block.shape[2] for block in blocks], dim=2)
        result: Tensor = parts[-1] @ blocks[-1][1]
        for part, block in zip(parts[:-1], blocks[:-1], strict=True):
            result = result.baddbmm(part, block[1])
        return result.view(query.shape)

    def _beyond(self, window: int) -> Tensor:
        if window not in self._too_far:
            queries = torch.tensor(self._positions)
            keys = torch.cat([*(torch.arange(s.start, s.end) for s in (*self._long, *self._short)), queries])
            self._too_far[window] = (queries[:, None] - keys >= window).to(self._hidden.device)
        return self._too_far[window]


class Packing:
    """One pass's tiles, and the keys and values that it computes."""

    def __init__(self, pieces: Sequence[Piece], layers: int, device: torch.device) -> None:
        # Within a tile, each query is scored against its neighbours' keys for nothing. That costs a CPU
        # more than extra tiles do; on a GPU the launches cost more.
        limit = 256 if device.type == "cpu" else 4096
        self.tiles: list[Tile] = []
        for group in _groups(pieces, limit):
            self.tiles.append(Tile(group, self.tiles[-1].queries.stop if self.tiles else 0, device))
        self._layers = layers
        self.memory = torch.empty(0)  # [layers, 2, key heads, tokens, head size], once the pass has run

    def keep(self, layer: int, new: Tensor) -> None:
        if layer == 0:
            self.memory = new.new_empty(self._layers, *new.shape)
        self.memory[layer] = new.detach()


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    packing: Packing,
    scaling: float,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """[1, heads, tokens, head size] -> [1, tokens, heads, head size], as the interface asks."""
    layer, new = module.layer_idx, torch.cat([key, value])
    packing.keep(layer, new)
    grouped = (query[0] * scaling).unflatten(0, (key.shape[1], -1)).transpose(1, 2)
    results = [
        tile.attend(layer, grouped[:, tile.queries], new[:, :, tile.queries], sliding_window).transpose(0, 1)
        for tile in packing.tiles
    ]
    return torch.cat(results).flatten(1, 2)[None], None


def _long_spans(piece: Piece) -> list[Span]:
    return [span for span in piece.past if len(span) >= LONG_SPAN]


def _groups(pieces: Sequence[Piece], limit: int) -> Iterator[list[Piece]]:
    """Runs of pieces with the same long spans, and about `limit` other keys."""
    group: list[Piece] = []
    seen: set[Span] = set()
    width = 0
    for piece in pieces:
        if group and (width >= limit or _long_spans(piece) != _long_spans(group[0])):
            yield group
            group, seen, width = [], set(), 0
        group.append(piece)
        width += len(piece.tokens) + sum(len(s) for s in piece.past if len(s) < LONG_SPAN and s not in seen)
        seen.update(piece.past)
    yield group
