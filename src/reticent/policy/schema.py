"""The shape of a policy file, and the translation of its faults into one line."""

from datetime import date
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    model_validator,
)

from reticent.policy.names import field_name, is_quotable, suggestion
from reticent.policy.source import Source

VERSION = 1


def _listed(value: Any) -> Any:
    """One entry needs no brackets, and a chat id may be typed as a number."""
    entries = [value] if type(value) in (str, int) else value
    return [str(e) if type(e) is int else e for e in entries] if isinstance(entries, list) else entries


_lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Words = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Action = Literal["allow", "ask", "deny"]
# Who retrieves, who drafts and who sends: the agent (A) or the human (H).
Level = Annotated[
    Literal["AAA", "AAH", "AHH", "HAA"],
    BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value),
]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        known = {}
        for typed, value in table.items():
            if (key := field_name(typed)) not in cls.model_fields:
                quoted = f" '{typed}'" if is_quotable(typed) else ""
                raise _KeyFault(typed, f"unknown key{quoted}{suggestion(typed, cls.model_fields)}")
            if key in known:
                raise _KeyFault(typed, f"'{key}' appears twice; keep one")
            known[key] = value
        return known


class _KeyFault(ValueError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


class Owner(Table):
    addresses: Words = Field(default=(), repr=False)
    replies_to: Words = Field(default=(), repr=False)


class Lists(Table):
    allow: Words = ()
    ask: Words = ()
    deny: Words = ()


class General(Lists):
    default: Annotated[Action, _lower] = "deny"
    never: Words = ()


class Origin(Table):
    """The review that a rule or a secret was learned from."""

    review: str = Field(pattern=r"^\w{1,40}$")
    on: date | None = None
    rating: int | None = None
    was: Action | None = None  # what a rule replaced, and undoing it puts back
    to: str = Field(default="", repr=False)  # on a secret: only this entry of its allow_to was learned


class Rule(Lists):
    to: Words = Field(repr=False)
    delegation: Level | None = None
    learned: Origin | None = None


class OwnTask(Table):
    description: str = ""
    needs: Words


class Secret(Table):
    id: str
    text: str = Field(repr=False)
    about: str = Field(default="", repr=False)
    allow_to: Words = Field(default=(), repr=False)
    learned: Annotated[tuple[Origin, ...], BeforeValidator(lambda v: [v] if isinstance(v, dict) else v)] = ()


class Tool(Table):
    kind: Annotated[Literal["send", "local"], _lower] = "send"
    to: Words = ()
    by_reference: StrictBool = False
    delegation: Level | None = None


class Oversight(Table):
    """How the proxies treat this person's agent."""

    delegation: Level = "AAA"
    observe: StrictBool = False
    strictness: Annotated[Literal["strict", "balanced", "lenient"], _lower] = "balanced"
    languages: Annotated[Literal["english", "multilingual"], _lower] = "english"
    unchecked: Annotated[Literal["hold", "pass"], _lower] = "hold"
    keep_days: float = Field(default=7, gt=0, le=90)
    context_hours: float = Field(default=12, gt=0, le=720)
    sample: float = Field(default=0, ge=0, le=1)  # the share of passed messages kept for an audit


class PolicyFile(Table):
    version: int = VERSION
    owner: Owner = Owner()
    profile: dict[str, Any] = Field(default={}, repr=False)
    policy: General = General()
    groups: dict[str, Words] = Field(default={}, repr=False)
    rules: tuple[Rule, ...] = ()
    tasks: dict[str, OwnTask] = {}
    secrets: tuple[Secret, ...] = ()
    tools: dict[str, Tool] = {}
    oversight: Oversight = Oversight()


class PaperPolicy(Table):
    """P3Bench's `{"Accessible": [], "Denial": []}`."""

    accessible: Words
    denial: Words = ()


T = TypeVar("T", bound=Table)

_EXPECTED = {
    "missing": "this key is required; add it",
    "tuple_type": 'expected a list: ["a", "b"], or [[double brackets]] for rules and secrets',
    "bool_type": "expected true or false, without quotes",
    "string_type": "expected text in quotes",
    "model_type": "expected a table of keys",
    "dict_type": "expected a table of keys",
}


def validated(shape: type[T], source: Source) -> T:
    table = source.parse()
    # Before the keys, which a later format may have more of.
    for key in table if isinstance(table, dict) else ():
        if field_name(key) == "version" and table[key] not in (VERSION, str(VERSION)):
            raise source.error((key,), f"this release reads version {VERSION}; upgrade Reticent")
    return checked(shape, table, source)


def checked(shape: type[T], table: Any, source: Source | None = None) -> T:
    source = source or Source("")
    try:
        return shape.model_validate(table)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
    place, cause = fault["loc"], fault.get("ctx", {}).get("error")
    if isinstance(cause, _KeyFault):
        raise source.error_at_key(place, cause.key, str(cause))
    raise source.error(
        place, _EXPECTED.get(fault["type"], fault["msg"].replace("Input should be", "expected"))
    )
