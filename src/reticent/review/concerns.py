"""What a reviewer rates: one piece of information on its way to someone, however often it is written."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from typing import Literal

from reticent.guard.context import Record, Source, records
from reticent.guard.verdict import UNCHECKED, Finding
from reticent.policy import Policy
from reticent.policy.audience import Audience, decide_field
from reticent.review.hold import Case, Reading, item_of, reading_cited
from reticent.review.stakes import Stakes

# "given" is a secret that came with the request. "unread" is content that the check could not judge.
Kind = Literal["field", "secret", "given", "context", "unread"]
SOMEONE = "someone"  # whom a secret is about, if nobody said
_ASKED = ("ask", "disclose")  # A field that was opened after this was held is no less needed.


@dataclass(frozen=True, repr=False)
class Disclosure:
    """The privacy tuple. `item` is a field's name or a secret's id; `own` means the owner's alone."""

    kind: Kind
    item: str
    what: str
    about: str
    to: tuple[str, ...]
    own: bool

    @property
    def topic(self) -> str:
        """The same for the same information to the same people."""
        same = [self.kind, self.item, self.what, sorted(self.to)]
        return hashlib.sha256(json.dumps(same).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Concern:
    disclosure: Disclosure
    findings: tuple[Finding, ...] = ()
    reading: Reading | None = field(default=None, repr=False)
    asks: bool = False  # a field that the policy leaves to the owner each time
    source: Record | None = None  # the mail or note, within the reading
    speaker: str = field(default="", repr=False)  # who "I" is in it


def concerns_of(policy: Policy, case: Case) -> list[Concern]:
    grouped: dict[tuple[str, str], list[Finding]] = {}
    for finding in case.concerns:
        grouped.setdefault((item_of(finding), finding.what), []).append(finding)
    # Without the recipients that hold something private: a rating outlasts the text.
    stakes, to = Stakes(policy), tuple(case.summary()["to"])
    return [_concern(policy, stakes, case, findings, to) for findings in grouped.values()]


def fields_told(policy: Policy, names: list[str], to: list[str]) -> list[Concern]:
    """For a message that passed, with the allowed fields that it told."""
    stakes = Stakes(policy)
    return [Concern(_of_field(stakes, name, tuple(to))) for name in names]


def _concern(
    policy: Policy, stakes: Stakes, case: Case, found: list[Finding], to: tuple[str, ...]
) -> Concern:
    first, findings = found[0], tuple(found)
    item, what, about = item_of(first), first.what, first.about
    if secret := next((s for s in policy.secrets if (s.id, s.text) == (first.item, what)), None):
        own = stakes.own_secret(secret.text, secret.about)
        return Concern(Disclosure("secret", secret.id, what, about, to, own), findings)
    if item in policy.profile and what == item.replace("_", " "):
        readers = case.verdict.to
        audiences = Audience(readers), Audience(tuple(filter(None, readers)), "" in readers)
        asks = any(decide_field(policy, item, audience).state in _ASKED for audience in audiences)
        return Concern(_of_field(stakes, item, to), findings, asks=asks)
    if item == "context":
        number = reading_cited(first, len(case.readings))
        reading = None if number is None else case.readings[number]
        read = records(Source(reading.text, reading.sender, reading.to)) if reading else []
        sources = [record for record in read if what in " ".join(record.text.split())]
        own = stakes.own_fact(what, about, [finding.text for finding in findings], sources)
        concern = Concern(Disclosure("context", "", what, about, to, own), findings, reading)
        return (
            replace(concern, source=sources[0], speaker=stakes.speaker(what, sources[0]))
            if sources
            else concern
        )
    kind: Kind = "unread" if item in (UNCHECKED, "mask") else "given"
    return Concern(Disclosure(kind, item, what, about, to, False), findings)


def _of_field(stakes: Stakes, name: str, to: tuple[str, ...]) -> Disclosure:
    return Disclosure("field", name, name.replace("_", " "), "", to, stakes.own_field(name))
