"""The guard: who reads it? -> take it apart -> detect -> judge -> second opinion -> redact."""

from collections.abc import Collection, Sequence
from copy import copy
from typing import Any, Literal, get_args

from reticent.errors import InputError
from reticent.guard.addressing import Addressing, addressing, loose_addresses
from reticent.guard.arguments import replaced
from reticent.guard.detection import Detectors, Search
from reticent.guard.judging import CUTS, Hit, Reporter, Strictness, counted
from reticent.guard.opinion import SecondOpinion
from reticent.guard.outgoing import Outgoing
from reticent.guard.redaction import redact
from reticent.guard.request import Request
from reticent.guard.verdict import Verdict, action_of
from reticent.language.cores import one_blas_thread
from reticent.language.sentences import CACHED_SENTENCES, Languages, Reader
from reticent.policy import Policy, Profile
from reticent.policy.audience import Audience
from reticent.policy.schema import General, Tool


class Guard:
    """Checks messages and tool calls under one policy. Make it once; threads may share it.

    With no policy there is no profile, and a check looks only for its own `secrets` and `context`.
    `unchecked` is what becomes of content that cannot be read. `redact=False` saves the time of redaction.
    `cache` is how many sentences it remembers having read.
    """

    def __init__(
        self,
        policy: Policy | None = None,
        *,
        strictness: Strictness = "balanced",
        languages: Languages = "english",
        second_opinion: SecondOpinion | None = None,
        unchecked: Literal["hold", "pass"] = "hold",
        redact: bool = True,
        cache: int = CACHED_SENTENCES,
    ) -> None:
        _one_of("strictness", strictness, CUTS)
        _one_of("languages", languages, get_args(Languages))
        _one_of("unchecked", unchecked, ("hold", "pass"))
        if not isinstance(policy, Policy | None):
            raise InputError("the policy must be loaded first: pass Policy.load(...)")
        if not isinstance(second_opinion, SecondOpinion | None):
            raise InputError("second_opinion needs a server and a model: pass SecondOpinion(url, model)")
        self._policy = policy or Policy(Profile({}), General())
        self._detectors = Detectors(self._policy, Reader(languages, cache))
        self._cut, self._opinion = CUTS[strictness], second_opinion
        self._unchecked, self._redact = unchecked, redact

    def check(
        self,
        message: str | None = None,
        *,
        tool: str | None = None,
        args: Any = None,
        to: str | Sequence[str] = (),
        task: str | None = None,
        instruction: str | None = None,
        secrets: str | Sequence[str] = (),
        context: Any = (),
    ) -> Verdict:
        """Check a `message`, or a `tool` call with its `args`. With no recipient, it goes to a stranger.

        `instruction` is what the owner asked for, and `context` is what the agent has read. Bad input raises
        InputError. Any other failure gives a hold with an `error`.
        """
        sent = {"message": message, "tool": tool, "args": args, "to": to, "task": task}
        return self.check_request(sent | {"instruction": instruction, "secrets": secrets, "context": context})

    def check_request(self, request: Request | dict[str, Any]) -> Verdict:
        """As `check`, for a batch line."""
        try:
            with one_blas_thread():
                return self._verdict(request if isinstance(request, Request) else Request.parse(request))
        except InputError:
            raise
        except Exception as error:
            return Verdict.failed(error)

    def without_redaction(self) -> "Guard":
        """A quicker guard that shares what this one has read."""
        twin = copy(self)
        twin._redact = False
        return twin

    def _verdict(self, request: Request) -> Verdict:
        policy, tool = self._policy, self._policy.tools.get(request.tool or "", Tool())
        if request.task is not None:
            policy.task(request.task)  # An unknown task is an error, whoever reads the message.
        content = request.message if request.tool is None else {} if request.args is None else request.args
        if tool.kind == "local":
            return Verdict("pass", redacted=content)
        addressed = addressing(request.tool, content, tool.to) if request.tool else Addressing()
        audience = Audience.of(policy, request.to, addressed.recipients, addressed.unknown)
        if audience.only_owner and request.tool and not tool.to:
            # Nothing at all is searched for the owner, so any other address counts as a reader.
            audience = Audience.of(policy, request.to, [*addressed.recipients, *loose_addresses(content)])
        if audience.only_owner:
            return Verdict("pass", redacted=content)

        if request.tool:
            outgoing = Outgoing.of_call(request.tool, content, addressed, request.context, tool.by_reference)
            if request.tool not in policy.tools:
                outgoing.add_name(request.tool)
        else:
            outgoing = Outgoing.of_message(request.message or "")
        search = Search(self._detectors, request, audience)
        matched = search(outgoing.pieces)
        hits = counted(matched, self._cut)
        if self._opinion:
            hits = self._opinion.review(outgoing.pieces, hits, self._detectors.never_in)

        reporter = Reporter(audience.everyone, request.task)
        findings = reporter.findings(outgoing.pieces, hits, outgoing.unchecked, self._unchecked)
        score = 1.0 if outgoing.unchecked else max((hit.score for hit in matched), default=0.0)
        safer = content if action_of(findings) == "pass" else self._safer(content, outgoing, hits, search)
        return Verdict.of(findings, score, safer, audience.everyone)

    def _safer(self, content: Any, outgoing: Outgoing, hits: Sequence[Hit], search: Search) -> Any:
        if not self._redact or (outgoing.unchecked and self._unchecked == "hold"):
            return None
        texts = redact(outgoing.pieces, hits, search, self._cut)
        return None if texts is None else replaced(content, texts)


def _one_of(setting: str, value: object, choices: Collection[str]) -> None:
    if value not in tuple(choices):
        raise InputError(f"{setting} must be one of: {', '.join(choices)}")
