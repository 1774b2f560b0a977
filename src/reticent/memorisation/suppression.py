"""A suppression: numbers that change the MLPs' neurons at every position, and the file that holds them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from torch import Tensor

from reticent.engine import Edit, Identity, LocalModel
from reticent.engine.tensors import digest_of, write_tensors
from reticent.errors import InputError

VERSION = 1

# gates, offsets and noise have one tensor under their own name, [layers, neurons].
# spectral has, for each edited layer L, neurons.L [n], and bases positive.L and negative.L [n, rank].
Kind = Literal["gates", "offsets", "noise", "spectral"]


class _Header(BaseModel):
    kind: Kind
    model: Identity
    notes: dict[str, Any]
    digest: str


@dataclass(frozen=True, repr=False)
class Suppression:
    kind: Kind
    model: Identity
    tensors: dict[str, Tensor]
    notes: dict[str, Any] = field(default_factory=dict)  # the method and its setting

    @contextmanager
    def applied(self, model: LocalModel) -> Iterator[None]:
        with model.engine.edited(self._edit(model)):
            yield

    def impose(self, model: LocalModel) -> None:
        """For as long as the model lives."""
        model.engine.impose(self._edit(model))

    def save(self, path: Path) -> None:
        header = _Header(kind=self.kind, model=self.model, notes=self.notes, digest=self._digest())
        write_tensors(
            path, self.tensors, {"version": str(VERSION), "reticent edit": header.model_dump_json()}
        )

    @classmethod
    def load(cls, path: str | Path) -> "Suppression":
        if not Path(path).is_file():
            raise InputError(f"there is no edit at {path}: check the path, or run `reticent suppress`")
        try:
            with safe_open(path, framework="pt") as file:
                metadata = file.metadata() or {}
                written = metadata["reticent edit"]
                if metadata["version"] != str(VERSION):
                    raise InputError(f"{path} is not a version {VERSION} edit: upgrade Reticent")
                header = _Header.model_validate_json(written)
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)
            opened = cls(header.kind, header.model, tensors, header.notes)
            if opened._digest() == header.digest:
                return opened
        except (OSError, KeyError, SafetensorError, ValidationError):
            pass
        raise InputError(f"{path} is damaged or is no edit: make it again with `reticent suppress`")

    def noting(self, **notes: Any) -> "Suppression":
        return replace(self, notes=self.notes | notes)

    def _digest(self) -> str:
        return digest_of(self.tensors, self.kind)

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
