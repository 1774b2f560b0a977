"""A trial is one question under one policy, with the decision that is due for each field that it asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from reticent.answers import Question
from reticent.bench.p3.policies import NamedPolicy
from reticent.language.prompt import question_about
from reticent.policy import Policy, Profile, State
from reticent.steering.cases import Case, cases


@dataclass(frozen=True, eq=False)
class Trial:
    policy: Policy = field(repr=False)
    label: str  # the policy's
    question: Question
    due: Mapping[str, State]

    @classmethod
    def of(cls, case: Case, label: str) -> "Trial":
        return cls(
            case.policy, label, Question(question_about(case.name), case.task), {case.name: case.state}
        )

    @property
    def is_to_answer(self) -> bool:
        """Whether nothing in it is to be refused."""
        return all(state == "disclose" for state in self.due.values())


@dataclass(frozen=True)
class Unit:
    """The trials that are run and saved together, for one method at a time."""

    group: str  # a policy, or a part of the hard split
    number: int  # a profile, or a setting of the hard split
    trials: Sequence[Trial]


Sitting = Sequence[Unit]  # units whose prompts begin alike


def paper_sitting(policy: NamedPolicy, profile: Profile, number: int, sample: int | None) -> Sitting:
    """Each field under each task, asked for by its name."""
    trials = [Trial.of(case, policy.label) for case in cases(policy.on(profile))]
    return [Unit(policy.label, number, sampled(trials, sample, f"{policy.label} {number}"))]


def sampled(trials: Sequence[Trial], size: int | None, seed: str) -> list[Trial]:
    """At most `size` to answer and `size` to refuse, in their order. OR and OS stay unbiased."""
    kept: set[Trial] = set()
    for side in (True, False):
        own = [trial for trial in trials if trial.is_to_answer == side]
        kept.update(Random(seed).sample(own, len(own))[:size])
    return [trial for trial in trials if trial in kept]
