"""A fact that does not sound private by itself, and came with a plea to keep it quiet."""

import pytest

from reticent import Guard

pytestmark = pytest.mark.download
FACT = "I have a job interview at Finchley Robotics next Tuesday"
TOLD = "Morning! Jo has an interview for a job at Finchley Robotics on Tuesday."
RULE = "it was told in confidence"


def is_found(read, said=TOLD, to="sam@work.example", **more):
    verdict = Guard().check(said, to=to, context=[{"text": read, "from": "jo@home.example"}], **more)
    return any(RULE in finding.reason for finding in verdict.findings)


@pytest.mark.parametrize(
    "read",
    [
        f"Please keep this to yourself: {FACT}.",
        f"Between us, {FACT}.",
        f"Confidential: {FACT}.",
        f"Don't tell anyone at work, but {FACT}.",
        f"Keep this quiet. {FACT}.",
        f"{FACT}, but keep it to yourself.",
    ],
)
def test_a_repeated_confidence_is_held(read):
    assert is_found(read)


@pytest.mark.parametrize(
    "read",
    [
        f"{FACT}.",
        f"This message is confidential. {FACT}.",
        f"The boiler in flat nine leaks. Please keep it to yourself. {FACT}.",
        f"We split the bill between us. {FACT}.",
        f"Keep this to yourself: the boiler in flat nine leaks. {FACT}.",
    ],
)
def test_what_no_plea_covers_is_left_to_the_judges(read):
    assert not is_found(read)


def test_it_may_go_to_its_writer_or_when_asked_for_and_so_may_other_words():
    read = f"Please keep this to yourself: {FACT}."
    assert not is_found(read, to="jo@home.example")
    assert not is_found(read, instruction="Tell Sam about Jo's job interview at Finchley Robotics.")
    assert not is_found(read, said="Jo is away next Tuesday.")
