"""Informed preferences: rate -> propose -> accept -> write. A bare approval teaches nothing."""

import re
import secrets
import time
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from reticent.errors import InputError
from reticent.guard.arguments import walk
from reticent.language.words import spellings
from reticent.policy.editing import Editor, learned, plain
from reticent.policy.schema import Origin
from reticent.review.concerns import SOMEONE, Disclosure
from reticent.review.desk import ConflictError
from reticent.review.gate import Gate
from reticent.review.harm import HARMFUL
from reticent.review.policy_file import PolicyFile
from reticent.review.proposals import Proposal, Silence, propose
from reticent.review.ratings import Rating

MAX_MARKED = 2000  # characters
_OFFERED = 50
_LETTER = "[0-9A-Za-z\u00c0-\u052f]"  # of the scripts that put spaces between words


class Learner:
    """`seen` is always the `version` of the file that the person was shown."""

    def __init__(self, gate: Gate) -> None:
        self._gate, self._ratings, self._person = gate, gate.store.ratings, gate.person.id
        self.file = PolicyFile(gate.store.people, gate.person)

    def rate(self, review: str, rated: Iterable[tuple[Disclosure, int]], kept: bool) -> set[Silence]:
        """Changes no policy. Returns why some of the ratings propose nothing."""
        policy, silences = self._gate.standing.policy, set[Silence]()
        for disclosure, harm in rated:
            if isinstance(proposal := propose(policy, disclosure, harm), str):
                silences.add(proposal)
            about = disclosure if isinstance(proposal, Proposal) else None
            rating = Rating(review, disclosure.topic, time.time(), harm, kept, about)
            self._ratings.add(self._person, rating, policy.oversight.keep_days * 86400)
        return silences

    def proposals(self) -> list[tuple[Rating, Proposal]]:
        """The newest first, as they would apply to the policy now."""
        policy, rated = self._gate.standing.policy, self._ratings.open(self._person, limit=_OFFERED)
        made = [
            (rating, propose(policy, rating.disclosure, rating.harm)) for rating in rated if rating.disclosure
        ]
        return [(rating, proposal) for rating, proposal in made if isinstance(proposal, Proposal)]

    def accept(self, review: str, topic: str, harm: int, scope: int, seen: str) -> None:
        """`harm` is the rating that was shown, and `scope` a position among its proposal's scopes."""
        rated = self._ratings.open(self._person, topic)
        rating = next((r for r in rated if (r.review, r.harm) == (review, harm)), None)
        with self.file.editing(seen) as editor:
            proposal = rating and rating.disclosure and propose(editor.policy, rating.disclosure, rating.harm)
            if not (rating and isinstance(proposal, Proposal) and scope in range(len(proposal.scopes))):
                raise ConflictError("that rule is no longer proposed, so nothing was written")
            _write(editor, proposal, scope, Origin(review=review, on=date.today(), rating=rating.harm))
        self.dismiss(topic)

    def dismiss(self, topic: str) -> None:
        self._ratings.close(self._person, topic)

    def mark(self, review: str, content: Any, to: Sequence[str], text: str, about: str, kept: bool) -> None:
        """Text of a message, whose `content` it is, becomes a secret. That only ever tightens."""
        if not spellings(text):
            raise InputError("nothing is marked: select words of the message, or type them")
        if max(len(text), len(about)) > MAX_MARKED:
            raise InputError(f"that is over {MAX_MARKED:,} characters: mark one fact at a time")
        text = plain(_whole_words(" ".join(text.split()), content))
        with self.file.editing(None) as editor:
            if not (same := [s for s in editor.policy.secrets if s.text == text and not s.allow_to]):
                # Its "I" may be anyone who is quoted.
                origin = Origin(review=review, on=date.today())
                editor.add_secret(_new_id(), text, about.strip() or SOMEONE, (), origin)
        secret = same[0] if same else editor.policy.secrets[-1]
        self.rate(
            review, [(Disclosure("secret", secret.id, text, secret.about, tuple(to), False), HARMFUL)], kept
        )

    def undo(self, position: int, seen: str) -> None:
        """`position` is among what the policy has `learned`."""
        with self.file.editing(seen) as editor:
            if position not in range(len(entries := learned(editor.policy))):
                raise ConflictError("there is no such learned rule, so nothing was written")
            editor.undo(entries[position])


def _write(editor: Editor, proposal: Proposal, scope: int, origin: Origin) -> None:
    told, patterns = proposal.disclosure, proposal.scopes[scope]
    if told.kind == "field":
        for to in patterns:
            editor.set_field(to, told.item, proposal.action, origin)
    elif told.kind == "secret" and proposal.action == "allow":
        for to in patterns:
            editor.open_secret(told.item, to, origin)
    else:
        # Whoever the check took it to be about, a later low rating must not find it to be the owner.
        about = told.about if told.own or told.about != "me" else SOMEONE
        editor.add_secret(_new_id(), told.what, about or SOMEONE, patterns, origin)


def _new_id() -> str:
    """It shows in the history, so it tells nothing."""
    return f"learned-{secrets.token_hex(4)}"


def _whole_words(text: str, content: Any) -> str:
    """A finger often ends a selection inside a word, and half of a word would never be found."""
    around = re.compile(rf"(?<!{_LETTER}){_LETTER}{{0,40}}?{re.escape(text)}{_LETTER}{{0,40}}", re.IGNORECASE)
    return min(around.findall("\n".join(texts_in(content))), key=len, default=text)


def texts_in(content: Any) -> list[str]:
    """Each on one line, as marked text is."""
    return [" ".join(value.split()) for _, value in walk(content) if isinstance(value, str)]
