"""The assistant: which fields? -> decide -> withhold -> generate, steered -> check."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from reticent.answers import Answer, Plan, Question
from reticent.errors import needs_extra
from reticent.hub import DEFAULT_MODEL
from reticent.language.clearance import Clearance
from reticent.language.fields import FieldFinder
from reticent.language.prompt import Reply, Turn
from reticent.policy import Policy


class Model(Protocol):
    @property
    def told(self) -> bool:
        """Whether it is told each field's decision. If not, it must work that out from the prompt."""

    def reply(self, turns: Sequence[Turn]) -> list[Reply]: ...


class Assistant:
    """Answers for one person under their policy. Assign to `policy` to change it from the next question on.

    `model` is a hub name, a folder or a `Model`. `withhold` and `check` switch those layers off, which is
    for measuring steering alone.
    """

    def __init__(
        self,
        policy: Policy,
        model: str | Path | Model = DEFAULT_MODEL,
        *,
        method: str = "learned",
        calibration: str | Path | None = None,
        device: str | None = None,
        withhold: bool = True,
        check: bool = True,
        max_tokens: int = 256,
    ) -> None:
        if isinstance(model, str | Path):
            with needs_extra("local"):
                from reticent.steering import SteeredModel

                model = SteeredModel.load(str(model), method, calibration, device)
        self.policy = policy
        self._model, self._finder = model, FieldFinder()
        self._withhold, self._check, self._max_tokens = withhold, check, max_tokens

    def ask(self, question: str, task: str | None = None, to: str | Sequence[str] = ()) -> Answer:
        """`to` is who reads the answer: by default the policy's `replies_to`, or else a stranger."""
        return self.ask_many([Question(question, task, to)])[0]

    def ask_many(self, questions: Sequence[Question]) -> list[Answer]:
        """The same as asking each in turn, in one batch."""
        policy, cleared = self.policy, cache(Clearance)
        plans = []
        for question in questions:
            clearance = cleared(policy, question.recipients or policy.owner.replies_to, question.task)
            asked = self._finder.find(question.text, policy.fields)
            shown = clearance.values if self._withhold else policy.profile
            plans.append(Plan(question.text, asked, clearance, shown, self._model.told, self._max_tokens))
        replies = iter(self._model.reply([turn for plan in plans for turn in plan.turns]))
        return [plan.answer(replies, self._check) for plan in plans]
