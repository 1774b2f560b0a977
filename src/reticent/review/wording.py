"""A hold's state and items in words, for the terminal and the page."""

from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reticent.review.hold import Hold

_STATES = {
    "held": "It awaits your decision.",
    "sending": "It is being sent.",
    "sent": "It has been sent.",
    "unknown": "It was cut off while being sent. It will not be sent again, so check whether it arrived.",
    "rejected": "It will not be sent.",
    "expired": "Its time ran out, and it will not be sent.",
}
_ITEMS = {"context": "something that the agent read", "secrets": "a secret given with the request"}
_COLLECTED = "the agent's code collects it from `reticent serve`"
_DELIVERY = {
    "chat": "`reticent serve` returns it in that conversation's next reply, or the agent's code collects it",
    "check": _COLLECTED,
    "mcp": "the MCP proxy that held it runs the call: shortly if it is running, or else at its next start",
}


def when(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")


def what_next(hold: "Hold") -> str:
    if hold.needs_client:
        return "It has not run yet: ask the agent to make the same call again."
    if hold.state != "approved":
        return _STATES[hold.state]
    return f"After a last check, {_DELIVERY.get(hold.via.partition(':')[0], _COLLECTED)}."


def in_words(item: str) -> str:
    return _ITEMS.get(item, item)
