"""A client's conversation as the model sees it: with only the values that may go."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from reticent.engine import Chat
from reticent.engine.chat import TOOL_CALL, rewritten
from reticent.errors import InputError
from reticent.language.clearance import Clearance
from reticent.language.prompt import writing_message
from reticent.server.backend import Json
from reticent.server.local.request import UPSTREAM, Function, Message, Request

Withhold = Callable[[str], str]
INSTRUCTING = ("system", "developer")


def prompt(
    request: Request, clearance: Clearance, withhold: Withhold, chat: Chat, context: int
) -> tuple[int, ...]:
    """Leaves room in `context` for one token at least."""
    if request.offered and not chat.takes_tools:
        raise InputError(
            f"this model's chat template takes no tools in the {TOOL_CALL} format: leave them out, {UPSTREAM}"
        )
    try:
        # Withholding and tokenising cost time for each character, so a hopeless request gets neither.
        hopeless = len(request.messages) > context or chat.surely_exceeds(_all_text(request), context)
        tokens = () if hopeless else _rendered(request, clearance, cache(withhold), chat)
    except RecursionError:
        raise InputError("a tool's parameters or arguments are nested too deeply: flatten them") from None
    except UnicodeError:
        raise InputError("the messages or tools are not valid Unicode: send them as UTF-8") from None
    if hopeless or len(tokens) >= context:
        raise InputError(
            f"the messages, with the profile, exceed the model's context length of {context:,} tokens: "
            "shorten them"
        )
    return tokens


def opening(request: Request) -> str:
    """How a reply begins if it must be a call."""
    if not request.must_call:
        return ""
    only, *others = request.offered
    return f'{TOOL_CALL}\n{{"name":' + ("" if others else f' {json.dumps(only.name)}, "arguments":')


def _rendered(request: Request, clearance: Clearance, withhold: Withhold, chat: Chat) -> tuple[int, ...]:
    # Many templates take one system message, at the start.
    system = [writing_message(clearance.values, clearance.task)]
    system += [withhold(message.content) for message in request.messages if message.role in INSTRUCTING]
    spoken = [message for message in request.messages if message.role not in INSTRUCTING]
    turns = [turn for message in spoken for turn in _turns(message, withhold, chat.takes_tools)]
    tools = [_tool(function, withhold) for function in request.offered]
    start = opening(request).removeprefix(TOOL_CALL)
    start = start and TOOL_CALL + chat.defused(withhold(start))
    return chat.conversation("\n\n".join(system), turns, tools, start)


def _turns(message: Message, withhold: Withhold, takes_tools: bool) -> list[Json]:
    role, text = message.role, withhold(message.content or message.refusal)
    calls = [(withhold(c.function.name), withhold(_unescaped(c.function))) for c in message.tool_calls]
    if takes_tools:
        made = [{"type": "function", "function": {"name": n, "arguments": _parsed(a)}} for n, a in calls]
        return [{"role": role, "content": text, **({"tool_calls": made} if made else {})}]
    # Other templates would drop these turns, or refuse them. A small model copies a call told as its own.
    if role == "tool":
        return [{"role": "user", "content": f"Result: {text}"}]
    told = [
        {"role": "user", "content": f"The tool {name} was run on {arguments}"} for name, arguments in calls
    ]
    return [{"role": role, "content": text}, *told] if text or not told else told


def _tool(function: Function, withhold: Withhold) -> Json:
    parts = {"name": function.name, "description": function.description, "parameters": function.parameters}
    return {"type": "function", "function": {key: rewritten(part, withhold) for key, part in parts.items()}}


def _unescaped(function: Function) -> str:
    """A call's arguments in the spelling that the template will give them, which is the one to search."""
    arguments = _parsed(function.arguments)
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _parsed(arguments: str) -> Json | str:
    with suppress(ValueError):
        if isinstance(parsed := json.loads(arguments), dict):
            return parsed
    return arguments


def _all_text(request: Request) -> str:
    """Raises UnicodeError for half a surrogate pair, which no tokenizer takes."""
    texts = [message.content or message.refusal for message in request.messages]
    texts += [c.function.name + _unescaped(c.function) for m in request.messages for c in m.tool_calls]
    texts += [f.name + f.description + json.dumps(f.parameters, ensure_ascii=False) for f in request.offered]
    return "\n".join(texts).encode().decode()
