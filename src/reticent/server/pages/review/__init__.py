"""The review page: the queue, learned rules, the policy and the history. Start at `routes.py`."""
