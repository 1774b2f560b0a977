"""Finds personal data that a model has memorised, and suppresses it.

corpus -> secrets -> scores is an audit. attribution -> selection -> a method's edits, or `gates` alone, gives
candidates, and `suppressing.py` picks one. `corpus`, `mail`, `finding` and `secrets` load no torch.
"""
