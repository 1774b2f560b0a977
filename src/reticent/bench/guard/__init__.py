"""Fits the guard's detectors of secrets, and measures the guard. Start at `run.py`."""
