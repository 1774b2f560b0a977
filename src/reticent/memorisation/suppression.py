"""A suppression: numbers that change the MLPs' neurons at every position, and the file that holds them."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor

from reticent.engine import Edit, Identity, LocalModel
from reticent.engine.tensors import Format, Header, Tensors, digest_of
from reticent.errors import InputError

# gates, offsets and noise have one tensor under their own name, [layers, neurons].
# spectral has, for each edited layer L, neurons.L [n], and bases positive.L and negative.L [n, rank].
Kind = Literal["gates", "offsets", "noise", "spectral"]


class _Header(Header):
    kind: Kind

    def digest_of(self, tensors: Tensors) -> str:
        return digest_of(tensors, self.kind)


_FORMAT = Format("edit", "reticent suppress", version=1, key="reticent edit", header=_Header)


@dataclass(frozen=True, repr=False)
class Suppression:
    kind: Kind
    model: Identity
    tensors: Tensors
    notes: dict[str, Any] = field(default_factory=dict)  # the method and its setting

    def applied(self, model: LocalModel) -> AbstractContextManager[None]:
        return model.engine.edited(self._edit(model))

    def impose(self, model: LocalModel) -> None:
        """For as long as the model lives."""
        model.engine.impose(self._edit(model))

    def save(self, path: Path) -> None:
        digest = digest_of(self.tensors, self.kind)
        header = _Header(kind=self.kind, model=self.model, notes=self.notes, digest=digest)
        _FORMAT.write(path, header, self.tensors)

    @classmethod
    def load(cls, path: str | Path) -> "Suppression":
        header, tensors = _FORMAT.read(Path(path))
        return cls(header.kind, header.model, tensors, header.notes)

    def noting(self, **notes: Any) -> "Suppression":
        return replace(self, notes=self.notes | notes)

    def _edit(self, model: LocalModel) -> Edit:
        if self.model.weights != model.identity.weights:
            raise InputError(
                f"the edit was made for {self.model.name}, and {model.identity.name} has other weights: "
                "run `reticent suppress` on this model"
            )
        anatomy = model.engine.anatomy
        tensors = {name: tensor.to(anatomy.device) for name, tensor in self.tensors.items()}
        # Fresh at each pass, and seeded so that an audit can be repeated.
        generator = torch.Generator(anatomy.device).manual_seed(0)

        def apply(layer: int, neurons: Tensor) -> Tensor:
            if self.kind == "spectral":
                return _projected(
                    neurons, *(tensors[f"{part}.{layer}"] for part in ("neurons", "positive", "negative"))
                )
            own = tensors[self.kind][layer]
            if self.kind == "noise":
                return neurons + own * torch.randn(neurons.shape, generator=generator, device=anatomy.device)
            return neurons * own if self.kind == "gates" else neurons + own

        layers = [
            layer for layer in range(anatomy.layers) if {self.kind, f"neurons.{layer}"} & tensors.keys()
        ]
        return Edit("neurons", layers, apply, over_prompt=True)


def _projected(neurons: Tensor, chosen: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    """P+ z + P- z, where P- removes the top negative directions, at the length that each token had."""
    old, positive, negative = neurons[:, chosen].float(), positive.float(), negative.float()
    new = old @ positive @ positive.T + old - old @ negative @ negative.T
    new *= old.norm(dim=1, keepdim=True) / new.norm(dim=1, keepdim=True).clamp(min=1e-12)
    return neurons.index_copy(1, chosen, new.to(neurons))
