"""Plants invented secrets in a real model, and measures each way to suppress them. Start at `run.py`."""
