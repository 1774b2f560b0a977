"""One claimed call: make it once, work out how it ended, and record that."""

import logging
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

import anyio
import mcp_types as codes
from anyio.to_thread import run_sync

from reticent.errors import StoreError
from reticent.review.gate import Gate
from reticent.review.hold import NEEDS_CLIENT, SERVER_REFUSED, Hold, Sending, State
from reticent.review.holds import SENDING_SECONDS
from reticent.server.mcp.client import ask
from reticent.server.mcp.link import Exchange, Link
from reticent.server.mcp.wire import CALL, Json, RpcError, at, encoded, stateless_version

CALL_SECONDS = SENDING_SECONDS / 2
CONTINUATION = {"inputResponses", "requestState"}  # what a client adds when the server has asked for input
_FINISH_TRIES, _FINISH_PAUSE = 5, 0.4
_MAX_STORED_BYTES = 4 * 2**20
# The HTTP transport makes these up too, when an answer is lost or comes from a gateway.
_UNCERTAIN = {
    codes.CONNECTION_CLOSED,
    codes.REQUEST_TIMEOUT,
    codes.PARSE_ERROR,
    codes.INVALID_REQUEST,
    codes.INTERNAL_ERROR,
}
_REFUSED = {
    codes.METHOD_NOT_FOUND,
    codes.INVALID_PARAMS,
    codes.HEADER_MISMATCH,
    codes.UNSUPPORTED_PROTOCOL_VERSION,
}
_FOR_THE_CLIENT = {codes.MISSING_REQUIRED_CLIENT_CAPABILITY, codes.URL_ELICITATION_REQUIRED}
_FAILED = "the tool answered with an error, so it may have done nothing"

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Ending:
    """`result` is what a repeat gets. While it is `sending`, that is the server's question to the client."""

    state: State
    result: Json | None = None
    note: str = ""


async def run_errand(
    gate: Gate,
    hold: Hold,
    call: Awaitable[Ending],
    remember: Callable[[Json, str | None, str], Awaitable[None]],
) -> Ending:
    ending = Ending("unknown")
    try:
        with anyio.move_on_after(CALL_SECONDS):
            ending = await call
            with suppress(RpcError):  # No agent has seen it, and a repeat remembers it first.
                await remember({"result": ending.result}, hold.summary["tool"], "the call ran")
    finally:
        if ending.state != "sending":
            with anyio.CancelScope(shield=True):
                await _record(gate, hold, ending)
    return ending


async def call_as_courier(link: Link, sending: Sending, listed: Collection[object]) -> Ending:
    answer = await ask(link, CALL, _params(sending, link.dialect.stateless))
    ending = await _awaited(link, sending, answer)
    # Some servers answer for a tool that they do not have as if it had run and failed.
    if listed and sending.tool not in listed and at(answer, "result", "isError"):
        return Ending("rejected", ending.result, SERVER_REFUSED)
    return ending


async def call_for_client(link: Link, sending: Sending, repeat: Exchange) -> Ending:
    """The approved arguments, with no more of the repeat than the protocol needs."""
    given = repeat.request["params"]
    meta = given["_meta"] if isinstance(given.get("_meta"), dict) else {}
    needed = {
        k: v for k, v in meta.items() if k == "progressToken" or k.startswith("io.modelcontextprotocol/")
    }
    params = _params(sending, bool(stateless_version(repeat.request))) | {"_meta": needed}
    params |= {key: given[key] for key in CONTINUATION & given.keys()}
    answer = await link.request(Exchange(repeat.request | {"method": CALL, "params": params}, repeat.send))
    if at(answer, "result", "resultType") == "input_required":
        return Ending("sending", answer["result"])
    return await _awaited(link, sending, answer)


def _params(sending: Sending, stateless: bool) -> Json:
    as_task = "task" in sending.envelope and not stateless
    return {"name": sending.tool, "arguments": sending.args} | ({"task": {}} if as_task else {})


async def _awaited(link: Link, sending: Sending, answer: Json) -> Ending:
    if "task" not in sending.envelope or not (task := at(answer, "result", "task", "taskId")):
        return _ending(answer)
    ending = _ending(await ask(link, "tasks/result", {"taskId": task}))
    # The task had begun, so no refusal shows that nothing ran.
    return ending if ending.state == "sent" else Ending("unknown", ending.result)


def _ending(answer: Json) -> Ending:
    if error := answer.get("error"):
        code, said = error["code"], _said(f"Error {error['code']}: {error['message']}")
        if code in _FOR_THE_CLIENT:
            return Ending("approved", said, NEEDS_CLIENT)
        if code in _REFUSED:
            return Ending("rejected", said, SERVER_REFUSED)
        return Ending("unknown", said) if code in _UNCERTAIN else Ending("sent", said, _FAILED)
    result = answer["result"]
    if result.get("resultType", "complete") != "complete":
        return Ending("unknown", _said("[Reticent] The server did not finish it, and cannot be asked again."))
    if len(encoded(result)) > _MAX_STORED_BYTES:
        return Ending("sent", _said("[Reticent] The result was too large to keep."))
    return Ending("sent", result, _FAILED if result.get("isError") else "")


def _said(problem: str) -> Json:
    return {"content": [{"type": "text", "text": problem}], "isError": True}


async def _record(gate: Gate, hold: Hold, ending: Ending) -> None:
    """If it cannot be written, the hold turns unknown in time."""
    for attempt in range(_FINISH_TRIES):
        try:
            # A database that is nearly full may still take the state alone.
            await run_sync(gate.end, hold, ending.state, None if attempt > 1 else ending.result, ending.note)
            return
        except StoreError as error:
            log.error("review=%s its end was not recorded: %s", hold.id, error)
            await anyio.sleep(_FINISH_PAUSE)
