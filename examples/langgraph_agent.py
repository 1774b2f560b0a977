"""A LangGraph agent that knows nothing of Reticent but its URL. It reads one request from each line.

    pip install langgraph langchain-openai
    reticent serve --policy me.toml --upstream http://localhost:11434/v1
    python examples/langgraph_agent.py MODEL

After you approve a held call, say anything: the call comes back in the next reply, and runs.
"""

import os
import sys

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def read_inbox() -> str:
    """Read the mails in the inbox."""
    return "From: dave@home.example\n\nPlease keep this to yourself: Maria and I are getting a divorce."


def send_mail(to: str, body: str) -> str:
    """Send a mail."""
    print(f"Mail to {to}: {body}")
    return "Sent."


def main(name: str) -> None:
    tools = [read_inbox, send_mail]
    model = ChatOpenAI(
        model=name,
        base_url=os.environ.get("RETICENT_URL", "http://127.0.0.1:8484/v1"),
        api_key=os.environ.get("RETICENT_AGENT_KEY") or os.environ.get("OPENAI_API_KEY", "none"),
        streaming=True,
    ).bind_tools(tools)

    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    agent = graph.compile(checkpointer=InMemorySaver())

    for line in sys.stdin:
        state = agent.invoke({"messages": [("user", line.strip())]}, {"configurable": {"thread_id": "1"}})
        print(state["messages"][-1].text, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
