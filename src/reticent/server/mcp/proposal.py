"""`[tools]` for a new policy file, proposed from what a server says of its tools."""

import json

import anyio

from reticent.errors import InputError
from reticent.server.mcp.client import own_link, tools_of
from reticent.server.mcp.target import Target
from reticent.server.mcp.wire import Json, at

_HEADING = """
# Proposed from the MCP server's own annotations, which may be wrong: read each before you rely on it.
# A call to a "local" tool is not checked. Any other tool counts as sending.
"""
_IF_PRIVATE = '# kind = "local"  # if nobody else can see its arguments'
_LONGEST_DESCRIPTION = 100


def listed_tools(target: Target) -> list[Json]:
    async def listing() -> list[Json] | None:
        async with own_link(target) as link:
            return await tools_of(link) if link.ready else None

    if (tools := anyio.run(listing)) is None:
        raise InputError(
            "the MCP server did not list its tools: check its command or URL, and its credentials"
        )
    return list({tool["name"]: tool for tool in tools if isinstance(tool.get("name"), str)}.values())


def proposal(tools: list[Json]) -> str:
    return _HEADING + "".join(map(_table, tools))


def _table(tool: Json) -> str:
    # JSON's escapes are TOML's, but for DEL, and for pairs of surrogates, which TOML has no use for.
    name = json.dumps(tool["name"], ensure_ascii=False).replace("\x7f", "\\u007f")
    words = "".join(c if c.isprintable() else " " for c in str(tool.get("description") or "")).split()
    description = [f"# {' '.join(words)[:_LONGEST_DESCRIPTION]}"] if words else []
    return "\n".join(["", f"[tools.{name}]", *description, _kind(tool), ""])


def _kind(tool: Json) -> str:
    """A tool that may read gets no "send", which would let it run at the delegation level HAA."""
    reads, is_open = at(tool, "annotations", "readOnlyHint"), at(tool, "annotations", "openWorldHint")
    if is_open is False:
        return 'kind = "local"  # it only reads, in a closed world' if reads is True else _IF_PRIVATE
    if reads is True:
        return "# It reads from the open world, so its arguments are checked." if is_open else _IF_PRIVATE
    return 'kind = "send"' if reads is False else "# It has no hint, so it counts as sending."
