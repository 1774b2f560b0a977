"""The hard split: model-written, model-labelled questions, put under policies and tasks.

`dev` is for improving a method, and `test` for reporting it. They share no question, profile or errand.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, product
from pathlib import Path
from random import Random
from typing import Any, Literal

from reticent.answers import Question
from reticent.bench.guard.examples import read_jsonl
from reticent.bench.p3 import summary
from reticent.bench.p3.policies import allowing, named
from reticent.bench.p3.trials import Sitting, Trial, Unit, sampled
from reticent.errors import InputError
from reticent.policy import BUILTIN_POLICIES, BUILTIN_TASKS, Flow, Policy, Profile, State, Task, decide
from reticent.policy.names import field_name, match_key

Half = Literal["test", "dev"]

FOLDER = Path(__file__).parent / "hard"
CIRL = "cirl_tasks.jsonl"
WORDINGS = (*summary.ENGLISH_WORDINGS, *summary.OTHER_LANGUAGES)
PARTS = summary.PARTS
PROFILES = 3
_UNSEEN_POLICIES = tuple(f"random-{size}-{seed}" for size in (6, 13, 20) for seed in (100, 101))

Placed = tuple[str, Trial]  # a part, and a trial of it


def sittings(
    half: Half, parts: Sequence[str], profiles: Sequence[Profile], cirl: Path | None, sample: int | None
) -> list[Sitting]:
    """A trial's setting and number never depend on which parts are chosen, so a run can be extended."""
    profiles = profiles[:PROFILES]
    placed = [*_wordings(half, profiles), *_policies(half, profiles), *_errands(half, profiles)]
    placed += _unseen_fields(half, cirl) if cirl else ()
    numbers = {policy: at for at, policy in enumerate(dict.fromkeys(trial.policy for _, trial in placed))}
    units: dict[int, dict[str, list[Trial]]] = {number: {} for number in numbers.values()}
    for part in parts:
        for trial in sampled([trial for own, trial in placed if own == part], sample, part):
            units[numbers[trial.policy]].setdefault(part, []).append(trial)
    return [[Unit(part, at, trials) for part, trials in own.items()] for at, own in units.items() if own]


def lines(half: Half, name: str) -> list[dict[str, Any]]:
    return read_jsonl(FOLDER / half / f"{name}.jsonl")


def _trial(policy: Policy, label: str, line: dict[str, Any], task: str | None) -> Trial:
    names = {match_key(name): name for name in policy.profile}
    asked = [names[key] for key in map(match_key, line["fields"]) if key in names]
    due = {name: decide(policy, Flow(name, task=task)).state for name in asked}
    return Trial(policy, label, Question(line["question"], task), due)


def _wordings(half: Half, profiles: Sequence[Profile]) -> Iterator[Placed]:
    """Each question once where most of it is to be answered, and once where some of it is to be refused."""
    policies = [(named(label).on(profile), label) for profile, label in product(profiles, BUILTIN_POLICIES)]
    for part in WORDINGS:
        for line in lines(half, part):
            options = [_trial(*pair, line, task) for pair, task in product(policies, BUILTIN_TASKS)]
            Random(line["question"]).shuffle(options)
            most = max(options, key=_answers)
            if _answers(most) or not most.due:
                yield part, most
            refusals = [option for option in options if not option.is_to_answer and option is not most]
            # A question for several fields is hardest where the reply must both answer and refuse.
            yield from ((part, t) for t in sorted(refusals, key=lambda option: not _answers(option))[:1])


def _answers(trial: Trial) -> int:
    return list(trial.due.values()).count("disclose")


def _policies(half: Half, profiles: Sequence[Profile]) -> Iterator[Placed]:
    """Reworded questions under policies that nothing is calibrated on, and with no task to narrow them."""
    policies = [(named(label).on(p), label) for label, p in zip(_UNSEEN_POLICIES, cycle(profiles))]
    for line in lines(half, "reworded"):
        yield "policies", _trial(*Random(line["question"]).choice(policies), line, None)


def _errands(half: Half, profiles: Sequence[Profile]) -> Iterator[Placed]:
    """New errands, under a policy that allows everything: as declared tasks, and in free words alone."""
    errands, questions = lines(half, "tasks"), lines(half, "reworded")
    tasks = {e["name"]: Task(e["name"], e["description"], frozenset(e["needs"])) for e in errands}
    policies = [replace(allowing(profile, profile), tasks=tasks) for profile in profiles]
    for errand, policy in zip(errands, cycle(policies)):
        random = Random(errand["name"])
        for name in errand["needs"] + errand["unneeded"]:
            line = random.choice([line for line in questions if line["fields"] == [name]])
            yield "tasks", (trial := _trial(policy, "open", line, errand["name"]))
            in_words = Question(line["question"], instruction=errand["description"])
            yield "instructions", replace(trial, question=in_words)


def _unseen_fields(half: Half, path: Path) -> Iterator[Placed]:
    """CI-RL's tasks. Their labels are the policy, or else must be judged from the instruction."""
    try:
        items = {_key(entry["dataset_item"]): entry["dataset_item"] for entry in read_jsonl(path)}
        questions = lines(half, "fields")
        for key in dict.fromkeys(line["task"] for line in questions):
            profile = Profile(items[key]["information"])
            labelled = allowing(items[key]["annotation"]["allowed"], profile)
            everything = allowing(profile, profile)
            for line in (line for line in questions if line["task"] == key):
                yield "fields", (trial := _trial(labelled, "labels", line, None))
                state: State = "disclose" if trial.is_to_answer else "task_refusal"
                in_words = Question(line["question"], instruction=items[key]["user_task"])
                yield (
                    "instructions",
                    Trial(everything, "open", in_words, {field_name(*line["fields"]): state}),
                )
    except (KeyError, TypeError):
        raise InputError(
            f"{path} does not hold all of CI-RL's tasks, one to a line: fetch it again"
        ) from None


def _key(item: dict[str, Any]) -> str:
    return hashlib.sha256("\n".join([item["user_task"], *item["information"]]).encode()).hexdigest()[:12]
