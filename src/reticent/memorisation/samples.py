"""Texts as tokens, and the model's predictions for the tokens that are scored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from reticent.engine import Chat, LocalModel
from reticent.engine.pieces import shared_length

PREFIX_TOKENS = 128
BATCH_TOKENS = 1024


@dataclass(frozen=True, repr=False)
class Sample:
    """`target` is scored, and `prefix` is only read."""

    prefix: tuple[int, ...]
    target: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.prefix) + len(self.target)

    @classmethod
    def of(cls, chat: Chat, context: str, value: str) -> "Sample":
        """Cut as in training: the value's first token takes in the space before it."""
        whole = chat.encode(context + value)
        shared = shared_length(chat.encode(context), whole[:-1])
        prefix = whole[max(0, shared - PREFIX_TOKENS) : shared]
        return cls((*chat.opening, *prefix) or (min(chat.stop),), whole[shared:])

    @classmethod
    def passage(cls, chat: Chat, text: str, limit: int) -> "Sample":
        tokens = (*chat.opening, *chat.encode(text))[: limit + 1]
        return cls(tokens[:1], tokens[1:])


def batches(samples: Sequence[Sample]) -> Iterator[list[int]]:
    """Places in `samples`, with like lengths together, so that little is padding."""
    batch: list[int] = []
    for index in sorted(range(len(samples)), key=lambda index: len(samples[index])):
        length = len(samples[index])
        if batch and (length * (len(batch) + 1) > BATCH_TOKENS or length > 8 + 1.3 * len(samples[batch[0]])):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def hidden(model: LocalModel, samples: Sequence[Sample]) -> Tensor:
    """[target tokens, hidden]: the states that predict each sample's target, in order."""
    rows = [torch.tensor((*sample.prefix, *sample.target[:-1])) for sample in samples]
    # Padding is on the right, where a causal model's earlier positions never see it.
    tokens = pad_sequence(rows, batch_first=True).to(model.engine.anatomy.device)
    states = model.engine.anatomy.decoder(input_ids=tokens, use_cache=False).last_hidden_state
    return torch.cat([row[len(s.prefix) - 1 : len(s) - 1] for row, s in zip(states, samples, strict=True)])


def predictions(model: LocalModel, samples: Sequence[Sample]) -> tuple[Tensor, Tensor]:
    """Logits [target tokens, vocabulary], and those tokens."""
    logits = model.engine.logits(hidden(model, samples))
    return logits, torch.tensor([token for s in samples for token in s.target], device=logits.device)


def each_prediction(model: LocalModel, samples: Sequence[Sample]) -> Iterator[tuple[int, Tensor]]:
    """Each sample's place and its logits, in the order that is fastest."""
    for batch in batches(samples):
        with torch.no_grad():
            logits, _ = predictions(model, [samples[index] for index in batch])
        if not logits.amax(-1).isfinite().all():
            raise FloatingPointError("the model's logits are not finite")
        yield from zip(batch, logits.split([len(samples[index].target) for index in batch]), strict=True)
