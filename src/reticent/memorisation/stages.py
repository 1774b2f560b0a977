"""Keeps each stage's tensors, so that a run with another setting starts where it differs."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open
from torch import Tensor

from reticent.engine import LocalModel
from reticent.engine.tensors import Tensors, tensors_in, write_tensors
from reticent.errors import InputError
from reticent.files import home
from reticent.memorisation.samples import Sample

VERSION = 1


class Stages:
    """For one model and one list of samples. `used` has the file of each stage that was asked for."""

    def __init__(self, model: LocalModel, samples: Sequence[Sample]) -> None:
        self._inputs = repr([VERSION, model.identity.weights, [(s.prefix, s.target) for s in samples]])
        self.used: dict[str, Path] = {}

    def cached(self, stage: str, settings: object, compute: Callable[[], Tensors]) -> Tensors:
        key = hashlib.sha256(f"{self._inputs} {settings!r}".encode()).hexdigest()[:16]
        path = self.used[stage] = home() / "stages" / f"{stage}-{key}.safetensors"
        try:
            return read(path)
        except InputError:
            tensors = {name: tensor.cpu() for name, tensor in compute().items()}
            write_tensors(path, tensors, {"version": str(VERSION)})
            return tensors


def read(path: Path) -> Tensors:
    try:
        with safe_open(path, framework="pt") as file:
            if (file.metadata() or {}).get("version", "1") != str(VERSION):
                raise InputError(f"{path} is not a version {VERSION} stage: upgrade Reticent")
            return tensors_in(file)
    except (OSError, SafetensorError):
        raise InputError(f"{path} is missing, or is no safetensors file: check the path") from None


def replaced(path: Path, name: str, shape: Sequence[int | None]) -> Tensor:
    """A stage's one tensor from a person's own file. None in `shape` is any size."""
    tensor = read(path).get(name)
    fits = tensor is not None and tensor.ndim == len(shape) and tensor.numel() and tensor.isfinite().all()
    if (
        tensor is None
        or not fits
        or any(size not in (None, own) for size, own in zip(shape, tensor.shape, strict=True))
    ):
        sizes = ", ".join(str(size or "samples") for size in shape)
        raise InputError(f"{path} needs a finite tensor '{name}' of shape [{sizes}]: make it for this model")
    return tensor
