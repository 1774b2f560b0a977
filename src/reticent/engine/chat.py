"""Messages to tokens and back, the same way in calibration and in use."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from jinja2 import TemplateError

from reticent.errors import InputError

# For a model that was never taught a chat format.
_PLAIN_TEMPLATE = "{{ bos_token or '' }}{% for m in messages %}{{ m.content }}\n\n{% endfor %}"
_ZERO_WIDTH_SPACE = "\u200b"
_SLICE = 8192  # characters
TOOL_CALL, TOOL_CALL_END = "<tool_call>", "</tool_call>"

Message = dict[str, Any]  # as chat templates take it: a role, text as content, and perhaps tool calls


class Chat:
    def __init__(self, tokenizer: Any, stop: Iterable[int] = ()) -> None:
        self.tokenizer = tokenizer
        self.template: str = tokenizer.get_chat_template() if tokenizer.chat_template else _PLAIN_TEMPLATE
        added = tokenizer.added_tokens_decoder.values()
        controls = [t.content for t in added if t.special or re.fullmatch(r"<\S+>", t.content)]
        self._controls = re.compile("|".join(map(re.escape, controls)) or "(?!)")
        self._has_system_role = self._keeps_system_message()
        self.takes_tools = self._asks_for_tagged_calls()
        self.stop = frozenset({*stop, tokenizer.eos_token_id} - {None})
        self.end_of_turn = self._end_of_turn()
        # What a plain text begins with in training: a beginning-of-text token, or nothing.
        self.opening = tuple(token for token in tokenizer.encode("a")[:1] if token == tokenizer.bos_token_id)

    @property
    def digest(self) -> str:
        """Identifies the template, and with it the setting that thinking is off."""
        return hashlib.sha256(f"thinking off\n{self.template}".encode()).hexdigest()[:16]

    def prompt(self, system: str, user: str) -> tuple[int, ...]:
        return self.conversation(system, [_message("user", user)])

    def conversation(
        self, system: str, turns: Sequence[Message], tools: Sequence[dict[str, Any]] = (), opening: str = ""
    ) -> tuple[int, ...]:
        """The prompt for the next reply, which is made to begin with `opening`."""
        messages = _alternating([_message("system" if self._has_system_role else "user", system), *turns])
        messages, tools = rewritten([messages, list(tools)], self.defused)
        try:
            text = self._render(messages, tools)
        except (TemplateError, TypeError):  # Its words may quote a message.
            raise InputError(
                "the model's chat template refuses these messages: start with a user turn, and take turns"
            ) from None
        return self.encode(text + opening)

    def surely_exceeds(self, text: str, limit: int) -> bool:
        """Whether `text` has more than `limit` tokens. It reads no further than it takes to tell."""
        tokens = 0
        for start in range(0, len(text) if len(text) > limit else 0, _SLICE):
            tokens += len(self.encode(text[start : start + _SLICE])) - 8  # A cut word takes a few more.
            if tokens > limit:
                return True
        return False

    def encode(self, text: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def decode(self, tokens: Iterable[int]) -> str:
        text: str = self.tokenizer.decode(list(tokens), skip_special_tokens=True)
        return text.strip()

    def spelt(self, tokens: Sequence[int]) -> str:
        """As `decode`, but with white space left as it is, so that pieces can be joined."""
        text: str = self.tokenizer.decode(
            list(tokens), skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text

    def defused(self, text: str) -> str:
        """Text that spells a control token stays text: it cannot end a turn or open another."""
        return self._controls.sub(lambda found: found[0][0] + _ZERO_WIDTH_SPACE + found[0][1:], text)

    def _render(self, messages: list[Message], tools: Sequence[object] = (), reply: bool = True) -> str:
        text: str = self.tokenizer.apply_chat_template(
            messages,
            tools=list(tools) or None,
            chat_template=self.template,
            tokenize=False,
            add_generation_prompt=reply,
            enable_thinking=False,
        )
        return text

    def _keeps_system_message(self) -> bool:
        """Some templates raise on a system message, and some drop it without a word."""
        try:
            return "first part" in self._render([_message("system", "first part"), _message("user", "next")])
        except TemplateError:
            return False

    def _asks_for_tagged_calls(self) -> bool:
        """Whether the template shows tools, and asks for calls as Qwen's and Hermes's do."""
        function = {
            "name": "first_tool",
            "description": "",
            "parameters": {"type": "object", "properties": {}},
        }
        try:
            text = self._render([_message("user", "question")], [{"type": "function", "function": function}])
        except (TemplateError, TypeError):
            return False
        return "first_tool" in text and TOOL_CALL in text and '"arguments"' in text

    def _end_of_turn(self) -> int:
        """The stop token that the template puts after a reply. Gemma's is not its end of text."""
        messages = [_message("user", "question"), _message("assistant", "last part")]
        after = self._render(messages, reply=False).rpartition("last part")[2]
        return next((token for token in self.encode(after) if token in self.stop), min(self.stop))


def rewritten(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with every key and text changed. A number that would change becomes text."""
    if isinstance(value, dict):
        return {change(key): rewritten(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [rewritten(item, change) for item in value]
    changed = change(str(value))
    return value if changed == str(value) else changed


def _message(role: str, content: str) -> Message:
    return {"role": role, "content": content}


def _alternating(messages: Sequence[Message]) -> list[Message]:
    """Joins one speaker's turns in a row, which some templates refuse."""
    joined: list[Message] = []
    for (role, has_calls), run in groupby(
        messages, lambda message: (message["role"], "tool_calls" in message)
    ):
        if role == "tool" or has_calls:
            joined += run
        else:
            joined.append(_message(role, "\n\n".join(message["content"] for message in run)))
    return joined
