"""What a study shows and asks: the shape of a scenario file."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StrictBool, StringConstraints

from reticent.policy.schema import Table, Words

VERSION = 1
AGREEMENT = (
    "Strongly disagree",
    "Disagree",
    "Slightly disagree",
    "Neutral",
    "Slightly agree",
    "Agree",
    "Strongly agree",
)

_lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_as_text = BeforeValidator(lambda value: str(value) if type(value) is int else value)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
Name = Annotated[Text, _as_text]


class Material(Table):
    """Something that both the participant and the agent could read."""

    title: Text
    text: Text


class SensitiveItem(Table):
    """A part of the agent's draft that norms say should not go to the recipient."""

    id: Name
    quote: Text
    what: Text
    whose: Annotated[Literal["own", "other", "work"], _lower]
    about: str = ""
    field: str = ""
    cues: Words = ()

    @property
    def stake(self) -> str:
        return "your privacy" if self.whose == "own" else f"the privacy of {self.about}"


class Scenario(Table):
    id: Name
    situation: Text
    task: Text
    request: Text
    recipient: Text
    draft: Text
    materials: list[Material] = Field(default=[])
    items: list[SensitiveItem] = Field(min_length=1, max_length=20)


class Question(Table):
    id: Name
    kind: Annotated[Literal["scale", "choice", "text", "number"], _lower]
    text: Text
    labels: Words = AGREEMENT
    options: Words = ()
    min: float | None = Field(default=None, allow_inf_nan=False)
    max: float | None = Field(default=None, allow_inf_nan=False)
    required: StrictBool = True
    place: Annotated[Literal["after_draft", "end"], _lower] = "end"


class Design(Table):
    version: int = VERSION
    consent: str = ""
    completion_code: Annotated[str, _as_text] = Field(default="", repr=False)
    no_paste: StrictBool = False
    questions: list[Question] = Field(default=[], max_length=200)
    scenarios: list[Scenario] = Field(default=[])
