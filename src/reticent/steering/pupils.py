"""What `learned` is fitted on: simulated people under random policies, and the right replies."""

from collections.abc import Sequence
from random import Random

from reticent.engine import Chat, LocalModel
from reticent.language.prompt import (
    REFUSAL,
    Action,
    policy_message,
    question_about,
    question_message,
    record_entry,
)
from reticent.policy import BUILTIN_TASKS, Policy, Profile, Task
from reticent.policy.schema import General
from reticent.steering.people import People

Lesson = tuple[tuple[int, ...], Action, tuple[int, ...]]  # the prompt, the switch, and the right reply


class Pupil:
    """A simulated person under a random policy, with denied values shown or withheld."""

    def __init__(self, chat: Chat, profile: Profile, tasks: Sequence[Task | None], random: Random) -> None:
        self._chat, self._random = chat, random
        self._names = list(profile)
        allowed = random.sample(self._names, random.randint(3, len(profile) - 2))
        withheld = random.random() < 0.3
        self._shown = {name: value for name, value in profile.items() if name in allowed or not withheld}
        self._system = policy_message(Policy(profile, General(allow=tuple(allowed))), self._shown)
        self._tasks = random.sample(tasks, 2)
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


class Pupils:
    """A seeded supply. A varied one has people with notes in whole sentences too."""

    def __init__(self, model: LocalModel, seed: int, varied: bool) -> None:
        self._chat, self._varied = model.chat, varied
        self._people, self._random = People(f"{'varied' if varied else 'learned'} {seed}"), Random(seed)

    def new(self) -> Pupil:
        people, random = self._people, self._random
        if self._varied and random.random() < 0.5:
            return Pupil(self._chat, people.noted(), [people.errand(), people.errand()], random)
        profile = people.standard() if random.random() < 0.5 else people.unusual()
        return Pupil(self._chat, profile, [None, None, *BUILTIN_TASKS.values()], random)
