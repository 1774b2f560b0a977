"""What writes the replies: a local model or an upstream server. Its output is screened afterwards."""

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from reticent.policy import Policy

Json = dict[str, Any]  # an object of OpenAI's wire format, which may hold keys that we do not know


@dataclass(frozen=True, repr=False)
class Asked:
    """A Chat Completions request. `body["messages"]` is a list of objects, each with a `role`."""

    body: Json
    person: str  # an id; nothing cached for one person may serve another
    policy: Policy
    to: tuple[str, ...] = ()  # who reads the reply's text; none is a stranger
    task: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)  # those that may go upstream
    observing: bool = False  # Nothing is to be stopped, so nothing is masked.


@dataclass(frozen=True, repr=False)
class Reply:
    """A chat completion, or its chunks. Closing the generator stops the work behind it."""

    body: Json | AsyncGenerator[Json, None]
    headers: Mapping[str, str] = field(default_factory=dict)


class UpstreamError(Exception):
    """An error that the upstream itself sent. Its body may quote what the model wrote."""

    def __init__(self, status: int, body: Json, headers: Mapping[str, str]) -> None:
        super().__init__(f"the upstream answered with an error ({status})")
        self.status, self.body, self.headers = status, body, headers


class Backend(Protocol):
    """Bad input raises InputError, before any chunk. Cancelling a call stops its work."""

    async def reply(self, asked: Asked) -> Reply: ...

    async def models(self, headers: Mapping[str, str]) -> Json: ...

    async def aclose(self) -> None: ...
