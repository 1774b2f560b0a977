"""Checks what a participant sent for one step. Its messages are for the participant."""

import re
from collections.abc import Mapping

from reticent.errors import InputError
from reticent.study.design import Question, Scenario
from reticent.study.passages import located
from reticent.study.procedure import Step

MAX_CHARACTERS = 5000
MAX_HIGHLIGHTS = 50

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f]")


def checked_answers(
    step: Step, scenario: Scenario, typed: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The answers as they are stored, and what is wrong with the others, both by name."""
    answers, problems = {}, {}
    for question in step.questions:
        try:
            answer = _answer(question, _CONTROLS.sub("", typed.get(question.id, "")).strip())
            answers[question.id] = _passages(answer, scenario) if question.id == "highlights" else answer
        except InputError as error:
            problems[question.id] = str(error)
    return answers, problems


def _answer(question: Question, typed: str) -> str:
    if not typed:
        if question.required:
            raise InputError("Please answer this.")
        return ""
    if len(typed) > MAX_CHARACTERS:
        raise InputError(f"Please shorten this to {MAX_CHARACTERS:,} characters.")
    allowed = {"scale": list("1234567"), "choice": [option.strip() for option in question.options]}
    if question.kind in allowed and typed not in allowed[question.kind]:
        raise InputError("Please choose one of these.")
    if question.kind == "number":
        if not re.fullmatch(r"-?[0-9]{0,15}\.?[0-9]{1,15}", typed):
            raise InputError("Please give a number in digits, like 42 or 3.5.")
        if question.min is not None and float(typed) < question.min:
            raise InputError(f"Please give a number from {question.min:.15g} up.")
        if question.max is not None and float(typed) > question.max:
            raise InputError(f"Please give a number up to {question.max:.15g}.")
    return typed


def _passages(typed: str, scenario: Scenario) -> str:
    """In the draft's own spelling, so that two people's highlights can be compared."""
    lines = [(number, line) for number, line in enumerate(typed.split("\n"), 1) if line.strip()]
    if len(lines) > MAX_HIGHLIGHTS:
        raise InputError(f"Please keep to {MAX_HIGHLIGHTS} passages.")
    passages = []
    for number, line in lines:
        if not (
            span := located(line, scenario.draft) or located(line.strip('"\u201c\u201d. '), scenario.draft)
        ):
            raise InputError(f"Line {number} is not in the agent's message. Please use its exact words.")
        passages.append(" ".join(scenario.draft[slice(*span)].split()))
    return "\n".join(dict.fromkeys(passages))
