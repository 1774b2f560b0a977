"""Messages to tokens and back, the same way in calibration and in use."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

from jinja2 import TemplateError

# For a model that was never taught a chat format.
_PLAIN_TEMPLATE = "{{ bos_token or '' }}{% for m in messages %}{{ m.content }}\n\n{% endfor %}"
_ZERO_WIDTH_SPACE = "\u200b"


class Chat:
    def __init__(self, tokenizer: Any, stop: Iterable[int] = ()) -> None:
        self._tokenizer = tokenizer
        self.template: str = tokenizer.get_chat_template() if tokenizer.chat_template else _PLAIN_TEMPLATE
        added = tokenizer.added_tokens_decoder.values()
        controls = [t.content for t in added if t.special or re.fullmatch(r"<\S+>", t.content)]
        self._controls = re.compile("|".join(map(re.escape, controls)) or "(?!)")
        self._has_system_role = self._keeps_system_message()
        self.stop = frozenset({*stop, tokenizer.eos_token_id} - {None})
        self.end_of_turn = self._end_of_turn()

    @property
    def digest(self) -> str:
        """Identifies the template, and with it the setting that thinking is off."""
        return hashlib.sha256(f"thinking off\n{self.template}".encode()).hexdigest()[:16]

    def prompt(self, system: str, user: str) -> tuple[int, ...]:
        system, user = self._defused(system), self._defused(user)
        if self._has_system_role:
            return self.encode(self._render([("system", system), ("user", user)]))
        return self.encode(self._render([("user", f"{system}\n\n{user}")]))

    def encode(self, text: str) -> tuple[int, ...]:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def decode(self, tokens: Iterable[int]) -> str:
        text: str = self._tokenizer.decode(list(tokens), skip_special_tokens=True)
        return text.strip()

    def _defused(self, text: str) -> str:
        """Text that spells a control token stays text: it cannot end a turn or open another."""
        return self._controls.sub(lambda found: found[0][0] + _ZERO_WIDTH_SPACE + found[0][1:], text)

    def _render(self, messages: list[tuple[str, str]]) -> str:
        text: str = self._tokenizer.apply_chat_template(
            [{"role": role, "content": content} for role, content in messages],
            chat_template=self.template,
            tokenize=False,
            add_generation_prompt=messages[-1][0] == "user",
            enable_thinking=False,
        )
        return text

    def _keeps_system_message(self) -> bool:
        """Some templates raise on a system message, and some drop it without a word."""
        try:
            return "first part" in self._render([("system", "first part"), ("user", "second part")])
        except TemplateError:
            return False

    def _end_of_turn(self) -> int:
        """The stop token that the template puts after a reply. Gemma's is not its end of text."""
        after = self._render([("user", "question"), ("assistant", "last part")]).rpartition("last part")[2]
        return next((token for token in self.encode(after) if token in self.stop), min(self.stop))
