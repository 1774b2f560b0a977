"""Screens a stream. Text goes as soon as it may; tool calls and the rest wait for the end."""

from collections import defaultdict
from collections.abc import AsyncIterator
from functools import cached_property

from anyio.to_thread import run_sync

from reticent.server.backend import Json
from reticent.server.chat.gathering import Gathered
from reticent.server.chat.release import Release, restricted_values
from reticent.server.chat.screen import HEADING, SPOKEN, Screen
from reticent.server.chat.wire import as_chunks, as_reply, is_text, texts_of, without

_REASONING = ("reasoning_content", "reasoning")
_CALLS = ("tool_calls", "function_call")


class ScreenedStream:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._flows = screen.private or screen.observing
        self._reply: Json = {}
        self._gathered: dict[int, Gathered] = {}
        self._releases: dict[int, dict[str, Release]] = defaultdict(dict)

    async def chunks(self, source: AsyncIterator[Json]) -> AsyncIterator[Json]:
        """If `source` raises, whatever has not been released never is."""
        async for chunk in source:
            chunk = as_reply(chunk)
            self._reply |= {
                k: v for k, v in without(chunk, "choices", "obfuscation").items() if v is not None
            }
            ready = [await self._take(choice) for choice in chunk.get("choices") or ()]
            if choices := [choice for choice in ready if choice["delta"]]:
                head = {key: chunk[key] for key in HEADING if key in chunk}
                yield head | {"choices": choices}
        for chunk in as_chunks(await run_sync(self._ending)):
            yield chunk

    async def _take(self, choice: Json) -> Json:
        """The part of a choice that may go now."""
        index, delta = choice.get("index") or 0, dict(choice.get("delta") or {})
        now: Json = {} if index in self._gathered else {"role": "assistant"}
        gathered = self._gathered.setdefault(index, Gathered())
        later = without(delta, "role")
        if isinstance(parts := delta.get("content"), list):
            delta["content"] = "".join(texts_of(parts))
            later["content"] = [
                part for part in parts if isinstance(part, dict) and not is_text(part)
            ] or None
        for key in (*_REASONING, *SPOKEN):
            if isinstance(text := delta.get(key), str):
                later = without(later, key) if later[key] is text else later
                now |= await self._released(index, key, text) if text else {}
        passed = {"index": index, "delta": now, "finish_reason": None}
        if self._flows and now.keys() - {"role"} and not any(delta.get(key) for key in _CALLS):
            passed["logprobs"], choice = choice.get("logprobs"), without(choice, "logprobs")
        gathered.add(choice, later)
        return passed

    async def _released(self, index: int, key: str, text: str) -> Json:
        releases, now = self._releases[index], {}
        if key not in releases:
            if (
                key in SPOKEN and not self._flows
            ):  # The reasoning has ended, and must not come after the answer.
                now = {k: await run_sync(releases[k].take, True) for k in _REASONING if k in releases}
            releases[key] = Release(self._screen.passes, self._values)
        if self._flows:
            releases[key].skip(text)
            now[key] = text
        elif releases[key].add(text):
            now[key] = await run_sync(releases[key].take)
        return {key: text for key, text in now.items() if text}

    def _ending(self) -> Json:
        choices = []
        for index, gathered in self._gathered.items():
            choice: Json = gathered.choice() | {"index": index}
            message = choice["message"]
            for key, release in self._releases[index].items():
                if key in SPOKEN or not release.stopped:
                    parts = message.get(key)
                    message[key] = [{"type": "text", "text": release.rest}, *parts] if parts else release.rest
            choices.append(choice)
        sent = {index: {k: r.sent for k, r in releases.items()} for index, releases in self._releases.items()}
        ending = self._screen.completion(self._reply | {"choices": choices}, sent)
        for choice in ending["choices"]:
            del choice["message"]["role"]
        return ending

    @cached_property
    def _values(self) -> list[str]:
        about = self._screen.about
        return restricted_values(self._screen.policy, about.to, about.task)
