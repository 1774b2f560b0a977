"""One request and its reply."""

import json
from collections.abc import Mapping

from anyio import CancelScope
from anyio.to_thread import run_sync
from starlette.datastructures import Headers

from reticent.review.gate import Gate
from reticent.review.hold import Hold, Sending
from reticent.server.backend import Asked, Backend, Json, UpstreamError
from reticent.server.chat import conversation
from reticent.server.chat.screen import VIA, Screen, finish_reason
from reticent.server.chat.stream import ScreenedStream
from reticent.server.chat.wire import as_chunks, as_reply, as_request, heading, without
from reticent.server.errors import ApiError
from reticent.server.responding import Responder

_NO_TOKENS = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}


class Exchange:
    """Making one blocks, and raises for a bad request."""

    def __init__(self, gate: Gate, body: object, headers: Headers, forwarded: Mapping[str, str]) -> None:
        self._body = body = as_request(body)
        conversation.refuse_provider_tools(body)
        policy, observing = gate.standing.policy, gate.observing
        to = conversation.readers(policy, headers.getlist("reticent-to"))
        task = conversation.known_task(policy, headers.get("reticent-task"))
        private = gate.is_private(to)
        # What the owner asks for may go. Anyone else in the user's place gets no such say.
        instruction = conversation.last_request(body["messages"]) if private else None
        gate.remember(results := list(conversation.tool_results(body["messages"])))
        self._tools = conversation.tools_offered(body)
        self._asked = Asked(body, gate.person.id, policy, to, task, forwarded, observing)
        about = Sending(to=to, task=task, instruction=instruction)
        form = str((body.get("response_format") or {}).get("type", "text"))[:20]
        read = gate.context(results)
        self.screen = Screen(gate, policy, about, read, private, observing, bool(self._tools), form)

    async def run(self, backend: Backend, responder: Responder) -> None:
        try:
            if delivery := await run_sync(self._delivery):
                await self._whole(delivery, {}, responder)
            else:
                await self._ask(backend, responder)
        except UpstreamError as error:
            await responder.fail(error.status, await run_sync(self._upstream_error, error), error.headers)
        finally:
            with CancelScope(shield=True):
                for hold in self.screen.claimed:
                    await run_sync(self.screen.gate.finish, hold, responder.complete)

    async def _ask(self, backend: Backend, responder: Responder) -> None:
        reply = await backend.reply(self._asked)
        if isinstance(reply.body, dict):
            screened = await run_sync(self.screen.completion, as_reply(reply.body))
            await self._whole(screened, reply.headers, responder)
            return
        try:
            async with responder.stream(reply.headers) as write:
                await ScreenedStream(self.screen, write).run(reply.body)
        finally:
            with CancelScope(shield=True):
                await reply.body.aclose()

    async def _whole(self, completion: Json, headers: Mapping[str, str], responder: Responder) -> None:
        if not self._body.get("stream"):
            await responder.json(200, completion, headers)
            return
        wants_usage = (self._body.get("stream_options") or {}).get("include_usage")
        async with responder.stream(headers) as write:
            for chunk in as_chunks(completion if wants_usage else without(completion, "usage")):
                await write(chunk)

    def _delivery(self) -> Json | None:
        """This conversation's oldest approved hold, as a reply. The model gets its turn after it."""
        gate, mine = self.screen.gate, conversation.holds_in(self._body["messages"])
        for brief in reversed(gate.store.holds.find(gate.person.id, ["approved"], VIA) if mine else []):
            message: Json = {"role": "assistant", "content": None}
            hold = gate.store.holds.get(brief.id) if brief.id in mine else None
            if hold and self._can_take(hold) and self.screen.deliver(hold.id, message):
                choice = {
                    "index": 0,
                    "message": message,
                    "finish_reason": finish_reason(message),
                    "logprobs": None,
                }
                reply = {"object": "chat.completion", "choices": [choice], "usage": _NO_TOKENS}
                return heading(self._body.get("model")) | reply | self.screen.report()
        return None

    def _can_take(self, hold: Hold) -> bool:
        """An agent also sends its history to get a title or a summary, and would not act on a call then."""
        if hold.case is None:
            return False
        sending = hold.case.sending
        if sending.tool is None:
            same_form = sending.envelope["format"] == self.screen.format
            return same_form and set(sending.to) == set(self._asked.to)
        offered = sending.tool in self._tools or not sending.envelope["offered"]
        return offered and conversation.may_call(self._body, sending.tool)

    def _upstream_error(self, error: UpstreamError) -> Json:
        screen, asked = self.screen, self._asked
        if screen.private or screen.observing:
            return error.body
        # The guard alone: an error is no message of the agent's, so delegation does not hold it.
        text = json.dumps(error.body, ensure_ascii=False)
        guard, read = screen.gate.standing.guard.without_redaction(), [r.text for r in screen.read]
        if guard.check(text, to=asked.to, context=read).action == "pass":
            return error.body
        return ApiError(error.status, "upstream_error", f"{error}, whose text did not pass the check").body
