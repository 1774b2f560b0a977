"""A model on any OpenAI-compatible server, for the prompt-only methods and for the judge."""

import os
import re
import time

import httpx2

from reticent.bench.record import digest
from reticent.engine import Identity
from reticent.errors import InputError
from reticent.language.prompt import Reply, Turn
from reticent.server.border import is_loopback

REQUESTS_AT_ONCE = 4
PAUSES = (1, 2, 4, 8, 16, 32)  # seconds before each further try
_LONGEST_PAUSE = 120
_ADVICE = {400: "check the model's name", 404: "check the URL and the model's name"}


class Hosted:
    """`flag` is the option that gave the URL, and `key_variable` holds the key, if one is needed."""

    def __init__(self, url: str, model: str, flag: str, key_variable: str) -> None:
        try:
            base = httpx2.URL(url.strip())
        except httpx2.InvalidURL:
            base = httpx2.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise InputError(f"{flag} must be the API's base URL, like http://localhost:11434/v1")
        if not re.fullmatch(r"[!-~]*", key := os.environ.get(key_variable, "").strip()):
            raise InputError(f"{key_variable} has a space or an odd character in it: set it again")
        path = base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._url, self._flag, self._key_variable = base.copy_with(path=path), flag, key_variable
        # The URL may hold a password, so a record gets only a digest of where the server is.
        self.identity = Identity(model, "hosted", digest([model, base.host, base.port, path]), "")
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(300, connect=10),
            trust_env=not is_loopback(base.host),  # Text for this machine must not go through a proxy.
        )

    def reply(self, turn: Turn) -> Reply:
        """A failure stops the run. It is never scored as a reply."""
        messages = [{"role": role, "content": text} for role, text in vars(turn.prompt).items()]
        body = {"model": self.identity.name, "messages": messages, "temperature": 0}
        response = self._post(body | {"max_tokens": turn.max_tokens})
        try:
            choice = response.json()["choices"][0]
            text = choice["message"].get("content") or choice["message"].get("refusal") or ""
            return Reply(
                text.strip().encode(errors="replace").decode(), choice.get("finish_reason") == "length"
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._error("sent no chat completion", "check the URL") from None

    def _post(self, body: dict[str, object]) -> httpx2.Response:
        pauses = iter(PAUSES)
        while True:
            asked = ""
            try:
                response = self._client.post(self._url, json=body)
            except httpx2.ConnectError:
                raise self._error("cannot be reached", "check the URL, and that it is running") from None
            except httpx2.RequestError as error:
                fault = f"failed ({type(error).__name__})"
            else:
                if response.is_success:
                    return response
                status, asked = response.status_code, response.headers.get("retry-after", "")
                fault = f"answered with status {status}"  # Its words may quote the prompt.
                if status < 500 and status not in (408, 429):
                    raise self._error(fault, _ADVICE.get(status, f"check the URL and {self._key_variable}"))
            if (pause := next(pauses, None)) is None:
                raise self._error(fault, "run the same command later to resume")
            time.sleep(min(float(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)

    def _error(self, fault: str, fix: str) -> InputError:
        return InputError(f"the server at {self._flag} {fault}: {fix}")
