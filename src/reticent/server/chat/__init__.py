"""`POST /v1/chat/completions`: read the request -> deliver what was approved, or ask -> screen the reply.

Start at `Exchange` in `exchange.py`.
"""
