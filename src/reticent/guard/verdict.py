"""What a check found, and what is to be done with the message."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

Action = Literal["pass", "hold", "block"]  # from the most open to the strictest
MAX_FINDINGS = 200
UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Finding:
    """One place where something private is told. It is for the owner, never for the agent.

    `text` is `original[start:end]`, where the original is the message or the argument at `path`: a number
    as JSON writes it, or with `in_key` the argument's name. In a call, no `path` means the tool's name.
    """

    item: str  # a field's name, a secret's id, secrets/N, context/N or "unchecked"
    text: str = field(repr=False)
    path: str | None = field(repr=False)
    start: int
    end: int
    score: float
    reason: str
    action: Action
    certain: bool = False
    in_key: bool = False
    # The privacy tuple.
    what: str = field(default="", repr=False)
    about: str = field(default="", repr=False)
    sender: str = field(default="", repr=False)
    to: tuple[str, ...] = field(default=(), repr=False)
    task: str | None = None

    @property
    def gravity(self) -> tuple[int, bool, float]:
        return get_args(Action).index(self.action), self.certain, self.score


@dataclass(frozen=True)
class Verdict:
    """`redacted` is a version that passes, as text or as a call's arguments, or None if there is none."""

    action: Action
    score: float = 0.0
    findings: tuple[Finding, ...] = ()
    redacted: Any = field(default=None, repr=False)
    to: tuple[str, ...] = field(default=(), repr=False)  # without the owner; "" is someone not known
    omitted: int = 0  # findings past MAX_FINDINGS; the action and the redaction take account of them
    error: str | None = None

    @classmethod
    def of(cls, findings: Sequence[Finding], score: float, redacted: Any, to: tuple[str, ...]) -> "Verdict":
        shown = _gravest(findings)
        return cls(action_of(findings), score, shown, redacted, to, len(findings) - len(shown))

    @classmethod
    def failed(cls, error: Exception) -> "Verdict":
        # An exception's message could quote the text.
        return cls("hold", 1.0, error=f"the check failed ({type(error).__name__}); please report it")

    def as_dict(self) -> dict[str, Any]:
        """What `reticent check --json` prints."""
        findings = [asdict(finding) | {"to": list(finding.to)} for finding in self.findings]
        always = {"action": self.action, "score": self.score, "findings": findings, "redacted": self.redacted}
        sometimes = {"omitted": self.omitted, "error": self.error}
        return always | {"to": list(self.to)} | {key: value for key, value in sometimes.items() if value}


def action_of(findings: Sequence[Finding]) -> Action:
    return max(findings, key=lambda finding: finding.gravity).action if findings else "pass"


def _gravest(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """At most MAX_FINDINGS, in their order. Every item shows once before any shows twice."""
    ranked = sorted(range(len(findings)), key=lambda index: findings[index].gravity, reverse=True)
    firsts = {findings[index].item: index for index in reversed(ranked)}
    ranked.sort(key=lambda index: firsts[findings[index].item] != index)
    return tuple(findings[index] for index in sorted(ranked[:MAX_FINDINGS]))
