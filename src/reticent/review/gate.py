"""One person's gate, which every proxy sends through: repeat? -> judge -> pass, hold or block -> record."""

import logging
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from reticent.errors import InputError, StoreError
from reticent.guard.verdict import UNCHECKED, Action, Finding, Verdict
from reticent.policy.audience import Audience
from reticent.policy.schema import Tool
from reticent.review.case import allowed_in, case_of, checked_again, finds_more
from reticent.review.delegation import listed_tool, restriction
from reticent.review.hold import DELEGATION, WAITING, Case, Hold, Reading, Sending, State, item_of
from reticent.review.notices import notice
from reticent.review.people import Person
from reticent.review.readings import digest
from reticent.review.standing import LivePolicy, Standing
from reticent.review.store import Store

log = logging.getLogger(__name__)


class RemovedError(InputError):
    def __init__(self) -> None:
        super().__init__("the person whom this proxy serves was removed, so it serves nothing: stop it")


@dataclass(frozen=True)
class Outcome:
    """All but `items` may be told to the agent. `hold` may be an earlier one that this repeats."""

    action: Action
    hold: Hold | None = None
    notice: str = ""
    items: tuple[str, ...] = field(default=(), repr=False)  # for logs and metrics


class Gate:
    """Its methods block, and threads may share it. When one raises StoreError, nothing may be sent."""

    def __init__(self, store: Store, person: Person, observe: bool = False) -> None:
        self.store, self.person = store, person
        self._live, self._observe = LivePolicy(person), observe
        self._recent: dict[str, Reading] = {}

    @property
    def standing(self) -> Standing:
        return self._live.now()

    @property
    def observing(self) -> bool:
        standing = self.standing
        return self._observe or (standing.policy.oversight.observe and not standing.broken)

    def warm_up(self) -> None:
        """Loads the encoder now, so that a failed download shows at the start."""
        error = self.standing.guard.check("We meet at ten.", secrets="We meet at six.").error
        if error:
            raise InputError(error)

    def is_private(self, to: Sequence[str]) -> bool:
        """Whether text for these readers stays with the owner, and so needs no check."""
        standing = self.standing
        return not standing.broken and Audience.of(standing.policy, to).only_owner

    def remember(self, read: Sequence[Reading]) -> None:
        """Call this before the agent sees them: from then on they can leave by any proxy."""
        self._require_person()
        with self._unless_observing():
            self.store.readings.add(self.person.id, read, self.standing.policy.oversight.context_hours * 3600)

    def context(self, own: Sequence[Reading] = ()) -> tuple[Reading, ...]:
        """What the person's agents have read lately, and `own` however old."""
        with self._unless_observing():
            self._recent = self.store.readings.recent(self.person.id, self._recent)
        read = {digest(reading): reading for reading in own} | self._recent
        # In an order that does not change when one is read again, so the guard can keep its index.
        return tuple(read[key] for key in sorted(read))

    def passes(self, sending: Sending, read: Sequence[Reading]) -> bool:
        """A look that leaves no record, for part of a message."""
        return self.observing or self.standing.judge(sending, read, redact=False).action == "pass"

    def submit(self, sending: Sending, via: str, read: Sequence[Reading]) -> Outcome:
        """Only a "pass" may go. A hold is on disk by the time that this returns."""
        standing, observing, is_call = self.standing, self.observing, sending.tool is not None
        self._require_person()
        # Before the check, which might pass it by now: then it would go once here, and once on approval.
        earlier = None if observing else self.store.holds.repeated(self.person.id, sending.fingerprint(via))
        if earlier and not _may_be_overtaken(earlier, listed_tool(standing.policy, sending.tool)):
            return self.outcome(earlier)
        verdict = standing.judge(sending, read, redact=not observing)
        if earlier and verdict.action != "pass":
            return self.outcome(earlier)
        if earlier and not self.store.holds.overtake(earlier):
            return self.submit(sending, via, read)
        if observing:
            self._close_waiting(sending, via)
        if verdict.action == "pass" and not verdict.to:
            return Outcome("pass")
        hold = None
        if verdict.action == "hold" and not observing:
            kept = case_of(standing.policy, sending, verdict, read)
            hold = self.store.holds.add(
                self.person.id, via, kept, standing.policy.oversight.keep_days * 86400
            )
        items = self._record(sending, verdict, via, observing, hold)
        if hold:
            return replace(self.outcome(hold), items=items)
        if observing or verdict.action == "pass":
            return Outcome("pass", items=items)
        return Outcome("block", None, notice(is_call, None), items)

    def went(self, sending: Sending, via: str, read: Sequence[Reading]) -> Outcome:
        """Records a message that has gone out in parts, each of which `passes`."""
        if self.observing:
            return self.submit(sending, via, read)
        self._close_waiting(sending, via)
        to = Audience.of(self.standing.policy, sending.to).everyone
        self._record(sending, Verdict("pass", to=to), via, False, None)
        return Outcome("pass")

    def may_retrieve(self, asked: Sending, via: str) -> bool:
        """For a resource, which no tool returns. `asked` stands for the request in the history."""
        self._require_person()
        if not (restricted := restriction(self.standing.policy, "resources/read", (), ())):
            return True
        action, reason = restricted
        verdict = Verdict(action, 1.0, (Finding(DELEGATION, "", None, 0, 0, 1.0, reason, action),))
        self._record(asked, verdict, via, observing := self.observing, None)
        return observing

    def outcome(self, hold: Hold) -> Outcome:
        action: Action = "hold" if hold.state in ("held", "approved", "sending") else "block"
        broken = hold.state == "held" and bool(self.standing.broken)
        return Outcome(action, hold, notice(hold.summary["tool"] is not None, hold, broken))

    def claim(self, hold_id: str, via: str, in_time: Callable[[], bool] = lambda: True) -> Hold | None:
        """An approved hold, checked again and now `sending`. Whoever gets it sends it, and calls `finish`.

        `in_time` is asked after the check, which may have had to load the encoder.
        """
        hold, standing = self.store.holds.get(hold_id, self.person.id), self.standing
        if hold is None or hold.case is None or (hold.state, hold.via) != ("approved", via):
            return None
        case = hold.case
        verdict = standing.judge(case.sending, case.readings)
        if verdict.error:
            return None  # It stays approved, and goes when the check works again.
        if verdict.action != "block" and not finds_more(verdict, case.verdict):
            return self.store.holds.move(hold, "sending") if in_time() else None
        again = checked_again(standing.policy, case, verdict, case.readings)
        if verdict.action == "block":
            self.store.holds.move(hold, "rejected", again, "the policy has changed, and now blocks it")
        else:
            self.store.holds.move(hold, "held", again, "the policy has changed: there are new findings")
        return None

    def finish(self, hold: Hold, arrived: bool, result: Any = None) -> None:
        """`arrived` is False when that cannot be known. `result` is what a repeat of the call will get."""
        self.end(hold, "sent" if arrived else "unknown", result)

    def end(self, hold: Hold, state: State, result: Any = None, note: str = "") -> None:
        """As `finish`, also for a call that surely did not run: it is rejected, or approved as before."""
        self.store.holds.finish(hold, state, result, note)
        log.info("person=%s review=%s state=%s", self.person.id, hold.id, state)

    def _require_person(self) -> None:
        with self._unless_observing():
            if not self.store.people.has(self.person):
                raise RemovedError

    def _close_waiting(self, sending: Sending, via: str) -> None:
        """It goes whatever the queue says, and an approval would send it a second time."""
        holds, same = self.store.holds, sending.fingerprint(via)
        try:
            while (hold := holds.repeated(self.person.id, same)) and hold.state in WAITING:
                holds.overtake(hold)
        except StoreError as error:
            log.error("person=%s a hold of what has now gone may still wait: %s", self.person.id, error)

    def _record(
        self, sending: Sending, verdict: Verdict, via: str, observing: bool, hold: Hold | None
    ) -> tuple[str, ...]:
        policy = self.standing.policy
        case = Case(sending, verdict, told=() if hold else allowed_in(policy, sending, verdict))
        # A secret's id is the owner's own words, and may tell the secret.
        plain = {*policy.profile, "context", "mask", DELEGATION, UNCHECKED}
        named = {item if item in plain else "secret" for item in map(item_of, verdict.findings)}
        items = ("error",) if verdict.error else tuple(sorted(named))
        if items:
            action = f"{'would ' * observing}{verdict.action}"
            review = hold.id if hold else "-"
            log.info(
                "person=%s action=%s review=%s items=%s", self.person.id, action, review, ",".join(items)
            )
        try:
            self.store.history.add(self.person.id, via, case, observing, hold.id if hold else None)
            if verdict.action == "pass" and verdict.to and random.random() < policy.oversight.sample:
                keep = policy.oversight.keep_days * 86400
                self.store.samples.add(self.person.id, sending.whole, case.summary(), keep)
        except StoreError as error:
            log.error("person=%s the history lacks an entry: %s", self.person.id, error)
        return items

    @contextmanager
    def _unless_observing(self) -> Iterator[None]:
        try:
            yield
        except (StoreError, InputError) as error:
            if isinstance(error, RemovedError) or not self.observing:
                raise
            log.error("person=%s the context is not complete: %s", self.person.id, error)


def _may_be_overtaken(hold: Hold, tool: Tool) -> bool:
    """By a repeat that passes now: nothing was found in it, or it is local, and its result goes stale."""
    is_local = tool.kind == "local"
    if hold.state == "held":
        return is_local or bool(hold.case and hold.case.verdict.error)
    return is_local and hold.state not in ("approved", "sending")
