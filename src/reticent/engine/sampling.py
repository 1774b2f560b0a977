"""Drawing the next token."""

from dataclasses import dataclass

import torch
from torch import Tensor

from reticent.errors import InputError


@dataclass(frozen=True)
class Sampling:
    """How a row draws its tokens. With a seed, its draws do not depend on the rest of the batch."""

    temperature: float = 1.0
    top_k: int | None = None
    top_p: float = 1.0
    seed: int | None = None

    def __post_init__(self) -> None:
        if not (self.temperature >= 0 and 0 < self.top_p <= 1 and (self.top_k is None or self.top_k > 0)):
            raise InputError("sampling needs temperature >= 0, 0 < top_p <= 1 and top_k >= 1")


class Sampler:
    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling
        self._generator = torch.Generator()
        if sampling.seed is None:
            self._generator.seed()
        else:
            self._generator.manual_seed(sampling.seed)

    def draw(self, logits: Tensor) -> int:
        """logits: [vocabulary]"""
        sampling, logits = self._sampling, logits.cpu()
        if sampling.temperature == 0:
            return int(logits.argmax())
        best, tokens = logits.topk(min(sampling.top_k or len(logits), len(logits)))
        chances = ((best.double() - best[0]) / sampling.temperature).softmax(0)
        chances[chances.cumsum(0) - chances >= sampling.top_p] = 0
        return int(tokens[torch.multinomial(chances, 1, generator=self._generator)])
