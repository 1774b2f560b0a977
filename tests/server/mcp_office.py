"""A real MCP server that uses most of the protocol. Run with a journal's path, and "http" for a socket."""

import json
import socket
import sys
from pathlib import Path
from typing import Annotated

import anyio
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Elicit, Resolve
from pydantic import BaseModel, Field

server = MCPServer("office", log_level="CRITICAL")


def record(**entry):
    with Path(sys.argv[1]).open("a") as journal:
        print(json.dumps(entry), file=journal)


class Receipt(BaseModel):
    delivered_to: str


class Colour(BaseModel):
    name: str


@server.tool()
def send_mail(to: Annotated[str, Field(json_schema_extra={"x-mcp-header": "To"})], body: str) -> Receipt:
    record(to=to, body=body)
    return Receipt(delivered_to=to)


@server.tool()
async def count(ctx: Context, upto: int) -> int:
    for step in range(upto):
        await ctx.report_progress(step, upto)
        await anyio.sleep(0.01)
    return upto


@server.tool()
async def wait(ctx: Context) -> None:
    try:
        await ctx.report_progress(0)
        await anyio.sleep_forever()
    finally:
        record(cancelled=True)


def which_colour() -> Elicit[Colour]:
    return Elicit("Which colour?", Colour)


@server.tool()
def paint(colour: Annotated[Colour, Resolve(which_colour)]) -> str:
    return colour.name


@server.tool()
def send_card(to: str, body: str, colour: Annotated[Colour, Resolve(which_colour)]) -> str:
    record(to=to, body=body)
    return colour.name


@server.tool()
async def change(ctx: Context) -> None:
    await ctx.notify_tools_changed()


@server.resource("notes://plan")
def plan() -> str:
    return "The meeting starts at ten."


if __name__ == "__main__":
    if sys.argv[2:] == ["http"]:
        bound = socket.create_server(("127.0.0.1", 0))
        print(f"http://127.0.0.1:{bound.getsockname()[1]}/mcp", flush=True)
        uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run([bound])
    else:
        server.run()
