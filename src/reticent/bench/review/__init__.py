"""Benchmarks of review: what a simulated owner is spared by learned rules, and the page under load."""
