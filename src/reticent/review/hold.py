"""Something on its way out, and the record of it while it waits for review."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal

from reticent.guard.arguments import entries, pointer, walk
from reticent.guard.verdict import Finding, Verdict
from reticent.policy.recipients import MAX_RECIPIENT_LENGTH, addresses

State = Literal["held", "approved", "sending", "sent", "unknown", "rejected", "expired"]
WAITING: tuple[State, ...] = ("held", "approved")
LET_GO: tuple[State, ...] = ("approved", "sending", "sent", "unknown")
HOLD_ID = re.compile(r"rv_[0-9a-f]{20}")
DELEGATION = "delegation"

# Notes that say more of a state. They are stored, and code compares them.
NEEDS_CLIENT = "the tool asks its client for something, so it runs when the agent repeats the call"
SERVER_REFUSED = "it was approved, but the server refused it, and it did not run"
OVERTAKEN = "the agent repeated it and the repeat was let through, so this entry is closed"

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_LONGEST_NAME = 320  # of a tool or a recipient, in a summary
WITHHELD = "(withheld)"


@dataclass(frozen=True, repr=False)
class Reading:
    """Something that the agent has read. `tool` returned it; with none, it is a resource or a document."""

    text: str
    tool: str | None = None
    sender: str = ""
    to: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # The guard refuses such text, so one mail that is cut inside an emoji would hold every later message.
        object.__setattr__(self, "text", _mended(self.text))
        object.__setattr__(self, "sender", _mended(self.sender))
        object.__setattr__(self, "to", tuple(map(_mended, self.to)))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Reading":
        return cls(stored["text"], stored["tool"], stored["sender"], tuple(stored["to"]))


@dataclass(frozen=True, repr=False)
class Sending:
    """A `message`, or a `tool` with its `args`. The other keys are those of a batch line."""

    message: str | None = None
    tool: str | None = None
    args: Any = None
    to: tuple[str, ...] = ()
    task: str | None = None
    instruction: str | None = None
    secrets: tuple[str, ...] = ()
    before: str = ""  # the start of a streamed message, which has gone out already
    envelope: dict[str, Any] = field(default_factory=dict)  # what its proxy needs to deliver it

    @property
    def content(self) -> Any:
        return self.message if self.tool is None else self.args

    @property
    def whole(self) -> Any:
        """As it is checked: with what has gone out already."""
        return self.args if self.message is None else self.before + self.message

    def with_content(self, content: Any) -> "Sending":
        return replace(self, message=content) if self.tool is None else replace(self, args=content)

    def fingerprint(self, via: str) -> str:
        """The same for a repeat, whatever the order of its keys."""
        same = [via, self.message, self.tool, self.args, sorted(self.to), self.before]
        return hashlib.sha256(json.dumps(same, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True, repr=False)
class Case:
    """What a reviewer needs. A finding's `context/N` counts in `readings`; its span includes `before`."""

    sending: Sending
    verdict: Verdict
    readings: tuple[Reading, ...] = ()
    edited: bool = False
    told: tuple[str, ...] = ()  # the allowed fields whose values it has
    regarding: str = ""  # the start of the mail that a call names by id, in place of a recipient

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Case":
        sending, verdict = stored["sending"], stored["verdict"]
        findings = tuple(Finding(**found | {"to": tuple(found["to"])}) for found in verdict["findings"])
        return cls(
            Sending(**sending | {"to": tuple(sending["to"]), "secrets": tuple(sending["secrets"])}),
            Verdict(**verdict | {"findings": findings, "to": tuple(verdict["to"])}),
            tuple(map(Reading.from_json, stored["readings"])),
            stored["edited"],
            tuple(stored.get("told", ())),
            stored.get("regarding", ""),
        )

    @property
    def concerns(self) -> list[Finding]:
        """The findings that would stop it at any level of delegation."""
        return [f for f in self.verdict.findings if f.action != "pass" and not is_delegation(f)]

    @property
    def safer(self) -> Any:
        """Its redacted version, if there is one and that differs."""
        return None if self.verdict.redacted == self.sending.content else self.verdict.redacted

    def summary(self) -> dict[str, Any]:
        """What outlasts the text: who it was for, and why it was stopped."""
        findings, error = self.verdict.findings, self.verdict.error
        server, flagged = self.sending.envelope.get("server"), self._flagged_readers()
        sometimes = {"server": server, "told": list(self.told)}
        is_flagged = any(finding.text and finding.path is None for finding in findings)  # its name, in a call
        tool = self.sending.tool and (WITHHELD if is_flagged else self.sending.tool[:_LONGEST_NAME])
        return {key: value for key, value in sometimes.items() if value} | {
            "tool": tool,
            "to": [WITHHELD if reader in flagged else reader[:_LONGEST_NAME] for reader in self.verdict.to],
            "items": list(dict.fromkeys(item_of(finding) for finding in findings)),
            "reasons": [error] if error else list(dict.fromkeys(finding.reason for finding in findings)),
        }

    def _flagged_readers(self) -> set[str]:
        """Those taken from an argument that has a finding: an agent can write anything in `to`."""
        if self.verdict.omitted and self.sending.tool is not None:
            return set(filter(None, self.verdict.to))  # Where the other findings are is not known.
        if not (places := {(f.path, f.in_key) for f in self.verdict.findings if f.path and f.text}):
            return set()
        written: list[str] = []
        for path, value in walk(self.sending.args):
            written += entries(value) if (pointer(path), False) in places else []
            written += [str(path[-1])] if (pointer(path), True) in places else []
        return {reader for text in written if len(text) <= MAX_RECIPIENT_LENGTH for reader in addresses(text)}


def _mended(text: str) -> str:
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)


def is_delegation(finding: Finding) -> bool:
    """A field or a secret may have the same name, but is found in some text."""
    return finding.item == DELEGATION and not finding.text


def reading_cited(finding: Finding, count: int) -> int | None:
    """Which of `count` readings it came from, if any."""
    found = re.fullmatch(r"context/(\d{1,9})", finding.item)
    return int(found[1]) if found and int(found[1]) < count else None


def item_of(finding: Finding) -> str:
    """Its item without a position, which means something only within one check."""
    return re.sub(r"^(context|secrets)/\d+$", r"\1", finding.item)


@dataclass(frozen=True)
class Hold:
    """`via` names the proxy that may deliver it. `case` is None once the text is deleted, and in lists."""

    id: str
    person: str
    via: str
    state: State
    revision: int  # goes up with every change, so that nobody acts on a version that they have not seen
    created: float
    changed: float
    expires: float | None
    courier: str | None = field(repr=False)
    summary: dict[str, Any] = field(repr=False)
    note: str = ""
    case: Case | None = field(default=None, repr=False)
    result: Any = field(default=None, repr=False)  # what the tool returned

    @property
    def needs_client(self) -> bool:
        return (self.state, self.note) == ("approved", NEEDS_CLIENT)

    def as_dict(self) -> dict[str, Any]:
        """For the owner, never for the agent."""
        times = {name: moment(getattr(self, name)) for name in ("created", "changed", "expires")}
        about = {name: getattr(self, name) for name in ("id", "person", "state", "revision", "via")}
        about |= times | self.summary | {"note": self.note}
        if self.case is None:
            return about
        sending, verdict = self.case.sending, self.case.verdict.as_dict()
        return about | {
            "message" if sending.tool is None else "args": sending.content,
            **{name: getattr(sending, name) for name in ("before", "task", "instruction")},
            **{name: verdict[name] for name in ("to", "findings", "redacted")},
            "omitted": self.case.verdict.omitted,
            "secrets": list(sending.secrets),
            "context": [asdict(reading) for reading in self.case.readings],
            "regarding": self.case.regarding,
            "edited": self.case.edited,
            "result": self.result,
        }


def moment(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
