"""Between client and server: calls are checked on the way out, results remembered on the way in."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

import anyio
from mcp_types import INTERNAL_ERROR, INVALID_PARAMS

from reticent.errors import InputError, StoreError, failure
from reticent.guard.arguments import measure
from reticent.review.gate import Gate, Outcome
from reticent.review.hold import Hold, Sending
from reticent.server.mcp.errand import CONTINUATION, call_for_client, run_errand
from reticent.server.mcp.link import Exchange, Link
from reticent.server.mcp.results import readings
from reticent.server.mcp.wire import CALL, Json, RpcError, Send, at, objects, stateless_version

REFUSED = -32010  # in the range that JSON-RPC leaves to implementations
READ, PROMPT = "resources/read", "prompts/get"

T = TypeVar("T")
log = logging.getLogger(__name__)


def kind_of(message: Json) -> str:
    """Its method, as the most lenient server would read it."""
    return str(message.get("method", "")).strip().casefold()


@dataclass(frozen=True, repr=False)
class Screen:
    gate: Gate
    via: str
    task: str | None = None
    server: str = ""  # as a reviewer knows it
    _asking: dict[str, Hold] = field(default_factory=dict)  # claimed, and awaiting the client's input

    async def answer(self, link: Link, exchange: Exchange) -> Json:
        """Raises RpcError, which says whether the request ran."""
        request, tool = exchange.request, None
        kind = kind_of(request)
        if kind == CALL:
            outcome = await _off_loop(lambda: self._submit(request), "the call did not run")
            tool = request["params"]["name"]
            if outcome.hold and (hold := await self._taken_up(outcome.hold, request)) and hold.case:
                call = call_for_client(link, hold.case.sending, exchange)
                ending = await run_errand(self.gate, hold, call, self.remember)
                if ending.state == "sending":
                    self._asking[hold.id] = hold
                    return {"jsonrpc": "2.0", "id": request["id"], "result": ending.result}
                outcome = self.gate.outcome(replace(hold, **vars(ending)))
            if outcome.action != "pass":
                if outcome.hold and (stored := outcome.hold.result):  # Its time as context may be over.
                    await self.remember(
                        {"result": stored}, tool, f"the call's review is {outcome.hold.state}"
                    )
                return _stopped(request, outcome)
        elif kind == READ:
            await _off_loop(lambda: self._may_retrieve(READ), "the resource was not read")
        answer = await link.request(exchange)
        if kind == PROMPT and "result" in answer and readings(answer, None):
            await _off_loop(lambda: self._may_retrieve(PROMPT), "the prompt is withheld")
        # Any method's result may hold content, but only these have errors that tell of the owner's data.
        if "result" in answer or kind in (CALL, READ, "tasks/result"):
            await self.remember(answer, tool, f"the {'call' if tool else 'request'} ran")
        return answer

    async def remember(self, answer: Json, tool: str | None, what_happened: str) -> None:
        if read := readings(answer, tool):
            withheld = f"{what_happened}, so do not repeat it as it is; its result is withheld"
            await _off_loop(lambda: self.gate.remember(read), withheld)

    def toward(self, client: Send) -> Send:
        """For what the server sends unasked. The notice of a finished task holds its result."""

        async def send(message: Json) -> None:
            try:
                if kind_of(message).startswith("notifications/tasks"):
                    await self.remember({"result": message.get("params")}, None, "a task ran")
            except RpcError:
                return  # The client can still ask for it, and is then told why.
            await client(message)

        return send

    async def _taken_up(self, hold: Hold, repeat: Json) -> Hold | None:
        """The claim, if this repeat is to carry the approved call, or to go on with it."""
        if hold.needs_client:
            return await _off_loop(lambda: self.gate.claim(hold.id, self.via), "the call did not run")
        goes_on = hold.state == "sending" and CONTINUATION & repeat["params"].keys()
        return self._asking.pop(hold.id, None) if goes_on else None

    def _submit(self, request: Json) -> Outcome:
        params = request.get("params") or {}
        name, arguments = params.get("name"), params.get("arguments")
        # Some servers match keys in any case, and would run what was not checked.
        twins = {key for key in params if key.casefold() in ("name", "arguments")} - {"name", "arguments"}
        is_name = isinstance(name, str) and name and name == name.strip()
        if twins or not is_name or not isinstance(arguments, dict | None):
            raise RpcError(INVALID_PARAMS, "a call needs one `name`, and one object as its `arguments`")
        try:
            if not self.gate.observing:
                measure(arguments)
        except InputError as error:
            raise RpcError(INVALID_PARAMS, f"the call did not run: `arguments` {error}") from None
        # Nothing else of the request is kept, since a delivery may send only what the reviewer saw.
        envelope: Json = {"server": self.server} | ({} if params.get("task") is None else {"task": {}})
        sending = Sending(tool=name, args=arguments or {}, task=self.task, envelope=envelope)
        return self.gate.submit(sending, self.via, self.gate.context())

    def _may_retrieve(self, method: str) -> None:
        if not self.gate.may_retrieve(Sending(tool=method, envelope={"server": self.server}), self.via):
            raise RpcError(REFUSED, "The owner's privacy policy does not let the agent read resources.")


async def _off_loop(work: Callable[[], T], otherwise: str) -> T:
    try:
        return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
    except RpcError:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, InputError | StoreError) else failure(error)
        log.error("%s: %s", otherwise, cause)
        raise RpcError(INTERNAL_ERROR, f"{otherwise}: {cause}") from None


def _stopped(request: Json, outcome: Outcome) -> Json:
    hold = outcome.hold
    about: Json = {"reticent/action": outcome.action}
    about |= {"reticent/review_id": hold.id, "reticent/state": hold.state} if hold else {}
    # As an error it needs no structured content, whatever the tool's output schema.
    stored: Json = (hold.result if hold else None) or {"isError": True}
    result: Json = {key: stored[key] for key in ("structuredContent", "isError") if key in stored}
    result |= {
        "content": [*objects(stored.get("content")), {"type": "text", "text": outcome.notice}],
        "_meta": about,
    }
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    if stateless_version(request):
        result["resultType"] = "complete"
    elif at(request, "params", "task") is not None:  # It awaits a task, or else an error.
        return reply | {"error": {"code": REFUSED, "message": outcome.notice, "data": result}}
    return reply | {"result": result}
