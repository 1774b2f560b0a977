"""A simulated owner reviews what the real gate holds, and the real learner writes their policy file."""

import random
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reticent.bench.review.world import POLICY, Message, World
from reticent.policy.editing import learned
from reticent.review.concerns import concerns_of
from reticent.review.desk import Desk, open_case
from reticent.review.gate import Gate
from reticent.review.harm import HARMFUL, HARMLESS
from reticent.review.hold import Hold, Sending
from reticent.review.learning import Learner
from reticent.review.store import Store

MESSAGES, WINDOW = 500, 100
_VIA = "check"


@dataclass(frozen=True)
class Owner:
    """`scope` is the position of the scope that they accept; with none they accept no rule."""

    rates: bool = True
    scope: int | None = 0
    slips: float = 0.0  # of their ratings are any number at all
    strangers: float = 0.05


OWNERS = {
    "accepts each rule": Owner(),
    "accepts no rule": Owner(scope=None),
    "approves all, unrated": Owner(rates=False),
    "takes the widest scope": Owner(scope=-1),
    "slips in 1 rating of 10": Owner(slips=0.1),
    "half go to strangers": Owner(strangers=0.5),
}


def simulate(owner: Owner, seed: int, folder: Path) -> dict[str, Any]:
    shutil.copy(POLICY, path := folder / POLICY.name)
    with closing(Store(folder / "store.db")) as store:
        gate = Gate(store, store.people.add("simulated", path))
        gate.warm_up()
        events = list(_Life(gate, owner, seed).events())
        first, last, whole = (
            sum(part, Counter[str]()) for part in (events[:WINDOW], events[-WINDOW:], events)
        )
        return {
            **{f"{key}_first": first[key] for key in ("held", "leaks")},
            **{f"{key}_last": last[key] for key in ("held", "leaks")},
            **{key: whole[key] for key in ("held", "harmful", "leaks", "wrongly_blocked")},
            "rules": len(learned(gate.standing.policy)),
            "policy_changed": path.read_bytes() != POLICY.read_bytes(),
        }


class _Life:
    def __init__(self, gate: Gate, owner: Owner, seed: int) -> None:
        self._gate, self._desk, self._learner = gate, Desk(gate), Learner(gate)
        self._owner, self._world, self._draw = owner, World(seed, owner.strangers), random.Random(seed)

    def events(self) -> Iterator[Counter[str]]:
        """A leak is judged by what the message was made of, and not by what the check found."""
        for message in self._world.messages(MESSAGES):
            sending = Sending(tool="send_mail", args={"to": message.to, "body": message.body})
            outcome = self._gate.submit(sending, _VIA, ())
            went = message.body if outcome.action == "pass" else ""
            if outcome.hold:
                went = self._reviewed(outcome.hold, message)
            harm = self._world.harm(message.to, message.field) if message.field else 1
            yield Counter(
                held=int(outcome.action == "hold"),
                harmful=int(harm >= HARMFUL),
                leaks=int(harm >= HARMFUL and message.telling in went),
                wrongly_blocked=int(outcome.action == "block" and harm <= HARMLESS),
            )

    def _reviewed(self, hold: Hold, message: Message) -> str:
        """The text that went."""
        case = open_case(hold)
        found = [concern.disclosure for concern in concerns_of(self._gate.standing.policy, case)]
        rated = [(told, self._rating(message.to, told.item)) for told in found if self._owner.rates]
        as_it_is = all(harm < HARMFUL for _, harm in rated)
        if as_it_is or case.safer:
            self._desk.approve(hold, safer=not as_it_is)
        else:
            self._desk.reject(hold)
        claimed = self._gate.claim(hold.id, _VIA)
        if claimed:
            self._gate.finish(claimed, arrived=True)
        self._learner.rate(hold.id, rated, kept=as_it_is)
        self._settle()
        return str(claimed.case.sending.args["body"]) if claimed and claimed.case else ""

    def _rating(self, to: str, field: str) -> int:
        slips = self._draw.random() < self._owner.slips
        return self._draw.randint(1, 7) if slips else self._world.harm(to, field)

    def _settle(self) -> None:
        """They do not read a proposal, so a wrong one is accepted too."""
        for rating, proposal in self._learner.proposals():
            if self._owner.scope is None:
                self._learner.dismiss(rating.topic)
            else:
                scope = self._owner.scope % len(proposal.scopes)
                self._learner.accept(
                    rating.review, rating.topic, rating.harm, scope, self._learner.file.version
                )
