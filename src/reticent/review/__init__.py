"""What a proxy does with an outgoing message: check it, hold it for review, and deliver it once. No torch.

Start at `Gate.submit` in `gate.py`. `desk.py` is the reviewer's side, and `store.py` opens the database.
"""
