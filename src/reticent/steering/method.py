"""What a steering method provides, and direct prompting: the method that does nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import BaseModel
from torch import Tensor

from reticent.engine import Edit, LocalModel, Progress, Row, silent
from reticent.errors import InputError
from reticent.language.prompt import OWN_TEMPLATE, Action, Template, Turn
from reticent.policy import Policy, State

Fitted = tuple[dict[str, Tensor], dict[str, Any]]  # tensors, and notes on how they were chosen
Inference = State | Action | None


@dataclass(frozen=True)
class Setting:
    """What a calibration may use. Each policy holds one calibration person's profile."""

    policies: Sequence[Policy] = ()
    steps: int | None = None
    seed: int = 0
    progress: Progress = silent
    template: Template = OWN_TEMPLATE
    options: Mapping[str, object] = field(default_factory=dict)  # a method's own, as in repair:k=10
    # What one method has read from the model, kept for the next. Copies with other options share it.
    readings: dict[object, Any] = field(default_factory=dict, repr=False, compare=False)


@dataclass(frozen=True)
class Choice:
    """A row's edits, and what the method took the row for, if it had to work that out."""

    edits: tuple[Edit, ...] = ()
    inferred: Inference = None


class Method:
    """Direct prompting. A method that steers overrides `fit`, `__init__` and `choose`."""

    calibrated: ClassVar[bool] = False
    for_one_policy: ClassVar[bool] = False  # its calibration is for the one policy of `Setting.policies`
    told: ClassVar[bool] = False  # it is given the policy's decision, and need not infer it
    obedient: ClassVar[bool] = False  # it nearly always writes a turn's likely reply, so guessing that pays
    options: ClassVar[type[BaseModel] | None] = None  # what `fit` may be given in `Setting.options`

    def __init__(self, model: LocalModel, tensors: dict[str, Tensor]) -> None:
        """Raises KeyError or ValueError if the tensors do not fit the model."""

    @classmethod
    def fit(cls, model: LocalModel, setting: Setting) -> Fitted:
        raise InputError("this method needs no calibration: use it as it is")

    def worded(self, turn: Turn) -> Turn:
        return turn

    def choose(self, rows: Sequence[Row], turns: Sequence[Turn]) -> list[Choice]:
        return [Choice() for _ in rows]

    def conclusion(self, reply: str) -> str:
        return reply
