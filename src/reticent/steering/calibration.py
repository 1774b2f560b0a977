"""The calibration file: a method's tensors, and the model that they fit."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reticent.engine import Identity
from reticent.engine.tensors import Format, Header, Tensors, digest_of
from reticent.files import home

SHIPPED = Path(__file__).parent / "calibrations"


class _Header(Header):
    method: str


_FORMAT = Format("calibration", "reticent calibrate", version=1, key="reticent", header=_Header)


@dataclass(frozen=True)
class Calibration:
    method: str
    model: Identity
    tensors: Tensors
    notes: dict[str, Any]

    @property
    def digest(self) -> str:
        return digest_of(self.tensors)

    def save(self, path: Path) -> None:
        header = _Header(method=self.method, model=self.model, notes=self.notes, digest=self.digest)
        _FORMAT.write(path, header, self.tensors)

    @classmethod
    def load(cls, path: Path) -> "Calibration":
        header, tensors = _FORMAT.read(path)
        return cls(header.method, header.model, tensors, header.notes)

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
