"""The run record: what was run, on what, and every result. Saved after each unit, so a run can resume.

Only a run loads torch: a report reads records without it.
"""

import hashlib
import json
import os
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from reticent.errors import InputError
from reticent.files import home, prepare, read_text, write_private

if TYPE_CHECKING:
    from reticent.engine import Identity, LocalModel

VERSION = 1
MAX_RECORD_BYTES = 2**30

Line = dict[str, Any]  # one row of a table, as JSON


class Model(BaseModel, from_attributes=True):
    """What a record keeps of the engine's `Identity`."""

    name: str
    revision: str
    weights: str
    chat_template: str


class Record(BaseModel):
    version: int = VERSION
    benchmark: str
    model: Model
    settings: dict[str, Any]  # what must be the same for a run to resume
    machine: dict[str, Any]
    started: datetime
    notes: dict[str, Any] = {}
    units: dict[str, list[Line]] = {}
    summary: list[Line] = []

    @classmethod
    def load(cls, path: Path) -> "Record":
        text = read_text(path, MAX_RECORD_BYTES)
        try:
            record = cls.model_validate_json(text)
        except ValidationError:
            raise InputError(
                f"{path} is not a run record that this release reads: choose another --out"
            ) from None
        if record.version != VERSION:
            raise InputError(f"{path} is not a version {VERSION} run record: upgrade Reticent")
        return record


class Run:
    """A record and its file. The same benchmark, model and settings find the same file again."""

    def __init__(
        self, benchmark: str, model: "LocalModel | Identity", settings: dict[str, Any], path: Path | None
    ) -> None:
        """An encoder, which the engine does not run, is given by its identity alone."""
        from reticent.engine import Identity

        if isinstance(model, Identity):
            who, device = Model.model_validate(model), "cpu"
        else:
            who, device = Model.model_validate(model.identity), str(model.engine.anatomy.device)
            settings = {"number type": model.engine.anatomy.precision, **settings}
        self.path = path or home() / "runs" / f"{benchmark}-{_key(who, settings)}.json"
        prepare(self.path)
        if not self.path.exists():
            now = datetime.now(UTC)
            self.record = Record(
                benchmark=benchmark, model=who, settings=settings, machine=_machine(device), started=now
            )
            return
        self.record = old = Record.load(self.path)
        if old.benchmark != benchmark or _key(old.model, old.settings) != _key(who, settings):
            raise InputError(
                f"{self.path} holds a run with another model, data or settings: choose another --out"
            )

    def save(self) -> None:
        write_private(self.path, self.record.model_dump_json().encode())


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()[:12]


def _key(model: Model, settings: dict[str, Any]) -> str:
    return digest([model.weights, model.chat_template, settings])


def _machine(device: str) -> dict[str, Any]:
    import torch

    kind = torch.device(device).type
    cpu = f"{platform.machine()} CPU, {torch.backends.cpu.get_cpu_capability()}"
    return {
        "device": torch.cuda.get_device_name(device) if kind == "cuda" else kind,
        "processor": cpu,
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        **{library: version(library) for library in ("torch", "transformers")},
    }
