"""One person's way through the study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

from reticent.study.design import Design, Scenario
from reticent.study.procedure import Choice


@dataclass(frozen=True, repr=False)
class Sitting:
    participant: str
    design: Design  # as it was when they began, with their scenario alone
    step: int  # how many are done
    answers: Mapping[str, str]
    seconds: float | None  # from the first step to the last; None until then

    @property
    def scenario(self) -> Scenario:
        return self.design.scenarios[0]

    @property
    def finished(self) -> bool:
        return self.seconds is not None

    @property
    def choice(self) -> Choice:
        return cast(Choice, self.answers["choice"])

    @property
    def highlights(self) -> tuple[str, ...]:
        return tuple(self.answers.get("highlights", "").splitlines())
