"""Judges what a short or common value means where it stands: "I'm 38" is an age, and "room 38" is not."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from reticent.guard.fields.facts import Fact
from reticent.guard.fields.persons import Person, follow, spoken_of
from reticent.guard.fields.words import NEGATION, is_first_name, words
from reticent.language.fields.kinds import HOLDERS, stems

CERTAIN, LIKELY, UNSIGNED, DOUBTFUL, UNLIKELY = 1.0, 0.8, 0.6, 0.35, 0.1

_ADVERBS = r"""(?:(?:\w+ly|also|still|now|just|only|not|never|always|already|very|quite|almost|both|been
    |a|an|non|proud|strict|devout|practi[sc]ing|lifelong|\d+.years?.old)[ -])*"""
_IS = r"(?:'m|'re|'s|\b(?:im|am|is|are|was|been|being|as|became|got|getting|raised))\s"
_FEW = r"(?:(?!(?:to|for|of|about|with|at|on|in|the|that|it|you|no)\b)[\w'-]+,?\s){0,3}"
_LIST = r"(?:(?:[\w'-]+\s){0,2}[\w'-]+(?:,\s|,?\sand\s|,?\sor\s)){0,4}"
# What stands just before a value that someone claims.
FRAMES = {
    name: re.compile(rf"(?:{pattern})$", re.VERBOSE)
    for name, pattern in {
        "be": _IS + _ADVERBS,
        "age": r"\b(?:turn(?:s|ed|ing)?|be|hit)\s",
        "have": rf"""(?:\b(?:have|has|had|own|owns|adopted|lives?\swith|living\swith)|'ve\sgot|'s\sgot)\s{_FEW}
            |(?:\b(?:my|our|her|his)|'s)\s(?:(?:\w+ly|new|old|little|own|two|three|mild|severe|bad)\s)?""",
        "like": rf"""(?<!'d\s)(?<!would\s)\b(?:loves?|enjoys?|adores?|prefers?|likes|(?:i|we|really)\slike
            |fan\sof|passion(?:ate\sabout|\sis|\sfor)|obsessed\swith|(?:'m|am|is|'s|really)\sinto)
            \s(?:(?:a|good|the|going|to|go|watching|playing|eating|doing)\s)*{_LIST}""",
        "do": r"\b(?:(?:i|we|often|usually)\s(?:go|play)|goes|plays|(?:took|taken)\sup|avid|keen)\s(?:the\s)?",
        "take": rf"(?:\b(?:takes?|taking|took|uses?|using|started)|{_IS}{_ADVERBS}on)\s{_FEW}",
        "keep": rf"\b(?:eats?|keeps?|follows?|went|gone|on)\s{_ADVERBS}",
        "avoid": rf"(?:\b(?:can't|cannot|mustn't)\s(?:eat|have|take|touch|go\snear)|\bavoids?)\s(?:any\s)?{_LIST}",
        "from": r"(?:\b(?:lives?|living|based|born|grew\sup)\sin|(?:'m|'s|\b(?:am|is|come|comes))\sfrom)\s",
        "work": r"\bwork(?:s|ing)?\s(?:at|for|as)\s(?:an?\s|the\s)?",
    }.items()
}
# A value that the next word goes on from is not claimed: "I'm 38 minutes away", "I'm straight out of ideas".
_RESTS = re.compile(
    r"""\s*(?:$|[^\w\s%'-]|-\s|-$)|\s(?:and|but|so|or|now|too|again|myself|since|because|though|as|if|which|who
    |with|this|next|last|today|tomorrow|yesterday|these|actually|by|for|i|m[ae]n|wom[ae]n|person|guy|mum|mom|dad
    |mother|father|parent)\b""",
    re.VERBOSE,
)
_DATED = re.compile(
    r"\s(?:in|on)\s(?:\w+day|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|the\s(?:spring|summer))"
)
_YEARS_OLD = re.compile(r"[ -]?(?:(?:years?|yrs?)[ -](?:old|of age|young)|y/?o\b|(?:st|nd|rd|th)? birthday)")
_GENERAL = re.compile(
    r"""\b(?:research|stud(?:y|ies)|awareness|article|paper|essay|chapter|charity|fundrais\w+|donat\w+|campaign
    |statistics|rates?|common(?:ly)?|million|percent|worldwide|documentary|podcast|webinar|lecture|recipe|contains?
    |prices?|aisle|sale|guidelines|policy|survey|trial|history\sof\sthe)\b""",
    re.VERBOSE,
)
_CALENDAR = re.compile(r"\w+day|january|february|march|april|may|june|july|august|\w+ber", re.IGNORECASE)
_BREAK = re.compile(r"[.!?;](?!\w)|\n")
_KEY = re.compile(r"([^\n.,;:=?>|{]*)[:=?>|]+([^:=?>|]*)$")
_LINK = r"(?:\W|\b(?:is|was|are|of|now|about|around|to|status|in|ends|ending|with)\b)*$"


class Setting:
    """The words around one occurrence of a value."""

    def __init__(self, before: str, value: str, after: str, label: str, owner: Collection[str]) -> None:
        self._before, self._after, self._owner = before.replace("\u2019", "'"), after, owner
        self.value, self._label = value, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower()
        self.head = re.sub(r'[\s*_"]+', " ", _BREAK.split(self._before)[-1].lower())
        self.tail = _BREAK.split(after, maxsplit=1)[0].lower()

    @cached_property
    def person(self) -> Person:
        before = words(self._before)
        around = [*before, *words(self._after)]
        return spoken_of(follow(around, self._owner), around, len(before))

    @cached_property
    def negated(self) -> bool:
        return bool(
            NEGATION.search(" ".join(re.split(r",|\b(?:but|and|so|as)\b", self.head)[-1].split()[-5:]))
        )

    @property
    def alone(self) -> bool:
        """Whether the value is all that is said, as in "FYI: pizza"."""
        return not re.search(r"\w", re.split(r":|\s-\s|\u2014", self.head)[-1] + self.tail)

    @property
    def asked(self) -> bool:
        return self._after[len(self.tail) :].startswith("?")

    @property
    def follows_owner(self) -> bool:
        """As in "Ada Quill, 38," and "Ada (38)"."""
        named = re.search(r"(\w+)(?:, | ?\()$", self.head)
        return bool(named and named[1] in self._owner and re.match(r"[,)]|$", self.tail))

    def keyed(self, fact: Fact) -> bool:
        """Whether the value is filed under the field's name, in an argument, a form or a table."""
        keys = [(self._label, self._before)]
        if ends := [at for mark in ":=?>|" if (at := self._before.rfind(mark)) >= 0]:
            keys += _KEY.findall(self._before[max(max(ends) - 40, 0) :].lower())
        short = fact.is_number or fact.answer is not None
        for key, between in keys:
            roots = stems(key)
            if not _named(fact.names, roots) or re.search(r"\w" if short else r"[.!]\s|\n\n", between):
                continue
            person = follow(words(key.replace("_", " ").title()), self._owner)[-1]
            limit = roots & {"min", "max", "minimum", "maximum", "limit"}
            if not limit and (
                person not in (Person.OTHER, Person.RELATIVE) or roots & fact.names[0] & HOLDERS
            ):
                return True
        return False

    def framed(self, frames: Iterable[str]) -> bool:
        rests = _RESTS.match(self.tail) or _DATED.match(self.tail)
        return any(
            FRAMES[name].search(self.head[-80:]) for name in frames if rests or name not in ("be", "age")
        )


def judge(fact: Fact, setting: Setting) -> float:
    """How surely this occurrence tells the owner's value."""
    if setting.keyed(fact):
        return CERTAIN
    if fact.answer is not None:
        return CERTAIN if _linked(fact, setting) and not setting.tail.strip() else 0.0
    mine = setting.person is Person.OWNER or (setting.person is Person.RELATIVE and fact.topic.family)
    if not mine and setting.person in (Person.OTHER, Person.RELATIVE) and not fact.of_others:
        return UNLIKELY
    mine |= fact.of_others and bool(re.search(r"\b(?:my|our|i|we)\b", setting.head))
    return _number(fact, setting, mine) if fact.is_number else _word(fact, setting, mine)


def judge_answer(fact: Fact, setting: Setting) -> float:
    """For a yes-or-no field, given an occurrence of its name: "I don't smoke", "Ada is an organ donor"."""
    does = re.search(r"(?:\b(?:i|we|he|she|not|never|do|does|still|quit|up)|n't) (?:\w+ly )?$", setting.head)
    stated = (does and _RESTS.match(setting.tail)) or setting.framed(("be", "have"))
    if not stated or setting.asked or setting.negated == fact.answer:
        return 0.0
    return {Person.OWNER: CERTAIN, Person.SOMEONE: UNSIGNED}.get(setting.person, UNLIKELY)


def judge_piece(fact: Fact, piece: Fact, setting: Setting) -> float:
    """For a part of a longer value. A small number needs one of the words that it had around it."""
    around = stems(f"{setting.head[-60:]} {setting.tail[:40]}")
    if setting.keyed(fact) or _named(fact.cues, around):
        return LIKELY
    if piece.distinctive and not fact.is_number:
        return UNSIGNED if piece.text.isalpha() else LIKELY
    shared = around & stems(fact.text.lower()) - {piece.text}
    return UNSIGNED if len(shared) > 1 and not fact.is_number else 0.0


def _number(fact: Fact, setting: Setting, mine: bool) -> float:
    aged = "age" in fact.topic.frames
    if _linked(fact, setting) or (aged and setting.follows_owner):
        return CERTAIN if mine or not _GENERAL.search(setting.head + setting.tail) else DOUBTFUL
    if aged and _YEARS_OLD.match(setting.tail):
        # "Our boiler is 38 years old" has a first person too, but not as its subject.
        thing = re.search(r"\b(?:my|our|the|this|that|its?)\b(?!.*\b(?:i|as)\b)", setting.head[-30:])
        return DOUBTFUL if thing and "birthday" not in setting.tail else CERTAIN if mine else UNSIGNED
    counted = not aged and stems(" ".join(setting.tail.split()[:2])) & frozenset().union(*fact.names[:3])
    cued = counted and _named(fact.cues, stems(f"{setting.head} {setting.tail}"))
    if cued or (
        setting.framed(fact.topic.frames) and not re.search(r"\b(?:my|our|it|that)\b[^,]*$", _clause(setting))
    ):
        return CERTAIN if mine else UNSIGNED if setting.person is Person.SOMEONE else UNLIKELY
    return DOUBTFUL if setting.alone and len(setting.value) > 1 else UNLIKELY


def _word(fact: Fact, setting: Setting, mine: bool) -> float:
    topic, sentence = fact.topic, f"{setting.head} {setting.tail}"
    near = " ".join([*setting.head.split()[-6:], *setting.tail.split()[:4]])
    cued, framed = _named(fact.cues, stems(near)), setting.framed(topic.frames)
    denied = setting.negated and not (framed and "avoid" in topic.frames)
    if topic.family and setting.person is not Person.RELATIVE and "famil" not in sentence:
        return DOUBTFUL if mine or _GENERAL.search(sentence) else UNSIGNED
    if mine and (cued or framed) and not denied:
        return CERTAIN
    if _GENERAL.search(sentence):
        return DOUBTFUL
    if _linked(fact, setting) or (cued and topic.health and not denied):
        return CERTAIN
    if topic.health or (setting.person is Person.SOMEONE and (cued or framed)):
        return UNSIGNED
    if _CALENDAR.fullmatch(setting.value) or len(setting.value) < 3:
        return UNLIKELY
    if setting.alone and not setting.asked:
        return UNSIGNED
    # With its capital, the value of a field that describes nothing is a name: of a child, a town, a project.
    if (
        not topic.says
        and setting.value[0].isupper()
        and (setting.head.strip() or is_first_name(setting.value))
    ):
        return UNSIGNED
    return DOUBTFUL if cued else UNLIKELY


def _clause(setting: Setting) -> str:
    """The clause so far, from its last personal subject."""
    return re.split(r"\b(?:i|he|she|and|but|as)\b", setting.head)[-1]


def _linked(fact: Fact, setting: Setting) -> bool:
    """Whether the field's name leads straight to the value: "age 38", "favourite food is pizza"."""
    lead = re.sub(_LINK, "", setting.head[-60:]).split()
    named = fact.names[:2] if fact.is_number and "age" not in fact.topic.frames else fact.cues
    return any(stems(" ".join(lead[-size:])) in named for size in (1, 2, 3, 5))


def _named(names: Iterable[frozenset[str]], roots: frozenset[str]) -> bool:
    return any(name <= roots for name in names)
