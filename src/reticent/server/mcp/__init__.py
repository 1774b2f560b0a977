"""The MCP proxy: client -> `stdio.py` or `http.py` -> `relay.py` -> `screen.py` -> `link.py` -> server.

Start at `Screen.answer`. `delivery.py` and `errand.py` run approved calls. `proxy.py` starts and stops it.
"""
