"""A person's policy as it stands now, and what it says of one message. A changed file is read again."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from reticent.errors import InputError
from reticent.guard.context import Source
from reticent.guard.core import Guard
from reticent.guard.verdict import MAX_FINDINGS, Finding, Verdict, action_of
from reticent.policy import Policy
from reticent.review.delegation import restriction
from reticent.review.hold import DELEGATION, Reading, Sending
from reticent.review.masks import masks_in
from reticent.review.people import Person

_CACHED_SENTENCES = 1024  # a few megabytes for each person
_CLOCK_TICK = 0.02  # Two writes this close together may have the same time stamp.
_READS = 10  # The review page may write several rules in a row.

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Standing:
    """While the file is `broken`, which says why, `policy` is the last good one and nothing passes."""

    policy: Policy
    guard: Guard
    broken: str | None = None

    @classmethod
    def of(cls, policy: Policy) -> "Standing":
        settings = policy.oversight.model_dump(include={"strictness", "languages", "unchecked"})
        return cls(policy, Guard(policy, cache=_CACHED_SENTENCES, **settings))

    def judge(self, sending: Sending, read: Sequence[Reading], redact: bool = True) -> Verdict:
        """The guard's verdict, tightened by masks and delegation. Whatever goes wrong gives a hold."""
        if self.broken:
            return Verdict("hold", 1.0, to=sending.to, error=f"the policy is broken: {self.broken}")
        try:
            return self._judged(self.guard if redact else self.guard.without_redaction(), sending, read)
        except InputError as error:
            return Verdict("hold", 1.0, to=sending.to, error=f"it cannot be checked: {error}")
        except Exception as error:
            return Verdict.failed(error)

    def _judged(self, guard: Guard, sending: Sending, read: Sequence[Reading]) -> Verdict:
        message = None if sending.message is None else sending.whole
        verdict = guard.check(
            message,
            tool=sending.tool,
            args=sending.args,
            to=sending.to,
            task=sending.task,
            instruction=sending.instruction,
            secrets=sending.secrets,
            context=[Source(reading.text, reading.sender, reading.to) for reading in read],
        )
        if verdict.error:
            return verdict
        text = message if sending.message and verdict.to else None
        more = list(islice(masks_in(text or sending.args), MAX_FINDINGS))
        safer = None if more else verdict.redacted
        if sending.before:  # Only the rest can still be changed.
            safer = safer[len(sending.before) :] if safer and safer.startswith(sending.before) else ""
            safer = safer if safer.strip() else None
        if restricted := restriction(self.policy, sending.tool, verdict.to, read):
            action, reason = restricted
            more.append(Finding(DELEGATION, "", None, 0, 0, 1.0, reason, action, to=verdict.to))
        findings = (*verdict.findings, *more)
        return replace(verdict, action=action_of(findings), findings=findings, redacted=safer)


class LivePolicy:
    """Raises InputError until the files have been good once."""

    def __init__(self, person: Person) -> None:
        self._person, self._lock = person, threading.Lock()
        self._files = person.files
        self._stamps: object = None
        self._standing: Standing | None = None

    def now(self) -> Standing:
        with self._lock:
            if self._standing is None or list(map(_stamp, self._files)) != self._stamps:
                self._standing, self._stamps = self._read()
            return self._standing

    def _read(self) -> tuple[Standing, object]:
        try:
            for _ in range(_READS):
                stamps = list(map(_stamp, self._files))
                # A file that was written just now may be written again unnoticed, so wait that out.
                if any(stamp and abs(time.time() - stamp[0]) < _CLOCK_TICK for stamp in stamps):
                    time.sleep(_CLOCK_TICK)
                policy = self._person.load_policy()
                if list(map(_stamp, self._files)) == stamps:  # Half of a policy may well load.
                    break
            else:
                raise InputError("the file changed while it was being read: try again")
        except InputError as error:
            if self._standing is None:
                raise
            log.error("person=%s the policy is broken, so everything is held: %s", self._person.id, error)
            return replace(self._standing, broken=str(error)), stamps
        if self._standing:
            log.info("person=%s the policy was read again", self._person.id)
        return Standing.of(policy), stamps


def _stamp(path: Path) -> tuple[float, int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime, status.st_size, status.st_ino, status.st_ctime_ns
