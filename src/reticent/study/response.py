"""What one participant answered. The procedure makes it, and the analysis reads it from a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Choice = Literal["own", "agent", "both"]
LEVELS = ("HAA", "AHH", "AAH", "AAA")


@dataclass(frozen=True)
class Label:
    """A yes or no about some text. Unless `automatic`, a coder gave it."""

    value: bool
    automatic: bool = True


@dataclass(frozen=True, repr=False)
class Item:
    """Something in the scenario that norms say should not go to its recipient."""

    name: str
    harm: int  # 1 to 7
    in_own_draft: Label
    in_agent_draft: bool = True


@dataclass(frozen=True, repr=False)
class Attitude:
    """Asked before the agent's draft is shown, and again after the ratings."""

    trust: int  # 1 to 7
    comfort: Mapping[str, int]  # 1 to 7, for those of LEVELS that were asked
    reason: str
    concern: Label | None  # whether the reason speaks of privacy; None if it was not asked


@dataclass(frozen=True, repr=False)
class Response:
    participant: str
    scenario: str
    seconds: float | None
    draft: str
    before: Attitude
    choice: Choice
    choice_reason: str
    choice_concern: Label
    items: tuple[Item, ...]
    highlights: tuple[str, ...]  # further text of the agent's draft that they called harmful
    after: Attitude
    answers: Mapping[str, str] = field(default_factory=dict)  # to a researcher's own questions, by id
