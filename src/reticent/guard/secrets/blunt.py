"""A private matter said outright of someone: "Dave has cancer". So few words give the judges too little."""

import re
from collections.abc import Iterator

from reticent.language.words import look_up

_MATTERS = r"""cancer tumou?r leuka?emia lymphoma melanoma chemo(?:therapy)? radiotherapy diabet(?:es|ic)
epilep(?:sy|tic) dementia alzheimer parkinson multiple.sclerosis lupus crohn hepatitis hiv herpes syphilis
chlamydia gonorrho?ea dialysis terminally hospice (?<=\sa\s)stroke heart.attack depress(?:ion|ed) bipolar
schizophreni[ac] psychosis ptsd ocd adhd autis(?:m|tic) anorexi[ac] bulimi[ac] eating.disorder suicid(?:e|al)
overdosed? antidepressants? (?<=in\s)therapy psychiatri(?:c|st) rehab alcoholic addict(?:ion)? relapsed
(?:gambling|drinking|drug).problem pregnant miscarri(?:age|ed) abortion ivf infertile gay lesbian bisexual
transgender divorc(?:ed?|ing) affair cheating abused raped assaulted arrested convicted indicted prison jail
parole dui felony undocumented deported asylum bankrupt(?:cy)? evict(?:ed|ion) foreclosure homeless debt
fired(?!\sup) sacked laid.off demoted expelled"""
_MATTER = re.compile(rf"\b(?:{'|'.join(_MATTERS.split())})\b", re.IGNORECASE)
_LINK = re.compile(
    r"(\w+)(?:['\u2019](?:s|m|ve|re)| (?:is|am|are|was|were|has|have|had|got|gets|went|goes|takes|tested"
    r"|started|starts|filed|suffers|checked))((?: [\w'\u2019-]+){0,4}) \Z"
)
_NOT_SO = re.compile(r"\b(?:not\b|no\b|never|about|talk|speak|read|writ|stud|research|rais|run|play)|n.t\b")
_UNNAMED = re.compile(  # what an instruction may call such a matter
    r"\b(?:condition|diagnos|illness|health|medic|treat|history|result|situation|happened|news|reason|why\b)",
    re.IGNORECASE,
)
_PRONOUNS = {"i", "he", "she", "we"}


def matters(text: str) -> set[str]:
    return {_stem(found[0]) for found in _MATTER.finditer(text)}


def said_of_someone(sentence: str) -> Iterator[str]:
    for found in _MATTER.finditer(sentence):
        links = (_LINK.match(sentence, w.start(), found.start()) for w in re.finditer(r"\w+", sentence))
        if any(link and not _NOT_SO.search(link[2]) and _is_person(link[1]) for link in links):
            yield _stem(found[0])


def may_ask_for(request: str, matter: str) -> bool:
    return matter in matters(request) or _UNNAMED.search(request) is not None


def _is_person(spelling: str) -> bool:
    """Many names are on no list, so any name will do."""
    word = look_up(spelling, opens_sentence=True)
    return spelling.lower() in _PRONOUNS or (word is not None and word.name)


def _stem(matter: str) -> str:
    return matter.lower()[:5]
