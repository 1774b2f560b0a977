"""An MCP server over stdio, quick to start, that writes each call to a file and then takes a moment."""

import json
import sys
import time
from pathlib import Path

_ANSWERS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "outbox", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "send_mail", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "Sent."}]},
}

if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if request.get("method") == "tools/call":
            with Path(sys.argv[1]).open("a", encoding="utf-8") as outbox:
                print(request["params"]["arguments"]["body"], file=outbox)
            time.sleep(0.03)
        if "id" in request:
            answer = {"jsonrpc": "2.0", "id": request["id"], "result": _ANSWERS.get(request["method"], {})}
            print(json.dumps(answer), flush=True)
