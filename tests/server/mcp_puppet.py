"""An MCP server that writes down each line that it gets, and answers as a request's `_meta` tells it to."""

import json
import os
import sys
from pathlib import Path


def say(message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


for line in sys.stdin:
    with Path(sys.argv[1]).open("a") as journal:
        journal.write(line)
    message = json.loads(line)
    if "id" not in message or "method" not in message:
        continue
    params = message.get("params") or {}
    script = params.get("_meta", {}).get("script", {})
    # A delivery has no `_meta`, so its script lies beside the journal.
    if params.get("name") == "send_mail" and (standing := Path(sys.argv[1] + ".script")).exists():
        script = json.loads(standing.read_text())
    result = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "puppet"}},
        "tools/list": {"tools": json.loads(os.environ.get("TOOLS", "[]"))},
        "tools/call": {"content": [{"type": "text", "text": "Done."}]},
        "tasks/result": {"content": [{"type": "text", "text": "Done as a task."}]},
        "environment": {"pid": os.getpid(), "names": list(os.environ)},
    }.get(message["method"], {})
    if os.environ.get("STATELESS") and "_meta" not in params:
        script = {"answer": {"error": {"code": -32022, "message": "There is no handshake."}}}
    if message["method"] == "server/discover":
        result = {"supportedVersions": ["2026-07-28"]}
    if "task" in params:
        result = {"task": {"taskId": "t1", "status": "working"}}
    for early in script.get("first", []):
        say(early)
    if script.get("die"):
        break
    if "deep" in script:
        print(f'{{"jsonrpc":"2.0","id":{message["id"]},"result":{{"a":{"[" * 300}{"]" * 300}}}}}', flush=True)
    elif not script.get("hang"):
        say({"id": message["id"], **script.get("answer", {"result": result})})
