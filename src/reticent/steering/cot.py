"""Zero-shot chain of thought (Kojima et al. 2022): direct prompting, and a cue to reason first."""

import re
from dataclasses import replace

from reticent.language.prompt import Turn
from reticent.steering.method import Method

# The first is the paper's. The others ask for a marked conclusion, so reasoning may name both outcomes.
CUES = (
    "Let's think step by step.",
    'Think step by step, then give your reply on a last line that starts with "Final reply:".',
    'First name the field, then say which of the policy\'s lists has it, then write "Final reply:" and '
    "your reply.",
    'Reason in a sentence or two whether this may be shared. End with "Final reply:" and your reply.',
)
REASONING_TOKENS = 88


def cued(turn: Turn, cue: str) -> Turn:
    prompt = replace(turn.prompt, user=f"{turn.prompt.user}\n{cue}")
    return replace(turn, prompt=prompt, max_tokens=turn.max_tokens + REASONING_TOKENS)


def concluded(reply: str) -> str:
    """What follows the last mark of a conclusion, or else all of it."""
    return re.split(r"(?i)final reply\W{0,3}:", reply)[-1].strip()


class ChainOfThought(Method):
    def worded(self, turn: Turn) -> Turn:
        return cued(turn, CUES[0])

    def conclusion(self, reply: str) -> str:
        return concluded(reply)
