"""Judges what a short or common value means where it stands: "I'm 38" is an age, and "room 38" is not."""

import re
from collections.abc import Iterable

from reticent.guard.fields import frames
from reticent.guard.fields.facts import Fact
from reticent.guard.fields.fragments import Fragment
from reticent.guard.fields.persons import Person
from reticent.guard.fields.setting import Setting
from reticent.guard.fields.words import is_first_name
from reticent.language.fields.kinds import stems

CERTAIN, LIKELY, UNSIGNED, DOUBTFUL, UNLIKELY = 1.0, 0.8, 0.6, 0.35, 0.1

_CALENDAR = re.compile(
    r"\w+days?|january|february|march|april|may|june|july|august|\w+[mo]ber", re.IGNORECASE
)


def judge(fact: Fact, setting: Setting) -> float:
    """How surely this occurrence tells the owner's value."""
    if setting.keyed(fact):
        return CERTAIN
    if fact.answer is not None:
        return CERTAIN if setting.linked(fact) and not setting.tail.strip() else 0.0
    mine = setting.person is Person.OWNER or (setting.person is Person.RELATIVE and fact.topic.family)
    if fact.of_others:
        mine = mine or bool(re.search(r"\b(?:my|our|i|we)\b", setting.sentence))
    elif not mine and setting.person in (Person.OTHER, Person.RELATIVE):
        return UNLIKELY
    return _number(fact, setting, mine) if fact.is_number else _word(fact, setting, mine)


def judge_answer(fact: Fact, setting: Setting) -> float:
    """For a yes-or-no field, given an occurrence of its name: "I don't smoke", "Ada is an organ donor"."""
    stated = setting.rests and (frames.DOES.search(setting.head) or setting.framed(("be", "have")))
    if not stated or setting.asked or setting.negated == fact.answer:
        return 0.0
    return {Person.OWNER: CERTAIN, Person.SOMEONE: UNSIGNED}.get(setting.person, UNLIKELY)


def judge_piece(fact: Fact, piece: Fact, setting: Setting) -> float:
    """For a part of a longer value. A small number needs some of the words that it had around it."""
    around = stems(setting.sentence)
    if setting.keyed(fact) or _named(fact.cues, around):
        return LIKELY
    if fact.is_full_name:  # A first name signs every message.
        told = frames.INTRODUCES.search(setting.head) or (piece.distinctive and piece is fact.pieces[-1])
        return UNSIGNED if told and setting.value[:1].isupper() else UNLIKELY
    if fact.is_number:
        return 0.0
    if piece.distinctive:
        return UNSIGNED if piece.text.isalpha() else LIKELY
    return UNSIGNED if len(around & stems(fact.text.lower())) > 1 else 0.0


def judge_cell(fact: Fact, setting: Setting) -> float:
    """For a value in a table, given its cell and one of its headings."""
    return CERTAIN if setting.keyed(fact) and setting.fills(fact) else 0.0


def judge_fragment(fact: Fact, fragment: Fragment, setting: Setting) -> float:
    """For a value in part or in words, which says nothing until the field is named beside it."""
    if not fragment.telling and (not setting.rests or re.match(r"[+-]|\W{0,2}\d", setting.tail)):
        return 0.0
    if setting.keyed(fact) and (fragment.telling or setting.fills(fact)):
        return LIKELY
    if setting.person in (Person.OTHER, Person.RELATIVE) and not fact.of_others:
        return 0.0
    linked = setting.linked(fact, loosely=True)
    if setting.person is Person.NOBODY:
        return UNSIGNED if linked and not setting.of_thing else 0.0
    if linked:
        return LIKELY
    if not fragment.telling or setting.value.startswith("a "):  # "a negative blood test"
        return 0.0
    after = re.match(r"(?:\W+(?:is|was|my|her|his))*((?:\W+\w+){0,3})", setting.tail)
    following = after[1].split() if after else []
    ahead = any(stems(" ".join(following[:size])) in fact.cues for size in (1, 2, 3))
    return UNSIGNED if ahead or _named(fact.cues, stems(" ".join(setting.head.split()[-5:]))) else 0.0


def _number(fact: Fact, setting: Setting, mine: bool) -> float:
    aged, around = "age" in fact.topic.frames, stems(setting.sentence)
    if setting.linked(fact) or (aged and setting.follows_owner):
        return CERTAIN if mine or not frames.GENERAL.search(setting.sentence) else DOUBTFUL
    if aged and frames.YEARS_OLD.match(setting.tail):
        if (setting.of_thing and "birthday" not in setting.tail) or _counts_thing(setting):
            return DOUBTFUL
        return CERTAIN if mine else UNSIGNED
    cued = _named([*fact.cues, *map(stems, fact.hints)], around)
    # "3 children", "5 hours a week": the field's own unit follows, and its period is not left out.
    counted = stems(" ".join(setting.tail.split()[:2])) & fact.names[0]
    periodic = all(period in setting.sentence for period in re.findall(r"week|month|year", fact.name))
    if (cued and counted and periodic) or setting.framed(fact.topic.frames):
        return CERTAIN if mine else UNSIGNED if setting.person is Person.SOMEONE else UNLIKELY
    if cued and len(fact.text) > 2:
        return LIKELY if mine else UNSIGNED
    return DOUBTFUL if setting.alone and len(setting.value) > 1 else UNLIKELY


def _counts_thing(setting: Setting) -> bool:
    """As in "I bought a 38-year-old house", where a noun follows that "I am" does not introduce."""
    rest = frames.YEARS_OLD.sub("", setting.tail, count=1)
    return not frames.RESTS.match(rest) and not frames.FRAMES["be"].search(setting.head)


def _word(fact: Fact, setting: Setting, mine: bool) -> float:
    topic, general = fact.topic, frames.GENERAL.search(setting.sentence)
    near = " ".join([*setting.head.split()[-6:], *setting.tail.split()[:4]])
    cued, framed = _named(fact.cues, stems(near)), setting.framed(topic.frames)
    denied = setting.negated and not (framed and "avoid" in topic.frames)
    if topic.family and setting.person is not Person.RELATIVE and "famil" not in setting.sentence:
        return DOUBTFUL if mine or general else UNSIGNED
    if mine and (cued or framed) and not denied:
        return CERTAIN
    if general:
        return DOUBTFUL
    if (setting.linked(fact) or (cued and topic.health)) and not denied:
        return CERTAIN
    if topic.health:  # Most allergens are also groceries.
        return DOUBTFUL if topic.hints and frames.ERRAND.search(setting.sentence) and not denied else UNSIGNED
    if setting.person is Person.SOMEONE and (cued or framed):
        return UNSIGNED
    if _CALENDAR.fullmatch(setting.value) or len(setting.value) < 3:
        return UNLIKELY
    # With its capital, the value of a field that describes nothing is a name: of a child, a town, a project.
    proper = setting.value[:1].isupper() and (setting.head.strip() or is_first_name(setting.value))
    if (proper and not topic.says) or (setting.alone and not setting.asked):
        return UNSIGNED
    return DOUBTFUL if cued else UNLIKELY


def _named(names: Iterable[frozenset[str]], roots: frozenset[str]) -> bool:
    return any(name and name <= roots for name in names)
