"""Deltas as OpenAI's chunks, or gathered into one completion."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field

from reticent.server.backend import Json
from reticent.server.chat.wire import heading


@dataclass(frozen=True)
class Step:
    """What one token added to a choice. A choice's last step has its finish reason."""

    choice: int
    deltas: list[Json] = field(repr=False)
    finish: str | None
    tokens: int = 1


Steps = AsyncGenerator[Step, None]


class Wire:
    def __init__(self, model: str, choices: int, prompt_tokens: int) -> None:
        self._head = heading(model)
        self._choices, self._prompt_tokens = range(choices), prompt_tokens

    async def chunks(self, steps: Steps, with_usage: bool) -> AsyncGenerator[Json, None]:
        head = self._head | {"object": "chat.completion.chunk"} | ({"usage": None} if with_usage else {})

        def chunk(index: int, delta: Json, finish: str | None = None) -> Json:
            choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": finish}
            return head | {"choices": [choice]}

        tokens = 0
        async with aclosing(steps):
            for index in self._choices:
                yield chunk(index, {"role": "assistant", "content": ""})
            async for step in steps:
                tokens += step.tokens
                for delta in step.deltas:
                    yield chunk(step.choice, delta)
                if step.finish:
                    yield chunk(step.choice, {}, step.finish)
        if with_usage:
            yield head | {"choices": [], "usage": self._usage(tokens)}

    async def completion(self, steps: Steps) -> Json:
        deltas: list[list[Json]] = [[] for _ in self._choices]
        finishes, tokens = {}, 0
        async with aclosing(steps):
            async for step in steps:
                deltas[step.choice] += step.deltas
                finishes[step.choice] = step.finish
                tokens += step.tokens
        choices = [
            {"index": i, "message": _message(deltas[i]), "logprobs": None, "finish_reason": finishes[i]}
            for i in self._choices
        ]
        return self._head | {"object": "chat.completion", "choices": choices, "usage": self._usage(tokens)}

    def _usage(self, tokens: int) -> Json:
        prompt = self._prompt_tokens
        return {"prompt_tokens": prompt, "completion_tokens": tokens, "total_tokens": prompt + tokens}


def _message(deltas: list[Json]) -> Json:
    content = "".join(delta.get("content", "") for delta in deltas)
    message: Json = {"role": "assistant", "content": content, "refusal": None}
    if calls := [call for delta in deltas for call in delta.get("tool_calls", ())]:
        unnumbered = [{key: value for key, value in call.items() if key != "index"} for call in calls]
        message |= {"content": content or None, "tool_calls": unnumbered}
    return message
