"""Reticent in front of an agent: the OpenAI-compatible API (`app.py`) and the MCP proxy (`mcp/`).

Only `local/` loads torch.
"""
