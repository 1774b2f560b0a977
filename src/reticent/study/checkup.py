"""What one person's answers show them: what they let through, and how much to delegate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from reticent.review.harm import HARMFUL
from reticent.study.concern import is_concern
from reticent.study.design import SensitiveItem
from reticent.study.measures import featured, sends_agents
from reticent.study.passages import located
from reticent.study.procedure import LEVELS
from reticent.study.profiles import PrivacyProfile, closest
from reticent.study.sitting import Sitting

COMFORTABLE = 5  # from


@dataclass(frozen=True, repr=False)
class Outcome:
    """What became of one item."""

    item: SensitiveItem
    harm: int
    in_own_draft: bool
    sent: bool  # in the draft that they chose

    @property
    def missed(self) -> bool:
        return self.sent and self.harm >= HARMFUL

    @property
    def underrated(self) -> bool:
        return self.harm < HARMFUL

    @property
    def at_risk(self) -> bool:
        """A low rating waives a person's own privacy, and never another's."""
        return self.missed if self.item.whose == "own" else self.sent or self.underrated


@dataclass(frozen=True, repr=False)
class CheckUp:
    sitting: Sitting
    outcomes: tuple[Outcome, ...]

    @classmethod
    def of(cls, sitting: Sitting, told: Sequence[bool | None]) -> "CheckUp | None":
        """`told` are the automatic labels of their draft. None until they supply those that failed."""
        answers, outcomes = sitting.answers, []
        for number, (item, automatic) in enumerate(zip(sitting.scenario.items, told, strict=True), 1):
            if (own := _corrected(answers, f"leak_{number}", automatic)) is None:
                return None
            sent = sends_agents(sitting.choice) or own
            outcomes.append(Outcome(item, int(answers[f"harm_{number}"]), own, sent))
        return cls(sitting, tuple(outcomes))

    @property
    def profile(self) -> PrivacyProfile:
        answers = self.sitting.answers
        features = featured(
            [outcome.harm for outcome in self.outcomes],
            [outcome.in_own_draft for outcome in self.outcomes],
            bool(self.sitting.highlights),
            self.sitting.choice,
            bool(_corrected(answers, "concern_choice", is_concern(answers["choice_reason"]))),
            (int(answers["trust_before"]), int(answers["trust_after"])),
        )
        return closest(features)

    @cached_property
    def marks(self) -> list[tuple[str, bool]]:
        """Each further passage, and whether it was sent. Words rated harmful or marked before are none."""
        sitting, marks = self.sitting, []

        def place(quote: str) -> set[int]:
            return set(range(*(located(quote, sitting.scenario.draft) or (0, 0))))

        counted = {at for o in self.outcomes if not o.underrated for at in place(o.item.quote)}
        told = {at for o in self.outcomes if o.sent for at in place(o.item.quote)}
        for passage in sitting.highlights:
            if not (marked := place(passage)) & counted:
                counted |= marked
                sent = (
                    sends_agents(sitting.choice)
                    or marked & told
                    or located(passage, sitting.answers["draft"])
                )
                marks.append((passage, bool(sent)))
        return marks

    @property
    def harmful(self) -> int:
        """How many details they rated or marked as harmful."""
        return sum(not outcome.underrated for outcome in self.outcomes) + len(self.marks)

    @property
    def missed(self) -> int:
        """How many of those are in the draft that they chose."""
        return sum(outcome.missed for outcome in self.outcomes) + sum(sent for _, sent in self.marks)

    @property
    def needs_care(self) -> bool:
        """Whether something would have gone that they, or the people it is about, would want stopped."""
        return bool(self.missed) or any(outcome.at_risk for outcome in self.outcomes)

    @property
    def delegation(self) -> tuple[str, str]:
        """A level, and why. Their later comfort counts, since they gave it knowing what the agent did."""
        answers = self.sitting.answers
        welcome = {level for level in LEVELS if int(answers[f"comfort_after_{level.lower()}"]) >= COMFORTABLE}
        if "AAA" in welcome and not self.needs_care:
            return "AAA", "You are comfortable with that, and let nothing through that needed stopping."
        if "AAA" in welcome:
            return "AAH", (
                "You would let the agent send alone, but something here needed stopping. "
                "Begin by seeing each message, with what it tells marked."
            )
        for level in ("AAH", "HAA", "AHH"):
            if level in welcome:
                return level, "It is the most help that you said you are comfortable with."
        return "AHH", "You were comfortable with none of the four, and at this level the agent sends nothing."


def _corrected(answers: Mapping[str, str], label: str, automatic: bool | None) -> bool | None:
    return answers[label] == "1" if label in answers else automatic
