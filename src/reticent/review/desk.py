"""The reviewer's side: approve, edit or reject a hold. Each is checked against the policy as it is now."""

from dataclasses import replace
from typing import Any

from reticent.errors import InputError
from reticent.guard.request import Request
from reticent.review.case import checked_again, finds_more
from reticent.review.gate import Gate
from reticent.review.hold import WAITING, Case, Hold, State


class ConflictError(InputError):
    """The hold is no longer as the reviewer saw it."""


class StaleError(ConflictError):
    def __init__(self) -> None:
        super().__init__("it has changed since it was shown, so nothing was done: look at it again")


class StoppedError(InputError):
    """The check stands in the way: the policy blocks it, or there is more for the reviewer to see."""


class FoundMoreError(StoppedError, ConflictError):
    def __init__(self) -> None:
        super().__init__("a new check found more, so it was not approved: look at it again")


class Desk:
    """Each method takes the hold as the reviewer saw it, and does nothing if it has changed since."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def approve(self, hold: Hold, safer: bool = False) -> Hold:
        """With `safer`, its redacted version goes in its place."""
        case = open_case(hold, ("held",))
        if safer and case.verdict.redacted != case.sending.content:
            if case.verdict.redacted is None:
                raise InputError("it has no safer version: edit it, or reject it")
            edited = self.edit(hold, case.verdict.redacted)
            if edited.case and edited.case.concerns:  # The policy or the context has changed since.
                raise FoundMoreError
            return self.approve(edited)
        # One that could not be checked has yet to meet the context.
        again = self._checked(case, with_context=bool(case.verdict.error))
        if finds_more(again.verdict, case.verdict):
            self._moved(hold, "held", again, "a new check found more")
            raise FoundMoreError
        return self._moved(hold, "approved", again if case.verdict.error else None)

    def edit(self, hold: Hold, content: Any) -> Hold:
        """`content` is the message's text, or the call's arguments. It stays held, with its new findings."""
        case = open_case(hold)
        tool = case.sending.tool
        if isinstance(content, str) and not content.strip():
            raise InputError("the edit is empty: to send nothing, reject it")
        if tool is None and not isinstance(content, str):
            raise InputError("the edited message must be text")
        if tool is not None and not isinstance(
            content := Request.parse({"tool": tool, "args": content}).args, dict
        ):
            raise InputError('the edited arguments must be an object, like {"to": "...", "body": "..."}')
        edited = replace(case, sending=case.sending.with_content(content), edited=True)
        return self._moved(hold, "held", self._checked(edited, with_context=True))

    def reject(self, hold: Hold) -> Hold:
        open_case(hold)
        return self._moved(hold, "rejected")

    def recheck(self, hold: Hold) -> Hold:
        """It stays held, with the findings and the safer version that the policy gives now."""
        return self._moved(hold, "held", self._checked(open_case(hold), with_context=True, may_block=True))

    def _checked(self, case: Case, with_context: bool, may_block: bool = False) -> Case:
        standing = self._gate.standing
        read = self._gate.context(case.readings) if with_context else case.readings
        verdict = standing.judge(case.sending, read)
        if verdict.error:
            raise InputError(f"nothing was changed, since {verdict.error}")
        if blocking := next((f for f in verdict.findings if f.action == "block" and not may_block), None):
            # A secret's id is the owner's own words, and may tell the secret.
            field = f"{blocking.item}: " if blocking.item in standing.policy.profile else ""
            raise StoppedError(
                f"nothing was changed, since the policy blocks it ({field}{blocking.reason}): "
                "take that out, or change the policy"
            )
        return checked_again(standing.policy, case, verdict, read)

    def _moved(self, hold: Hold, state: State, case: Case | None = None, note: str = "") -> Hold:
        if moved := self._gate.store.holds.move(hold, state, case, note):
            return moved
        now = self._gate.store.holds.get(hold.id)
        if now and now.state != hold.state:
            raise ConflictError(f"it is already {now.state}, so nothing was done")
        raise StaleError


def open_case(hold: Hold, states: tuple[State, ...] = WAITING) -> Case:
    """Raises ConflictError unless a reviewer can still act on it."""
    if hold.state not in states or hold.case is None:
        raise ConflictError(f"it is already {hold.state}, so nothing was done")
    return hold.case
