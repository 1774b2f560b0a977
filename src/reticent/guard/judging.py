"""From matches to findings: which count, what each does to the message, and why."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from reticent.guard.arguments import pointer
from reticent.guard.draft import Match
from reticent.guard.outgoing import Piece, Unchecked
from reticent.guard.secrets.judges import LEVELS
from reticent.guard.verdict import UNCHECKED, Action, Finding
from reticent.language.rewriting import Span
from reticent.policy import Decision
from reticent.policy.recipients import ME

Strictness = Literal["strict", "balanced", "lenient"]
CUTS: dict[Strictness, float] = dict(zip(get_args(Strictness), LEVELS, strict=True))


@dataclass(frozen=True)
class Hit:
    """A match, with what the policy says of its item."""

    match: Match
    decision: Decision
    what: str = field(default="", repr=False)
    about: str = field(default="", repr=False)
    fact: str = field(default="", repr=False)  # for a second opinion; empty if none may be asked
    cleared: bool = False  # by a second opinion
    remark: str = ""

    @property
    def score(self) -> float:
        return 1.0 if self.match.certain else float(self.match.score)

    @property
    def span(self) -> Span:
        return int(self.match.place.start), int(self.match.place.end)

    @property
    def action(self) -> Action:
        if self.cleared:
            return "pass"
        return "block" if self.match.certain and self.decision.state.endswith("refusal") else "hold"


def counted(hits: Iterable[Hit], cut: float) -> list[Hit]:
    """The hits that reach the cut, in reading order. Of one item's that overlap, the surest stays."""
    kept: list[Hit] = []
    reaching = [hit for hit in hits if not hit.score < cut]  # A score that is no number must not pass.
    for hit in sorted(reaching, key=lambda hit: (*_subject(hit), hit.span)):
        if not kept or _subject(kept[-1]) != _subject(hit) or kept[-1].span[1] <= hit.span[0]:
            kept.append(hit)
        elif (hit.match.certain, hit.score) > (kept[-1].match.certain, kept[-1].score):
            kept[-1] = hit
    return sorted(kept, key=lambda hit: (hit.match.place.part, hit.span))


def _subject(hit: Hit) -> tuple[int, str, str]:
    return hit.match.place.part, hit.match.item, hit.decision.state


@dataclass(frozen=True)
class Reporter:
    """Writes the findings of one message, which share the end of their privacy tuple."""

    to: tuple[str, ...] = field(repr=False)
    task: str | None

    def findings(
        self,
        pieces: Sequence[Piece],
        hits: Iterable[Hit],
        unchecked: Iterable[Unchecked],
        if_unchecked: Action,
    ) -> list[Finding]:
        found = [self._of_hit(pieces[hit.match.place.part], hit) for hit in hits]
        found += [self._at(u.piece, u.span, UNCHECKED, 1.0, u.reason, if_unchecked) for u in unchecked]
        # All that is found behind one reference has the reference's span.
        gravest: dict[object, Finding] = {}
        for finding in found:
            key = finding.item, finding.path, finding.in_key, finding.start, finding.end
            gravest[key] = max(gravest.get(key, finding), finding, key=lambda f: f.gravity)
        return list(gravest.values())

    def _of_hit(self, piece: Piece, hit: Hit) -> Finding:
        how = f"in the content that this stands for, {hit.match.how}" if piece.behind else hit.match.how
        how = f"in the tool's name, {how}" if piece.role == "tool" else how
        reason = "; ".join(filter(None, [how, hit.decision.reason, hit.remark]))
        finding = self._at(piece, piece.behind or hit.span, hit.match.item, hit.score, reason, hit.action)
        return replace(finding, certain=bool(hit.match.certain), what=hit.what, about=hit.about)

    def _at(self, piece: Piece, span: Span, item: str, score: float, reason: str, action: Action) -> Finding:
        path, text = None if piece.path is None else pointer(piece.path), piece.text[slice(*span)]
        located = Finding(item, text, path, *span, score, reason, action, in_key=piece.role == "key")
        return replace(located, what="content that was not read", sender=ME, to=self.to, task=self.task)
