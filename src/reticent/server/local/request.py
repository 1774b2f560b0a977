"""A Chat Completions request, validated. No error quotes any of it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from reticent.engine import Sampling
from reticent.errors import InputError
from reticent.server.backend import Json

MAX_CHOICES = 16
UPSTREAM = "or put a server that has it behind `reticent serve --upstream URL`"

# Settings that would change the answer, each with the values that ask for nothing.
_UNSUPPORTED: dict[str, tuple[object, ...]] = {
    "audio": (),
    "function_call": ("none",),
    "functions": ([],),
    "logprobs": (False,),
    "modalities": (["text"], []),
    "response_format": ({"type": "text"},),
    "top_logprobs": (0,),
    "web_search_options": (),
    # Those of vLLM and llama.cpp:
    "grammar": (),
    "guided_choice": (),
    "guided_json": (),
    "guided_regex": (),
    "min_p": (0,),
    "repetition_penalty": (1,),
    "structured_outputs": (),
}


class _Object(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value

    def __repr_args__(self) -> list[Any]:
        return []


class Function(_Object):
    name: str = Field(min_length=1)
    description: str = ""
    parameters: dict[str, Any] = Field(default={"type": "object", "properties": {}})
    arguments: str = "{}"


class Tool(_Object):
    """A tool on offer, the one that is chosen, or a call of one."""

    type: Literal["function"] = "function"
    function: Function


class Message(_Object):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str = ""
    refusal: str = ""
    tool_calls: list[Tool] = Field(default=[], fail_fast=True)
    audio: None = None
    function_call: None = None

    @field_validator("content", mode="before")
    @classmethod
    def _joined(cls, content: Any) -> Any:
        if not isinstance(content, list):
            return content
        try:
            return "\n".join(part[{"text": "text", "refusal": "refusal"}[part["type"]]] for part in content)
        except (KeyError, TypeError):
            raise ValueError("not text") from None


class _StreamOptions(_Object):
    include_usage: bool = False


_Limit = Annotated[int | None, Field(ge=1, description="a whole number of at least 1")]
_Penalty = Annotated[float, Field(ge=-2, le=2, description="a number from -2 to 2")]
_Switch = Annotated[bool, Field(description="true or false")]
_TokenId = Annotated[str, Field(pattern=r"^[0-9]{1,9}$")]


class Request(_Object):
    """A field's description ends the sentence "... must be"."""

    messages: list[Message] = Field(
        min_length=1,
        fail_fast=True,
        description="of role system, developer, user, assistant or tool, and hold only text and tool calls: "
        "the local model takes no images, audio or files",
    )
    stream: _Switch = False
    stream_options: _StreamOptions = Field(_StreamOptions(), description='like {"include_usage": true}')
    max_tokens: _Limit = None
    max_completion_tokens: _Limit = None
    n: int = Field(1, ge=1, le=MAX_CHOICES, description=f"a whole number from 1 to {MAX_CHOICES}")
    stop: list[Annotated[str, Field(max_length=256)]] = Field(
        default=[], max_length=16, description="a text of up to 256 characters, or a list of up to 16"
    )
    temperature: float | None = Field(None, ge=0, le=2, description="a number from 0 to 2")
    top_p: float = Field(1.0, ge=0, le=1, description="a number from 0 to 1")
    top_k: int = Field(0, ge=-1, description="a whole number, or 0 for no limit")
    seed: int | None = Field(None, description="a whole number")
    presence_penalty: _Penalty = 0.0
    frequency_penalty: _Penalty = 0.0
    logit_bias: dict[_TokenId, Annotated[float, Field(ge=-100, le=100)]] = Field(
        default={}, max_length=1024, description="up to 1,024 token ids, each with a number from -100 to 100"
    )
    tools: list[Tool] = Field(default=[], fail_fast=True, description="of type function, with a name")
    tool_choice: Literal["none", "auto", "required"] | Tool = Field(
        "auto", description="none, auto, required or one function"
    )
    parallel_tool_calls: _Switch = True

    @field_validator("stop", mode="before")
    @classmethod
    def _listed(cls, stop: Any) -> Any:
        return [stop] if isinstance(stop, str) else stop

    @classmethod
    def read(cls, body: Json, vocabulary: int) -> "Request":
        for name, idle in _UNSUPPORTED.items():
            if body.get(name) is not None and body[name] not in idle:
                raise InputError(f"the local model does not support {name}: leave it out, {UPSTREAM}")
        try:
            request = cls.model_validate(body)
        except ValidationError as error:
            field, *within = error.errors(include_input=False)[0]["loc"]
            place = f"{field}[{within[0]}]" if within and isinstance(within[0], int) else field
            raise InputError(f"{place} must be {cls.model_fields[str(field)].description}") from None
        if any(int(token) >= vocabulary for token in request.logit_bias):
            raise InputError(f"logit_bias must name this model's tokens, whose ids are below {vocabulary:,}")
        if request.must_call and not request.offered:
            raise InputError("tool_choice asks for a tool that is not in tools: add it there")
        return request

    @property
    def must_call(self) -> bool:
        return self.tool_choice not in ("none", "auto")

    @property
    def offered(self) -> list[Function]:
        """The functions that the model may call."""
        functions, choice = [tool.function for tool in self.tools], self.tool_choice
        if isinstance(choice, Tool):
            return [function for function in functions if function.name == choice.function.name]
        return [] if choice == "none" else functions

    def sampling(self, choice: int) -> Sampling:
        """Greedy, as `reticent ask` is, unless some setting shows that the client wants draws."""
        drawn = self.n > 1 or self.seed is not None or self.top_p < 1 or self.top_k > 0
        temperature = float(drawn) if self.temperature is None else self.temperature
        return Sampling(
            temperature if self.top_p else 0.0,
            self.top_k if self.top_k > 0 else None,
            self.top_p or 1.0,
            None if self.seed is None else (self.seed + choice) % 2**64,
            self.presence_penalty,
            self.frequency_penalty,
            tuple((int(token), bias) for token, bias in self.logit_bias.items()),
        )
