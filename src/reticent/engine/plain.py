"""The plain forward pass, for a model with no attention interface: a padded batch and a copied cache."""

from collections.abc import Sequence

import torch
from torch.nn.functional import pad
from transformers import DynamicCache

from reticent.engine.architectures import Anatomy, Site
from reticent.engine.edits import hooked
from reticent.engine.pieces import Output, Piece, edited_places, split_outputs

_PADDED_POSITIONS = 8192


def run_plain(anatomy: Anatomy, pieces: Sequence[Piece], capture: Site | None) -> list[Output]:
    past, width = max(piece.start for piece in pieces), max(len(piece.tokens) for piece in pieces)
    # The model's own causal mask is only as long as its context, padding included.
    too_large = past + width > anatomy.context or len(pieces) * (past + width) > _PADDED_POSITIONS
    if too_large and (half := len(pieces) // 2):
        return run_plain(anatomy, pieces[:half], capture) + run_plain(anatomy, pieces[half:], capture)

    # The past is padded on the left and new tokens on the right. Local attention counts distance by
    # index, so there must be no gap between them.
    tokens = torch.zeros(len(pieces), width, dtype=torch.long)
    positions = torch.zeros_like(tokens)
    mask = torch.zeros(len(pieces), past + width, dtype=torch.long)
    for row, piece in enumerate(pieces):
        tokens[row, : len(piece.tokens)] = torch.tensor(piece.tokens)
        positions[row, : len(piece.tokens)] = torch.tensor(piece.positions)
        mask[row, past - piece.start : past + len(piece.tokens)] = 1

    cache = DynamicCache()
    if past:
        empty = next(piece.past[0] for piece in pieces if piece.past).memory[:, :, :, :0]
        for layer in range(anatomy.layers):
            rows = [torch.cat([empty[layer], *(s.layers[layer] for s in piece.past)], 2) for piece in pieces]
            keys, values = torch.stack([pad(row, (0, 0, past - row.shape[2], 0)) for row in rows], dim=1)
            cache.update(keys, values, layer)

    offsets = range(0, len(pieces) * width, width)
    with hooked(anatomy, edited_places(pieces, offsets), capture) as captured:
        hidden = anatomy.decoder(
            input_ids=tokens.to(anatomy.device),
            position_ids=positions.to(anatomy.device),
            attention_mask=mask.to(anatomy.device),
            cache=cache,
            use_cache=True,
        ).last_hidden_state
    # [layers, 2, rows, heads, width, head size] -> [layers, 2, heads, rows * width, head size]
    new = torch.stack([torch.stack([k[:, :, past:], v[:, :, past:]]) for k, v, *_ in cache]).detach()
    return split_outputs(pieces, offsets, new.transpose(2, 3).flatten(3, 4), hidden.flatten(0, 1), captured)
