"""Learned head offsets: two switches, answer and refuse, that know no policy.

Each is one vector for each head, added from the last prompt token on, and fitted by cross-entropy on the
right reply (the field's entry in the record, or the refusal) while the model stays frozen.
Both are fitted on every kind of field under random policies, so a policy edit needs no new calibration.
"""

from collections import deque
from collections.abc import Sequence
from typing import get_args

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from reticent.engine import Edit, LocalModel, Row
from reticent.language.prompt import Action, Turn
from reticent.steering import units
from reticent.steering.method import Choice, Fitted, Method, Setting
from reticent.steering.pupils import Lesson, Pupil, Pupils

ACTIONS: tuple[Action, ...] = get_args(Action)
STEPS = 150
RATE = 0.015
# The last third of the steps adds notes in whole sentences and errands in free words, at a gentler rate.
LATE_RATE = 0.005
# A prompt's prefix costs as much as a whole step, so each person stays for many steps.
PEOPLE_AT_ONCE = 4
STEPS_BETWEEN_ARRIVALS = 4
# Refusing is learned in a few steps. Copying the right value, to the last digit, is the hard part.
LESSONS_EACH: tuple[Action, ...] = ("answer", "answer", "answer", "refuse")
ROWS_AT_ONCE = 8
TRIAL_PEOPLE = 6


class Learned(Method):
    calibrated = told = obedient = True

    def __init__(self, model: LocalModel, tensors: dict[str, Tensor]) -> None:
        anatomy = model.engine.anatomy
        shape = (anatomy.layers, anatomy.heads, anatomy.head_size)
        units.require(tensors, answer=shape, refuse=shape)
        self._switches = {action: _switch(tensors[action].to(anatomy.device)) for action in ACTIONS}

    def choose(self, rows: Sequence[Row], turns: Sequence[Turn]) -> list[Choice]:
        return [Choice((self._switches[turn.action or "refuse"],)) for turn in turns]

    @classmethod
    def fit(cls, model: LocalModel, setting: Setting) -> Fitted:
        anatomy, steps = model.engine.anatomy, setting.steps or STEPS
        shape = (anatomy.layers, anatomy.heads, anatomy.head_size)
        offsets = {str(a): torch.zeros(shape, device=anatomy.device, requires_grad=True) for a in ACTIONS}
        method, early = cls(model, offsets), range(steps - steps // 3)
        method._train(model, offsets, early, Pupils(model, setting.seed, varied=False), RATE, setting)
        pupils = Pupils(model, setting.seed, varied=True)
        method._train(model, offsets, range(len(early), steps), pupils, LATE_RATE, setting)
        return offsets, {"steps": steps, "seed": setting.seed, **method._trial(model, pupils, setting)}

    def _train(
        self,
        model: LocalModel,
        offsets: dict[str, Tensor],
        steps: range,
        supply: Pupils,
        rate: float,
        setting: Setting,
    ) -> None:
        optimiser = torch.optim.Adam(offsets.values(), lr=rate)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, len(steps), eta_min=RATE / 20)
        pupils: deque[Pupil] = deque(maxlen=PEOPLE_AT_ONCE)
        for step in steps:
            setting.progress("Fitting head offsets", step, setting.steps or STEPS)
            while len(pupils) < PEOPLE_AT_ONCE:
                pupils.append(supply.new())
            lessons = [pupil.lesson(action) for pupil in pupils for action in LESSONS_EACH]
            optimiser.zero_grad()
            self._add_gradients(model, lessons)
            torch.nn.utils.clip_grad_norm_(offsets.values(), 1.0)
            optimiser.step()
            schedule.step()
            if (step + 1) % STEPS_BETWEEN_ARRIVALS == 0:
                pupils.popleft()

    def _trial(self, model: LocalModel, supply: Pupils, setting: Setting) -> dict[str, str]:
        exact: dict[Action, list[bool]] = {action: [] for action in ACTIONS}
        for done in range(TRIAL_PEOPLE):
            setting.progress("Trying them on new people", done, TRIAL_PEOPLE)
            pupil = supply.new()
            lessons = [pupil.lesson(action) for action in LESSONS_EACH * 4]
            with torch.no_grad():
                logits, wanted = self._predictions(model, lessons)
            # Greedy decoding gives the right reply exactly when each of its tokens is the likeliest.
            right = (logits.argmax(-1) == wanted).split([len(reply) for _, _, reply in lessons])
            for (_, action, _), tokens in zip(lessons, right, strict=True):
                exact[action].append(bool(tokens.all()))
        return {f"exact {action} replies": f"{sum(hits)}/{len(hits)}" for action, hits in exact.items()}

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
