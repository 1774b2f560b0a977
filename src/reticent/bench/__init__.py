"""Benchmarks. Each writes one run record, and every published figure comes from such a record."""
