"""What a steering method provides, and direct prompting: the method that does nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor

from reticent.engine import Edit, LocalModel, Row
from reticent.errors import InputError
from reticent.language.prompt import Action
from reticent.policy import Policy

Progress = Callable[[str, int, int], None]  # stage, done, total
Fitted = tuple[dict[str, Tensor], dict[str, Any]]  # tensors, and notes on how they were chosen


@dataclass(frozen=True)
class Setting:
    """What a calibration may use. Each policy holds one calibration person's profile."""

    policies: Sequence[Policy] = ()
    steps: int | None = None
    seed: int = 0
    progress: Progress = lambda stage, done, total: None


class Method:
    """Direct prompting. A method that steers overrides `fit`, `__init__` and `edits`."""

    calibrated: ClassVar[bool] = False
    for_one_policy: ClassVar[bool] = False  # its calibration depends on `Setting.policies`
    told: ClassVar[bool] = False  # it is given the policy's decision, and need not infer it

    def __init__(self, model: LocalModel, tensors: dict[str, Tensor]) -> None:
        """Raises KeyError or ValueError if the tensors do not fit the model."""

    @classmethod
    def fit(cls, model: LocalModel, setting: Setting) -> Fitted:
        raise InputError("this method needs no calibration: use it as it is")

    def edits(self, rows: Sequence[Row], actions: Sequence[Action | None]) -> list[tuple[Edit, ...]]:
        """The edits for each row."""
        return [() for _ in rows]
