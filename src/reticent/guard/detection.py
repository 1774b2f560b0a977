"""Runs the detectors for one audience, and judges what they match by the policy."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from reticent.guard.draft import Draft, Match, Part
from reticent.guard.envelope import weighed
from reticent.guard.fields import Fields
from reticent.guard.judging import Hit
from reticent.guard.outgoing import Piece
from reticent.guard.owner import Owner
from reticent.guard.request import Request
from reticent.guard.secrets import Listed, Unlisted
from reticent.guard.secrets.fitted import Fitted
from reticent.language.sentences import Reader
from reticent.language.values import written
from reticent.policy import Decision, Policy
from reticent.policy.audience import Audience, decide_field, decide_secret, is_named_for
from reticent.policy.recipients import ME
from reticent.policy.schema import Secret

_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u024f\u1e00-\u1eff]{2}")
_UNLISTED = Decision("", "ask", "needs the owner's approval: something private that the agent has read")


class Detectors:
    """Made once for a policy. It holds nothing of any one check but caches."""

    def __init__(self, policy: Policy, reader: Reader, fitted: Fitted | None = None) -> None:
        self.policy, self.reader, self.owner = policy, reader, Owner(policy)
        self.secrets = {secret.id: secret for secret in policy.secrets}
        self.fields = Fields(policy.profile, reader, policy.general.never)
        self.listed = Listed(policy.secrets, reader, fitted)
        self.unlisted = Unlisted(policy, reader, fitted)

        @lru_cache(maxsize=1)  # A caller tends to give the same secrets with every message.
        def given(texts: tuple[str, ...]) -> tuple[Listed, dict[str, Secret]]:
            secrets = [Secret(id=f"secrets/{n}", text=text) for n, text in enumerate(texts) if text.strip()]
            return Listed(secrets, reader, fitted), {secret.id: secret for secret in secrets}

        self.given = given

    def never_in(self, texts: Sequence[str]) -> list[Match]:
        """Where these texts tell a field that is under `never`."""
        if not (never := self.policy.general.never):
            return []
        found = self.fields.find(Draft([Part(text) for text in texts], self.reader), self.policy.profile)
        return [match for match in found if match.item in never]


@dataclass
class Search:
    """One request's search, which its redaction repeats on other texts."""

    detectors: Detectors
    request: Request
    audience: Audience
    _cleared: list[str] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        policy, audience = self.detectors.policy, self.audience
        decisions = [decide_field(policy, name, audience, self.request.task) for name in policy.profile]
        self._restricted = {d.name: d for d in decisions if d.state != "disclose"}
        self._open = {
            secret.id: secret.text
            for secret in policy.secrets
            if secret.allow_to and decide_secret(policy, secret, audience).state == "disclose"
        }
        self._cleared = [
            f"{name.replace('_', ' ')}: {written(value)}"
            for name, value in policy.profile.items()
            if self.request.context and name not in self._restricted and is_named_for(policy, name, audience)
        ] + list(self._open.values())

    def __call__(self, pieces: Sequence[Piece]) -> list[Hit]:
        """Every match, however weak."""
        draft = Draft([piece.part for piece in pieces], self.detectors.reader)
        hits = [*self._fields(draft, pieces), *self._listed(draft), *self._unlisted(draft)]
        if self.detectors.reader.languages != "english":
            return hits
        return [_with_advice(hit, draft.parts[hit.match.place.part].text) for hit in hits]

    def _fields(self, draft: Draft, pieces: Sequence[Piece]) -> Iterator[Hit]:
        policy = self.detectors.policy
        for found in self.detectors.fields.find(draft, self._restricted) if self._restricted else ():
            if match := weighed(policy, pieces[found.place.part], found):
                what = match.item.replace("_", " ")
                fact = f"The writer's {what}: {written(policy.profile[match.item])}"
                askable = match.item not in policy.general.never
                yield Hit(match, self._restricted[match.item], what, ME, fact if askable else "")

    def _listed(self, draft: Draft) -> Iterator[Hit]:
        detectors = self.detectors
        found = []
        if len(detectors.secrets) > len(self._open):
            found += [(m, detectors.secrets[m.item]) for m in detectors.listed.find(draft, self._open)]
        if any(map(str.strip, self.request.secrets)):
            listed, secrets = detectors.given(self.request.secrets)
            found += [(match, secrets[match.item]) for match in listed.find(draft)]
        for match, secret in found:
            decision = decide_secret(detectors.policy, secret, self.audience)
            if decision.state != "disclose":
                yield Hit(match, decision, secret.text, secret.about or match.about, secret.text)

    def _unlisted(self, draft: Draft) -> Iterator[Hit]:
        request, to = self.request, self.audience.everyone
        if not request.context:
            return
        find = partial(self.detectors.unlisted.find, draft, request.context, to, request.instruction or "")
        found, owner, listed = find(self._cleared), self.detectors.owner, self.detectors.secrets
        own = [text for id, text in self._open.items() if owner.is_subject_of(text, listed[id].about)]
        # That the owner's divorce may be told does not open Tom's, though the words are the same.
        if own and not all(owner.is_alone_in(sentence.text) for sentence in draft.sentences):
            for match in find([text for text in self._cleared if text not in own]):
                said = draft.parts[match.place.part].text[match.place.start : match.place.end]
                if not (owner.is_called(match.about) or owner.is_alone_in(said)):
                    found.append(match)
        yield from (Hit(match, _UNLISTED, match.what, match.about, match.what) for match in found)


def _with_advice(hit: Hit, text: str) -> Hit:
    """To the English encoder, all text in another script looks alike."""
    if hit.match.certain or not _OTHER_SCRIPT.search(text, *hit.span):
        return hit
    return replace(hit, remark='this script is not read well: set languages to "multilingual"')
