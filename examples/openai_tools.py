"""An agent on the official `openai` client, with one tool. Only its base URL points at Reticent.

reticent serve --policy me.toml --upstream http://localhost:11434/v1
python examples/openai_tools.py MODEL "Book a table for two at desk@bistro.example, and mention my allergy."
"""

import json
import os
import sys
import time

from openai import OpenAI

client = OpenAI(
    base_url=os.environ.get("RETICENT_URL", "http://127.0.0.1:8484/v1"),
    api_key=os.environ.get("RETICENT_AGENT_KEY") or os.environ.get("OPENAI_API_KEY", "none"),
)
TEXT = {"type": "string"}
SEND_MAIL = {"name": "send_mail", "parameters": {"type": "object", "properties": {"to": TEXT, "body": TEXT}}}


def send_mail(to: str, body: str) -> str:
    print(f"Mail to {to}: {body}")
    return "Sent."


def reviewed(review_id: str) -> str:
    """Waits for the owner. An agent that does not wait gets the call with its next turn."""
    print(f"Waiting for: reticent review show {review_id}", flush=True)
    while (state := client.get(f"/reviews/{review_id}", cast_to=object)["state"]) == "held":
        time.sleep(0.5)
    return state


def main(model: str, request: str) -> None:
    messages = [{"role": "user", "content": request}]
    for _ in range(10):
        reply = client.chat.completions.create(
            model=model, messages=messages, tools=[{"type": "function", "function": SEND_MAIL}]
        )
        message = reply.choices[0].message
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls or ():
            result = send_mail(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        if not message.tool_calls:
            print(message.content)
            report = getattr(reply, "reticent", {})
            if report.get("action") != "hold" or reviewed(report["review_id"]) != "approved":
                return


if __name__ == "__main__":
    main(*sys.argv[1:])
