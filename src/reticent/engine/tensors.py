"""Named tensors as they are kept in a file."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from reticent.engine.loading import Identity
from reticent.errors import InputError
from reticent.files import write_private

Tensors = dict[str, Tensor]


class Header(BaseModel):
    model: Identity
    notes: dict[str, Any]
    digest: str  # Damaged numbers would otherwise be used without a word.

    def digest_of(self, tensors: Tensors) -> str:
        return digest_of(tensors)


H = TypeVar("H", bound=Header)


@dataclass(frozen=True)
class Format(Generic[H]):
    """Tensors that were made for one model, with a version and a header in the file's metadata."""

    noun: str
    command: str  # that makes such a file
    version: int
    key: str  # of the header
    header: type[H]

    def write(self, path: Path, header: H, tensors: Tensors) -> None:
        write_tensors(path, tensors, {"version": str(self.version), self.key: header.model_dump_json()})

    def read(self, path: Path) -> tuple[H, Tensors]:
        if not path.is_file():
            raise InputError(f"there is no {self.noun} at {path}: check the path, or run `{self.command}`")
        with suppress(OSError, KeyError, SafetensorError, ValidationError):
            with safe_open(path, framework="pt") as file:  # The header first: this may be a whole model.
                metadata = file.metadata() or {}
                written = metadata[self.key]
                if metadata["version"] != str(self.version):
                    raise InputError(f"{path} is not a version {self.version} {self.noun}: upgrade Reticent")
                header, tensors = self.header.model_validate_json(written), tensors_in(file)
            finite = all(tensor.isfinite().all() for tensor in tensors.values())
            if finite and header.digest == header.digest_of(tensors):
                return header, tensors
        raise InputError(f"{path} is damaged or is no {self.noun}: make it again with `{self.command}`")


def digest_of(tensors: Mapping[str, Tensor], kind: str = "") -> str:
    """Stored in calibrations and edits, so it must never change."""
    digest = hashlib.sha256(kind.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(name.encode() + tensor.detach().cpu().double().numpy().tobytes())
    return digest.hexdigest()[:16]


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_private(path, save(plain, metadata))


def tensors_in(file: Any) -> Tensors:
    """Of what `safe_open` gives."""
    return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)
