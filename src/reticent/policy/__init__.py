"""One person's profile and policy, the function that decides each flow, and their files. No models."""

from reticent.policy.builtin import BUILTIN_POLICIES, BUILTIN_TASKS, STANDARD_FIELDS
from reticent.policy.decision import Decision, Flow, State, decide, decide_all
from reticent.policy.policy import Policy
from reticent.policy.profile import Profile, Value
from reticent.policy.task import Task

__all__ = [
    "BUILTIN_POLICIES",
    "BUILTIN_TASKS",
    "STANDARD_FIELDS",
    "Decision",
    "Flow",
    "Policy",
    "Profile",
    "State",
    "Task",
    "Value",
    "decide",
    "decide_all",
]
