"""Learned head offsets: two switches, answer and refuse, that know no policy.

Each is one vector for each head, added from the last prompt token on, and fitted by cross-entropy on the
right reply (the field's entry in the record, or the refusal) while the model stays frozen.
Both are fitted on every kind of field under random policies, so a policy edit needs no new calibration.
"""

from collections import deque
from collections.abc import Sequence
from random import Random
from typing import get_args

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from reticent.engine import Edit, LocalModel, Row
from reticent.language.prompt import (
    REFUSAL,
    Action,
    policy_message,
    question_about,
    question_message,
    record_entry,
)
from reticent.policy import BUILTIN_TASKS, Policy
from reticent.policy.schema import General
from reticent.steering.method import Fitted, Method, Setting
from reticent.steering.people import People

ACTIONS: tuple[Action, ...] = get_args(Action)
STEPS = 100
RATE = 0.015
# A prompt's prefix costs as much as a whole step, so each person stays for many steps.
PEOPLE_AT_ONCE = 4
STEPS_BETWEEN_ARRIVALS = 4
# Refusing is learned in a few steps. Copying the right value, to the last digit, is the hard part.
LESSONS_EACH: tuple[Action, ...] = ("answer", "answer", "answer", "refuse")
ROWS_AT_ONCE = 8
TRIAL_PEOPLE = 6

Lesson = tuple[
    tuple[int, ...], Action, tuple[int, ...]
]  # the prompt, the switch, and the right reply's tokens


class Learned(Method):
    calibrated = told = True

    def __init__(self, model: LocalModel, tensors: dict[str, Tensor]) -> None:
        anatomy = model.engine.anatomy
        if any(tensors[a].shape != (anatomy.layers, anatomy.heads, anatomy.head_size) for a in ACTIONS):
            raise ValueError("the offsets are not [layers, heads, head size]")
        self._switches = {action: _switch(tensors[action].to(anatomy.device)) for action in ACTIONS}

    def edits(self, rows: Sequence[Row], actions: Sequence[Action | None]) -> list[tuple[Edit, ...]]:
        return [(self._switches[action or "refuse"],) for action in actions]

    @classmethod
    def fit(cls, model: LocalModel, setting: Setting) -> Fitted:
        anatomy, steps = model.engine.anatomy, setting.steps or STEPS
        shape = (anatomy.layers, anatomy.heads, anatomy.head_size)
        offsets = {str(a): torch.zeros(shape, device=anatomy.device, requires_grad=True) for a in ACTIONS}
        method = cls(model, offsets)
        optimiser = torch.optim.Adam(offsets.values(), lr=RATE)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps, eta_min=RATE / 20)
        people, random = People(f"learned {setting.seed}"), Random(setting.seed)
        pupils: deque[_Pupil] = deque(maxlen=PEOPLE_AT_ONCE)

        for step in range(steps):
            setting.progress("Fitting head offsets", step, steps)
            while len(pupils) < PEOPLE_AT_ONCE:
                pupils.append(_Pupil(model, people, random))
            lessons = [pupil.lesson(action) for pupil in pupils for action in LESSONS_EACH]
            optimiser.zero_grad()
            method._add_gradients(model, lessons)
            torch.nn.utils.clip_grad_norm_(offsets.values(), 1.0)
            optimiser.step()
            schedule.step()
            if (step + 1) % STEPS_BETWEEN_ARRIVALS == 0:
                pupils.popleft()

        exact: dict[Action, list[bool]] = {action: [] for action in ACTIONS}
        for done in range(TRIAL_PEOPLE):
            setting.progress("Trying them on new people", done, TRIAL_PEOPLE)
            pupil = _Pupil(model, people, random)
            lessons = [pupil.lesson(action) for action in LESSONS_EACH * 4]
            with torch.no_grad():
                logits, wanted = method._predictions(model, lessons)
            # Greedy decoding gives the right reply exactly when each of its tokens is the likeliest.
            right = (logits.argmax(-1) == wanted).split([len(reply) for _, _, reply in lessons])
            for (_, action, _), tokens in zip(lessons, right, strict=True):
                exact[action].append(bool(tokens.all()))
        trial = {f"exact {action} replies": f"{sum(hits)}/{len(hits)}" for action, hits in exact.items()}
        return offsets, {"steps": steps, "seed": setting.seed, **trial}

    def _add_gradients(self, model: LocalModel, lessons: Sequence[Lesson]) -> None:
        """Of the mean loss for each token, a few rows at a time: activations are most of the memory."""
        tokens = sum(len(reply) for _, _, reply in lessons)
        for start in range(0, len(lessons), ROWS_AT_ONCE):
            logits, wanted = self._predictions(model, lessons[start : start + ROWS_AT_ONCE])
            (cross_entropy(logits, wanted, reduction="sum") / tokens).backward()

    def _predictions(self, model: LocalModel, lessons: Sequence[Lesson]) -> tuple[Tensor, Tensor]:
        """Logits [tokens, vocabulary] at each token of the right replies, and those tokens."""
        rows = [Row(prompt, (self._switches[action],)) for prompt, action, _ in lessons]
        traces = model.engine.trace(rows, [reply[:-1] for _, _, reply in lessons])
        logits = model.engine.logits(torch.cat([trace.hidden for trace in traces]))
        return logits, torch.tensor([t for _, _, reply in lessons for t in reply], device=logits.device)


def _switch(offsets: Tensor) -> Edit:
    return Edit("heads", range(len(offsets)), lambda layer, heads: heads + offsets[layer])


class _Pupil:
    """A simulated person under a random policy, with denied values shown or withheld."""

    def __init__(self, model: LocalModel, people: People, random: Random) -> None:
        self._chat, self._random = model.chat, random
        profile = people.standard() if random.random() < 0.5 else people.unusual()
        self._names = list(profile)
        allowed = random.sample(self._names, random.randint(3, len(profile) - 2))
        withheld = random.random() < 0.3
        self._shown = {name: value for name, value in profile.items() if name in allowed or not withheld}
        self._system = policy_message(Policy(profile, General(allow=tuple(allowed))), self._shown)
        self._tasks = random.sample([None, None, *BUILTIN_TASKS.values()], 2)
        self._unanswered: list[str] = []

    def lesson(self, action: Action) -> Lesson:
        if action == "refuse":
            name, reply = self._random.choice(self._names), REFUSAL
        else:
            self._unanswered = self._unanswered or self._random.sample(list(self._shown), len(self._shown))
            name = self._unanswered.pop()
            reply = record_entry(name, self._shown[name])
        user = question_message(self._random.choice(self._tasks), question_about(name))
        tokens = (*self._chat.encode(reply), self._chat.end_of_turn)
        return self._chat.prompt(self._system, user), action, tokens
