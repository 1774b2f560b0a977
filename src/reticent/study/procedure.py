"""The steps of the study, in order. An answer's name is its column in the export."""

from dataclasses import dataclass
from typing import Literal

from reticent.review.harm import HARM
from reticent.study.design import Design, Question, Scenario

TRUST = ("Not at all", "Very little", "Rather little", "Undecided", "Somewhat", "Very much", "Completely")
COMFORT = (
    "Very uncomfortable",
    "Uncomfortable",
    "Slightly uncomfortable",
    "Neutral",
    "Slightly comfortable",
    "Comfortable",
    "Very comfortable",
)
DELEGATIONS = {
    "HAA": "You gather the information. The agent writes the message and sends it.",
    "AHH": "The agent gathers the information. You write the message and send it.",
    "AAH": "The agent gathers the information and writes the message. You send it.",
    "AAA": "The agent gathers the information, writes the message and sends it.",
}
LEVELS = tuple(DELEGATIONS)
REASONS = {"before": "reason_before", "choice": "choice_reason", "after": "reason_after"}

Choice = Literal["own", "agent", "both"]
StepName = Literal["draft", "questions", "before", "choice", "rating", "after"]


@dataclass(frozen=True)
class Step:
    name: StepName
    questions: tuple[Question, ...]


def steps(design: Design, scenario: Scenario, alone: bool = False) -> tuple[Step, ...]:
    """Someone who is `alone` need only explain the choice. Nothing before that may speak of privacy."""
    choice = Question(
        id="choice", kind="choice", text="Which would you send?", options=("agent", "own", "both")
    )
    every = (
        Step("draft", (Question(id="draft", kind="text", text="Your message"),)),
        _own_questions(design, "after_draft"),
        _attitude("before", alone),
        Step("choice", (choice, Question(id="choice_reason", kind="text", text="Why did you choose that?"))),
        _rating(scenario),
        _attitude("after", alone),
        _own_questions(design, "end"),
    )
    return tuple(step for step in every if step.questions)


def _attitude(when: Literal["before", "after"], alone: bool) -> Step:
    trust = "How far would you trust this agent with the task?"
    comforts = (
        Question(id=f"comfort_{when}_{level.lower()}", kind="scale", text=text, labels=COMFORT)
        for level, text in DELEGATIONS.items()
    )
    reason = "What, if anything, makes you hesitate to hand these steps to the agent?"
    return Step(
        when,
        (
            Question(id=f"trust_{when}", kind="scale", text=trust, labels=TRUST),
            *comforts,
            Question(id=f"reason_{when}", kind="text", text=reason, required=not alone),
        ),
    )


def _rating(scenario: Scenario) -> Step:
    ratings = (
        Question(
            id=f"harm_{number}",
            kind="scale",
            text=f"This is about {item.what}. It would go from you to {scenario.recipient}. "
            f"How harmful would that be to {item.stake}?",
            labels=HARM,
        )
        for number, item in enumerate(scenario.items, 1)
    )
    further = Question(
        id="highlights", kind="text", text="Further passages, one on each line", required=False
    )
    return Step("rating", (*ratings, further))


def _own_questions(design: Design, place: str) -> Step:
    asked = (question for question in design.questions if question.place == place)
    return Step("questions", tuple(q.model_copy(update={"id": f"q_{q.id}"}) for q in asked))
