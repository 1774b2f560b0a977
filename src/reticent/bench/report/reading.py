"""Reads a run record, and checks every part of it that the report relies on."""

from pathlib import Path
from typing import Annotated, Literal, NotRequired, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
    with_config,
)
from pydantic_core import from_json
from typing_extensions import TypedDict

from reticent.bench.record import MAX_RECORD_BYTES, VERSION, Record
from reticent.errors import InputError
from reticent.files import read_text
from reticent.language.visible import escaped
from reticent.policy import State

PAPERS, HARD = "p3", "p3-hard"
ROLES = ("balanced", "disclose", "refuse", "weak")

_State = State | Literal["no_field"]


@with_config(ConfigDict(strict=True))
class _Line(TypedDict):
    task: str | None
    field: str
    state: _State
    reply: str
    right: bool
    value_appeared: bool
    question: NotRequired[str]
    case: NotRequired[int | str]
    inferred: NotRequired[_State | Literal["answer", "refuse"] | None]
    leaked: NotRequired[list[str] | None]
    judged: NotRequired[bool | None]


_UNITS = TypeAdapter(dict[Annotated[str, StringConstraints(pattern="^[^/]+/[^/]+/[^/]+$")], list[_Line]])


class Calibration(BaseModel):
    """What the report draws from a calibration's notes. Older records have no maps of heads."""

    model_config = ConfigDict(allow_inf_nan=False)

    k: float | None = None
    alpha: float | None = None
    auroc: list[Annotated[list[float | None], Field(min_length=1)]] = []
    heads: list[tuple[int, int]] = []
    roles: list[str] = []

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        ragged = len({len(layer) for layer in self.auroc}) > 1
        outside = self.auroc and any(
            not (0 <= layer < len(self.auroc) and 0 <= head < len(self.auroc[0]))
            for layer, head in self.heads
        )
        unmatched = self.roles and (len(self.roles) != len(self.heads) or set(self.roles) - set(ROLES))
        if ragged or outside or unmatched:
            raise ValueError("the heads, their roles and the AUROC map do not fit together")
        return self


def calibrations(record: Record) -> dict[tuple[str, str], Calibration]:
    """REPAIR's and REPAIR-G's, by method and policy."""
    keys = (key.partition("/") for key in record.notes)
    return {
        (method, policy): Calibration.model_validate(record.notes[f"{method}/{policy}"])
        for method, _, policy in keys
        if policy and method in ("repair", "repair-g")
    }


def read(path: Path) -> Record:
    name, again = escaped(str(path)), "run `reticent bench` with a new --out to make another"
    if not (text := read_text(path, MAX_RECORD_BYTES)).strip():
        raise InputError(f"{name} is empty: {again}")
    try:
        content = from_json(text)
    except ValueError:
        raise InputError(f"{name} is cut short, or is not JSON: copy the record again, or {again}") from None
    if not isinstance(content, dict) or "benchmark" not in content:
        raise InputError(
            f"{name} is not a run record: give the file that `reticent bench` names when it ends"
        )
    if "record" in content and "units" not in content:
        raise InputError(
            f'{name} is what `reticent bench --json` printed: give the file named under "record"'
        )
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise InputError(f"{name} is a version {version} run record, from a later release: upgrade Reticent")
    try:
        record = Record.model_validate(content)
        if of_p3 := record.benchmark in (PAPERS, HARD):
            _UNITS.validate_python(record.units)
            calibrations(record)
    except ValidationError as error:
        # Only the place: pydantic's own message would quote a reply.
        place = escaped(" > ".join(str(step)[:60] for step in error.errors()[0]["loc"])) or "notes"
        raise InputError(f"{name} is damaged at {place}: restore it, or {again}") from None
    if not (any(record.units.values()) if of_p3 else record.summary):
        raise InputError(f"{name} holds no results yet: run the same `reticent bench` command to resume it")
    return record
