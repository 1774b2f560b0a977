"""The official MCP client, with Reticent between it and a mail server.

reticent init me.toml -- python examples/mail_server.py
python examples/mcp_client.py me.toml [RECIPIENT TEXT...]
"""

import os
import sys
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

SERVER = [sys.executable, str(Path(__file__).resolve().with_name("mail_server.py"))]
DRAFTS = [
    "The meeting starts at ten.",
    "I take sertraline.",
    "Dave and Maria are getting a divorce, and he moves out in March.",
]


async def main(policy: str, to: str = "boss@work.example", *drafts: str) -> None:
    proxy = ["-m", "reticent", "mcp", "--policy", policy, "--", *SERVER]
    async with Client(
        StdioServerParameters(command=sys.executable, args=proxy, env=dict(os.environ))
    ) as mail:
        await mail.call_tool("read_inbox")
        for body in drafts or DRAFTS:
            result = await mail.call_tool("send_mail", {"to": to, "body": body})
            print(body, "->", result.content[0].text)


if __name__ == "__main__":
    anyio.run(main, *sys.argv[1:])
