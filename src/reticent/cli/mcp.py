import os
import sys
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from reticent.cli.options import ProfileFile, TaskName
from reticent.cli.proxying import (
    AllowedHosts,
    DatabaseUrl,
    Host,
    Observe,
    OwnPolicy,
    PersonName,
    RateLimit,
    one_person,
    open_store,
    person_served,
)
from reticent.errors import InputError

ServerUrl = Annotated[str | None, Option("--url", help="An MCP server over streamable HTTP.")]
ServerHeaders = Annotated[
    list[str] | None,
    Option("--header", help="NAME:VARIABLE. A header for --url, read from the environment. Repeat."),
]


class NeedsDashes(TyperCommand):
    """Without --, the server's own flags are taken for ours."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        has_dashes = "--" in args
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # Typer does not export the class for an unknown option.
            if has_dashes or type(error).__name__ != "NoSuchOption":
                raise
            raise InputError(f"{error}; if it is the server's, put -- before the server's command") from None


def mcp(
    command: Annotated[list[str] | None, Argument(help="The MCP server's command, after --.")] = None,
    policy: OwnPolicy = None,
    profile: ProfileFile = None,
    person: PersonName = None,
    task: TaskName = None,
    url: ServerUrl = None,
    headers: ServerHeaders = None,
    name: Annotated[str | None, Option(help="Tells apart two accounts behind one command or URL.")] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Serve HTTP at /mcp, in place of stdio.")
    ] = None,
    host: Host = "127.0.0.1",
    allowed_hosts: AllowedHosts = None,
    rate_limit: RateLimit = 6000,
    database: DatabaseUrl = None,
    observe: Observe = False,
) -> None:
    """Stand between an agent and an MCP server.

    It checks the agent's calls, and remembers what the agent reads.
    """
    import anyio

    from reticent.server.access import Access
    from reticent.server.border import Rates
    from reticent.server.mcp.http import PATH
    from reticent.server.mcp.proxy import Port, run
    from reticent.server.mcp.screen import Screen
    from reticent.server.mcp.target import Target
    from reticent.server.running import listening, start_log

    start_log()
    target = Target.of(command or (), url, headers or (), name)
    store = open_store(database)
    if (served := person_served(store, policy, profile, person)) is None:
        raise InputError("say whose agent this is: give --policy or --person")
    access = Access(store, None if port is None else one_person(store, served, host), observe)
    gate = access.gate(served)
    standing = gate.standing
    if task is not None:
        standing.policy.task(task)
    front = None
    if port is not None:
        bound, address = listening(host, port)
        front = Port(bound, access, [host, *(allowed_hosts or ())], Rates(rate_limit))
        print(f"Serving MCP at {address}{PATH}", flush=True)
    fine = anyio.run(run, Screen(gate, target.via, task, target.label), target, front)
    store.close()
    sys.stderr.flush()
    # Threads may be waiting for input or a download, and Python would wait for them.
    os._exit(0 if fine else 3)
