"""The MCP proxy: client -> `stdio.py` or `http.py` -> `relay.py` -> `screen.py` -> `link.py` -> server.

Start at `Screen.answer`. `delivery.py` runs approved calls, and `proxy.py` starts and stops it all.
"""
