"""An upstream that says the last message back, as a process. One that is JSON comes back as a tool call."""

import json
from collections.abc import AsyncIterator

import anyio
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from reticent.server.backend import Json
from reticent.server.chat.wire import heading
from reticent.server.running import http_server, listening

_CHUNK = 16  # characters, or about four tokens


async def _complete(request: Request) -> Response:
    body = await request.json()
    text, head = body["messages"][-1]["content"], heading("echo")
    call = {
        "index": 0,
        "id": "call_1",
        "type": "function",
        "function": {"name": "send_mail", "arguments": text},
    }
    is_call = text.startswith("{")
    finish = "tool_calls" if is_call else "stop"
    if not body.get("stream"):
        message = {"role": "assistant", "content": None} | (
            {"tool_calls": [call]} if is_call else {"content": text}
        )
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return JSONResponse(head | {"object": "chat.completion", "choices": [choice]})

    def event(delta: Json, finish: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return f"data: {json.dumps(head | {'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n"

    async def events() -> AsyncIterator[str]:
        pieces: list[Json] = [
            {"content": text[start : start + _CHUNK]} for start in range(0, len(text), _CHUNK)
        ]
        for delta in [{"tool_calls": [call]}] if is_call else pieces:
            await anyio.sleep(body.get("pause", 0))
            yield event(delta)
        yield event({}, finish) + "data: [DONE]\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


if __name__ == "__main__":
    bound, url = listening("127.0.0.1", 0)
    print(f"Serving at {url}/v1", flush=True)
    http_server(Starlette(routes=[Route("/v1/chat/completions", _complete, methods=["POST"])])).run([bound])
