from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context
from typer.core import TyperCommand

from reticent.cli.mcp import ServerHeaders, ServerUrl
from reticent.cli.options import AsJson
from reticent.cli.output import print_json
from reticent.files import require_new, write_private


class WithServerCommand(TyperCommand):
    """Sets aside what follows --, whose first word would be taken for the path."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["server"] = args[cut + 1 :]
        return super().parse_args(ctx, args[:cut])


def init(
    context: Context,
    path: Annotated[Path, Argument(help="Where to write it.")] = Path("policy.toml"),
    url: ServerUrl = None,
    headers: ServerHeaders = None,
    as_json: AsJson = False,
) -> None:
    """Write a commented policy file to start from.

    Given an MCP server, by its command after -- or by --url, it proposes [tools] from their annotations.
    """
    require_new(path)
    content = files("reticent.policy").joinpath("example.toml").read_bytes()
    written: dict[str, object] = {"path": str(path)}
    advice = "Put your own details in it"
    if context.meta["server"] or url or headers:
        from reticent.server.mcp.proposal import listed_tools, proposal
        from reticent.server.mcp.target import Target
        from reticent.server.running import start_log

        start_log()
        tools = listed_tools(Target.of(context.meta["server"], url, headers or ()))
        content += proposal(tools).encode()
        written["tools"] = [tool["name"] for tool in tools]
        advice += " and check its [tools]"
    write_private(path, content)
    if as_json:
        print_json(written)
    else:
        print(f"Wrote {path}. {advice}, then run: reticent explain --policy {path}")
