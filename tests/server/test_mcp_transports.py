"""The official client and a real server, with the proxy between them, on each pair of transports."""

import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import httpx2
import psutil
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult
from server.mcp_rig import ASKED, BOSS, DENIED, HARMLESS, KEY, PATIENCE, Wire, action, review_id, rig, until

__all__ = ["rig"]
pytestmark = pytest.mark.download
EXAMPLES = Path(__file__).parents[2] / "examples"
VERSIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


@asynccontextmanager
async def connected(rig, proxy, mode):
    async def choose(context, params):
        return ElicitResult(action="accept", content={"name": "green"})

    async with httpx2.AsyncClient(headers={"authorization": f"Bearer {KEY}"}, timeout=PATIENCE) as http:
        with rig.log.open("a") as log:
            if isinstance(proxy, str):
                transport = streamable_http_client(proxy, http_client=http)
            else:
                server = StdioServerParameters(command=proxy[0], args=proxy[1:], env=rig.environment)
                transport = stdio_client(server, log)
            async with Client(transport, mode=mode, elicitation_callback=choose) as client:
                yield client


async def the_protocol_passes(rig, client):
    rig.journal.write_text("")
    assert "send_mail" in [tool.name for tool in (await client.list_tools()).tools]
    assert (await client.read_resource("notes://plan")).contents[0].text == HARMLESS
    assert (await client.call_tool("paint")).content[0].text == "green"
    steps, waiting = [], anyio.Event()

    async def progress(done, total, message):
        steps.append((done, total))
        waiting.set()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(lambda: client.call_tool("wait", progress_callback=progress))
        await waiting.wait()
        counted = await client.call_tool("count", {"upto": 2}, progress_callback=progress)
        tasks.cancel_scope.cancel()
    assert (counted.structured_content, steps) == ({"result": 2}, [(0, None), (0, 2), (1, 2)])
    await anyio.to_thread.run_sync(until, lambda: rig.entries() == [{"cancelled": True}])
    if client.protocol_version == VERSIONS["auto"]:
        async with client.listen(tools_list_changed=True) as events:
            await client.call_tool("change")
            assert "ToolsListChanged" in type(await anext(events)).__name__


async def calls_are_checked(rig, client, held_text):
    async def mail(body):
        return await client.call_tool("send_mail", {"to": BOSS, "body": body})

    rig.journal.write_text("")
    assert (await mail(HARMLESS)).structured_content == {"delivered_to": BOSS}
    blocked, held = await mail(DENIED), await mail(held_text)
    assert (blocked.is_error, blocked.meta) == (True, {"reticent/action": "block"})
    review = held.meta["reticent/review_id"]
    assert (held.is_error, held.meta["reticent/state"]) == (True, "held")
    assert review in held.content[0].text
    assert "allerg" not in held.model_dump_json()
    rig.approve(review)
    await anyio.to_thread.run_sync(rig.reaches, review, "sent")
    again = await mail(held_text)
    assert (again.is_error, again.structured_content) == (False, {"delivered_to": BOSS})
    assert "not sent again" in again.content[-1].text
    assert [entry["body"] for entry in rig.entries()] == [HARMLESS, held_text]


async def a_tool_that_asks_runs_once_after_review(rig, client, held_text):
    async def card():
        return await client.call_tool("send_card", {"to": BOSS, "body": held_text})

    def tried():
        hold = rig.store.holds.get(review)
        return hold.needs_client or hold.state == "sent"

    rig.journal.write_text("")
    rig.approve(review := (await card()).meta["reticent/review_id"])
    await anyio.to_thread.run_sync(until, tried)
    assert [(await card()).content[0].text for _ in range(2)] == ["green", "green"]
    assert (rig.store.holds.get(review).state, len(rig.entries())) == ("sent", 1)


@pytest.mark.parametrize("behind", ["stdio", "http"])
@pytest.mark.parametrize("front", ["stdio", "http"])
def test_both_eras_work_on_each_pair_of_transports(rig, front, behind):
    server = ["--", *rig.office] if behind == "stdio" else ["--url", rig.url_of([*rig.office, "http"])]
    proxy = rig.command(*server) if front == "stdio" else rig.url_of(rig.command("--port", "0", *server))

    async def main():
        for mode, version in VERSIONS.items():
            with anyio.fail_after(PATIENCE):
                async with connected(rig, proxy, mode) as client:
                    assert client.protocol_version == version
                    await the_protocol_passes(rig, client)
                    await calls_are_checked(rig, client, f"{ASKED} See you in room {version[-2:]}.")
                    await a_tool_that_asks_runs_once_after_review(
                        rig, client, f"{ASKED} Room {version[-2:]}."
                    )

    anyio.run(main)
    assert len(rig.store.holds.find()) == 4


def test_the_http_side_keeps_strangers_out_and_delivers_with_no_client(rig):
    first = rig.wire().greet()
    review = review_id(first.mail(ASKED))
    first.leave()
    rig.approve(review)
    url = rig.url_of(rig.command("--port", "0", "--rate-limit", "60", "--", *rig.puppet))
    rig.reaches(review, "sent")
    reviewer = rig.store.people.rekey(rig.person, "reviewer")
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "send_mail"}}
    stamp = {f"io.modelcontextprotocol/{key}": {} for key in ("protocolVersion", "clientCapabilities")}
    stamp["io.modelcontextprotocol/protocolVersion"] = "2026-07-28"
    with httpx2.Client(headers={"authorization": f"Bearer {KEY}"}, timeout=PATIENCE) as http:

        def status(body, **headers):
            reply = http.post(url, json=body, headers={k.replace("_", "-"): v for k, v in headers.items()})
            assert "send_mail" not in reply.text
            return reply.status_code

        assert status(hello, authorization="") == 401
        assert status(hello, authorization=f"Bearer {reviewer}") == 403
        assert status(hello, origin="http://page.example") == status(hello, host="page.example") == 403
        assert status(call) == status([call]) == 400
        assert status(call | {"params": {"name": "send_mail", "_meta": stamp}}, mcp_name="read") == 400
        assert status(call, mcp_session_id="guess") == status(call, mcp_session_id="shared") == 404
        session = {"mcp-session-id": http.post(url, json=hello).headers["mcp-session-id"]}
        assert (
            action(http.post(url, json=call | {"params": {"name": "read"}}, headers=session).json()) == "pass"
        )
        assert http.delete(url, headers=session).status_code == 200
        assert http.post(url, json=call, headers=session).status_code == 404
        http.post(url, json=hello)
        until(lambda: status([]) == 429)
    assert len(rig.calls()) == 1
    children = psutil.Process((proxy := rig.processes[-1]).pid).children()
    proxy.terminate()
    assert (proxy.wait(PATIENCE), bool(children)) == (0, True)
    assert not any(child.is_running() for child in children)


def test_a_header_comes_from_the_environment_and_a_call_waits_while_the_server_is_down(rig):
    url = rig.url_of(rig.command("--port", "0", "--observe", "--", *rig.puppet))
    inner = rig.processes[-1]
    rig.environment |= {"MAIL_AUTH": f"Bearer {KEY}", "HTTP_PROXY": url.removesuffix("/mcp")}
    wire = Wire(rig.start(rig.command("--url", url, "--header", "Authorization:MAIL_AUTH"))).greet()
    assert action(wire.mail(HARMLESS)) == "pass"
    watched = Wire(rig.start(rig.command("--observe", "--url", url, "--header", "Authorization:MAIL_AUTH")))
    assert action(watched.greet().mail(DENIED)) == "pass"
    review = review_id(wire.mail(ASKED))
    inner.terminate()
    inner.wait(PATIENCE)
    rig.approve(review)
    until(lambda: "does not answer" in rig.log.read_text())
    assert rig.store.holds.get(review).state == "approved"
    assert "error" in wire.mail(HARMLESS)


def test_the_example_passes_blocks_and_holds(tmp_path):
    def run(*command):
        done = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("-m", "reticent", "init", "me.toml", "--", sys.executable, EXAMPLES / "mail_server.py")
    passed, blocked, held = run(EXAMPLES / "mcp_client.py", "me.toml").splitlines()
    assert passed.endswith("Sent.") and "was blocked" in blocked and "awaits review" in held
    assert (tmp_path / "outbox.jsonl").read_text().count("\n") == 1
