"""The fast forward pass: all pieces in one unpadded sequence, through the model's own modules."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import torch
from transformers import AttentionInterface

from reticent.engine.architectures import Anatomy, Site
from reticent.engine.attention import Packing, attend
from reticent.engine.edits import hooked
from reticent.engine.pieces import Output, Piece, edited_places, split_outputs

AttentionInterface.register("reticent", attend)


def run_packed(anatomy: Anatomy, pieces: Sequence[Piece], capture: Site | None) -> list[Output]:
    offsets = list(accumulate((len(piece.tokens) for piece in pieces[:-1]), initial=0))
    packing = Packing(pieces, anatomy.layers, anatomy.device)
    with (
        _our_attention(anatomy.decoder.config),
        hooked(anatomy, edited_places(pieces, offsets), capture) as captured,
    ):
        hidden = anatomy.decoder(
            input_ids=torch.tensor([[t for piece in pieces for t in piece.tokens]], device=anatomy.device),
            position_ids=torch.tensor(
                [[p for piece in pieces for p in piece.positions]], device=anatomy.device
            ),
            use_cache=False,
            packing=packing,
        ).last_hidden_state[0]
    return split_outputs(pieces, offsets, packing.memory, hidden, captured)


@contextmanager
def _our_attention(config: Any) -> Iterator[None]:
    """Only for the pass, so that between passes the model is a plain transformers model."""
    before = config._attn_implementation
    config._attn_implementation = "reticent"
    try:
        yield
    finally:
        config._attn_implementation = before
