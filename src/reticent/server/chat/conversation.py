"""What a request tells: what the agent has read, who reads the reply, and which holds are its own."""

import re
from collections.abc import Iterator, Sequence

from reticent.errors import InputError
from reticent.guard.arguments import walk
from reticent.policy import Policy
from reticent.policy.recipients import ME, addresses
from reticent.review.hold import HOLD_ID, Reading
from reticent.server.backend import Json
from reticent.server.chat.wire import texts_of

_INSTRUCTION_LENGTH = 8000

# With these a provider sends to, or searches, the outside world before any reply can be checked.
_PROVIDER_TOOLS = re.compile(
    "web_search(?:_options)?|search_(?:parameters|settings|options)|enable_search|plugins|mcp_servers"
    "|data_sources|connectors|compound_custom"
)
_SEARCHING_MODEL = re.compile(
    r":online\b|-search-(?:preview|api)|deep-research|^(?:perplexity/)?sonar\b|^(?:groq/)?compound(?:-mini|-beta|$)",
    re.IGNORECASE,
)
_OFF: tuple[object, ...] = (None, False, [], {"mode": "off"})  # An empty object switches one on.


def refuse_provider_tools(body: Json) -> None:
    causes = [key for key in body if _PROVIDER_TOOLS.fullmatch(key) and body[key] not in _OFF]
    causes += ["an entry of tools"] * (not all(map(_is_the_agents, body.get("tools") or ())))
    fallbacks = body["models"] if isinstance(body.get("models"), list) else []
    causes += ["the model"] * any(_SEARCHING_MODEL.search(str(m)) for m in [body.get("model"), *fallbacks])
    if causes:
        raise InputError(
            f"{causes[0]} asks for a tool that the provider runs itself, such as its web search, which "
            "cannot be checked: offer it as a function that your agent runs"
        )


def _is_the_agents(tool: Json) -> bool:
    kind = tool.get("type", "function")
    others = [
        key for key, value in tool.items() if isinstance(value, dict) and key not in (kind, "cache_control")
    ]
    return kind in ("function", "custom") and kind in tool and not others


def readers(policy: Policy, claimed: Sequence[str]) -> tuple[str, ...]:
    """`claimed` is the agent's word. It can make the reader the owner only if the policy does too."""
    usual = policy.owner.replies_to or ("",)
    found = [address for entry in claimed for address in addresses(entry)]
    mine = {ME, *policy.owner.addresses}
    chosen = [reader for address in found for reader in (usual if address in mine else [address])]
    return tuple(dict.fromkeys(chosen)) or usual


def known_task(policy: Policy, task: str | None) -> str | None:
    if not (task := (task or "").strip()):
        return None
    try:
        return policy.task(task).name
    except InputError:  # Its message would list the owner's tasks.
        raise InputError("there is no task of that name: give a built-in one, or one under [tasks]") from None


def tool_results(messages: Sequence[Json]) -> Iterator[Reading]:
    names: dict[str | None, str | None] = {}
    for message in messages:
        for call in message.get("tool_calls") or ():
            names[call.get("id")] = (call.get("function") or call.get("custom") or {}).get("name")
        if message["role"] in ("tool", "function"):
            tool = names.get(message.get("tool_call_id")) or message.get("name")
            yield from (Reading(text, tool) for text in texts_of(message.get("content")))


def last_request(messages: Sequence[Json]) -> str:
    turn = next((message for message in reversed(messages) if message["role"] == "user"), {})
    return "\n".join(texts_of(turn.get("content")))[:_INSTRUCTION_LENGTH]


def holds_in(messages: Sequence[Json]) -> set[str]:
    """A hold belongs to the conversation that has its notice."""
    said = (message.get("content") for message in messages if message["role"] == "assistant")
    return {found for content in said for text in texts_of(content) for found in HOLD_ID.findall(text)}


def tools_offered(body: Json) -> set[str]:
    tools = [tool.get("function") or tool.get("custom") for tool in body.get("tools") or ()]
    return {
        str(tool.get("name")) for tool in [*tools, *(body.get("functions") or ())] if isinstance(tool, dict)
    }


def may_call(body: Json, tool: str) -> bool:
    """Whether `tool_choice` leaves the model free to call it."""
    choice = body.get("tool_choice") or body.get("function_call")
    return any(found == tool for _, found in walk(choice)) if isinstance(choice, dict) else choice != "none"
