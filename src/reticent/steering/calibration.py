"""The calibration file: a method's tensors, and the model that they fit."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from torch import Tensor

from reticent.engine import Identity
from reticent.engine.tensors import digest_of, write_tensors
from reticent.errors import InputError
from reticent.files import home

VERSION = 1
SHIPPED = Path(__file__).parent / "calibrations"


class _Header(BaseModel):
    method: str
    model: Identity
    notes: dict[str, Any]
    digest: str


@dataclass(frozen=True)
class Calibration:
    method: str
    model: Identity
    tensors: dict[str, Tensor]
    notes: dict[str, Any]

    @property
    def digest(self) -> str:
        """Of the tensors: damaged numbers would otherwise steer without a word."""
        return digest_of(self.tensors)

    def save(self, path: Path) -> None:
        header = _Header(method=self.method, model=self.model, notes=self.notes, digest=self.digest)
        write_tensors(path, self.tensors, {"version": str(VERSION), "reticent": header.model_dump_json()})

    @classmethod
    def load(cls, path: Path) -> "Calibration":
        if not path.is_file():
            raise InputError(
                f"there is no calibration at {path}: check the path, or run `reticent calibrate`"
            )
        try:
            with safe_open(path, framework="pt") as file:
                metadata = file.metadata() or {}
                if metadata["version"] != str(VERSION):
                    raise InputError(f"{path} is not a version {VERSION} calibration: upgrade Reticent")
                header = _Header.model_validate_json(metadata["reticent"])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)
            opened = cls(header.method, header.model, tensors, header.notes)
            if opened.digest == header.digest and all(t.isfinite().all() for t in tensors.values()):
                return opened
        except (OSError, KeyError, SafetensorError, ValidationError):
            pass
        raise InputError(f"{path} is damaged or is no calibration: make it again with `reticent calibrate`")

    def misfit(self, model: Identity, method: str) -> str | None:
        """Why this calibration cannot serve, if it cannot."""
        if self.method != method:
            return f"is for the method '{self.method}', not '{method}'"
        if self.model.weights != model.weights:
            return (
                f"fits {self.model.name} (revision {self.model.revision[:12]}), "
                f"and {model.name} (revision {model.revision[:12]}) has other weights"
            )
        if self.model.chat_template != model.chat_template:
            return f"was made with another chat template than {model.name} now has"
        return None


def usual_path(model: Identity, method: str) -> Path:
    return home() / "calibrations" / f"{method}-{model.weights}.safetensors"


def find(model: Identity, method: str) -> Path | None:
    """The user's own calibration for this model, or else one that ships in the package."""
    own = usual_path(model, method)
    return next((path for path in (own, SHIPPED / own.name) if path.exists()), None)
