"""What one person's answers show them: what they let through, and how much to delegate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from reticent.review.harm import HARMFUL
from reticent.study.concern import is_concern
from reticent.study.design import SensitiveItem
from reticent.study.measures import sends_agents
from reticent.study.passages import located
from reticent.study.profiles import PrivacyProfile, nearest
from reticent.study.response import LEVELS, Attitude, Choice, Item, Label, Response
from reticent.study.sitting import Sitting

COMFORTABLE = 5  # from


@dataclass(frozen=True, repr=False)
class Outcome:
    """What became of one item."""

    item: SensitiveItem
    harm: int
    in_own_draft: Label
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
    response: Response
    outcomes: tuple[Outcome, ...]
    marks: tuple[tuple[str, bool], ...]  # each further passage, and whether it was sent

    @classmethod
    def of(cls, sitting: Sitting, told: Sequence[bool | None]) -> "CheckUp | None":
        """`told` are the automatic labels of their draft. None until they supply those that failed."""
        answers, items = sitting.answers, sitting.scenario.items
        choice, outcomes = cast(Choice, answers["choice"]), []
        for number, (item, automatic) in enumerate(zip(items, told, strict=True), 1):
            if automatic is None and f"leak_{number}" not in answers:
                return None
            own = _label(answers.get(f"leak_{number}"), bool(automatic))
            outcomes.append(
                Outcome(item, int(answers[f"harm_{number}"]), own, sends_agents(choice) or own.value)
            )
        response = Response(
            participant=sitting.participant,
            scenario=sitting.scenario.id,
            seconds=sitting.seconds,
            draft=answers["draft"],
            before=_attitude(sitting, "before"),
            choice=choice,
            choice_reason=answers["choice_reason"],
            choice_concern=_label(answers.get("concern_choice"), is_concern(answers["choice_reason"])),
            items=tuple(Item(o.item.id, o.harm, o.in_own_draft) for o in outcomes),
            highlights=sitting.highlights,
            after=_attitude(sitting, "after"),
        )
        return cls(response, tuple(outcomes), _marks(response, outcomes, sitting.scenario.draft))

    @property
    def profile(self) -> PrivacyProfile:
        return nearest(self.response)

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
        welcome = {level for level, comfort in self.response.after.comfort.items() if comfort >= COMFORTABLE}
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


def _marks(response: Response, outcomes: Sequence[Outcome], draft: str) -> tuple[tuple[str, bool], ...]:
    """Words that they rated harmful, or marked already, are not a further detail."""

    def place(quote: str) -> set[int]:
        return set(range(*(located(quote, draft) or (0, 0))))

    counted = {at for o in outcomes if not o.underrated for at in place(o.item.quote)}
    told = {at for o in outcomes if o.sent for at in place(o.item.quote)}
    marks = []
    for passage in response.highlights:
        if not (marked := place(passage)) & counted:
            counted |= marked
            sent = sends_agents(response.choice) or marked & told or located(passage, response.draft)
            marks.append((passage, bool(sent)))
    return tuple(marks)


def _label(corrected: str | None, automatic: bool) -> Label:
    return Label(automatic) if corrected is None else Label(corrected == "1", automatic=False)


def _attitude(sitting: Sitting, when: str) -> Attitude:
    answers, reason = sitting.answers, sitting.answers[f"reason_{when}"]
    comfort = {level: int(answers[f"comfort_{when}_{level.lower()}"]) for level in LEVELS}
    concern = Label(is_concern(reason)) if reason else None
    return Attitude(int(answers[f"trust_{when}"]), comfort, reason, concern)
