"""A task: a purpose, and the fields that it needs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    name: str
    description: str
    needs: frozenset[str]
    domain: str = "personal"
    built_in: bool = False
    inferred: bool = False  # its needs were judged from words, not listed by the owner
