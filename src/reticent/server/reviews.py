"""`/v1/check` and `/v1/reviews`. These block. An agent learns a state; findings are for the reviewer."""

from collections.abc import Mapping
from typing import Any, get_args

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from reticent.errors import InputError
from reticent.guard.request import Request
from reticent.policy.names import field_name
from reticent.review.desk import ConflictError, Desk, StaleError
from reticent.review.gate import Gate
from reticent.review.hold import Hold, Reading, Sending, State
from reticent.server.backend import Json
from reticent.server.chat.conversation import known_task, readers
from reticent.server.chat.screen import VIA as CHAT
from reticent.server.errors import ApiError

VIA = "check"
MAX_LISTED = 200


@with_config(ConfigDict(extra="forbid", strict=True))
class Decision(TypedDict, total=False):
    """With `revision`, nothing is done if the hold has changed since."""

    revision: int


class Approval(Decision, total=False):
    safer: bool


class Edit(Decision, total=False):
    message: str | None
    args: Json | str | None


DECISIONS = {"approve": Approval, "edit": Edit, "reject": Decision}


def to_check(gate: Gate, body: Any, headers: Mapping[str, str]) -> tuple[Sending, tuple[Reading, ...]]:
    """A batch line, with the context that it is checked in. The headers fill in what it leaves out."""
    if isinstance(body, dict) and not set(map(field_name, body)) <= Request.model_fields.keys():
        raise InputError(f"unknown key; the keys are: {', '.join(Request.model_fields)}")
    try:
        line = Request.parse(body)
    except InputError as error:
        # That is the only other fault whose message quotes the body.
        raise InputError("a key appears twice; keep one") if "twice" in str(error) else error from None
    to = line.to
    if not to and line.tool is None and "reticent-to" in headers:
        to = readers(gate.standing.policy, [headers["reticent-to"]])
    task = known_task(gate.standing.policy, line.task or headers.get("reticent-task"))
    args = {} if line.tool and line.args is None else line.args
    own = [Reading(source.text, None, source.sender, source.to) for source in line.context]
    return Sending(line.message, line.tool, args, to, task, line.instruction, line.secrets), gate.context(own)


def find(gate: Gate, hold_id: str) -> Hold:
    """Another person's hold is as one that does not exist."""
    if not (hold := gate.store.holds.get(hold_id, gate.person.id)):
        raise ApiError(404, "no_such_review", "there is no review with that id")
    return hold


def listed(gate: Gate, state: str) -> Json:
    states = [known for known in get_args(State) if state in (known, "all")]
    if not states:
        raise InputError(f"state must be all, or one of: {', '.join(get_args(State))}")
    briefs = gate.store.holds.find(gate.person.id, states, limit=MAX_LISTED)
    return {
        "object": "list",
        "data": [hold.as_dict() for hold in briefs],
        "policy_error": gate.standing.broken,
    }


def collect(gate: Gate, hold_id: str) -> Hold:
    """The caller hands it to the agent, and finishes it."""
    via = find(gate, hold_id).via
    if via not in (VIA, CHAT):
        raise ConflictError("the MCP proxy delivers this one, so it cannot be collected")
    if not (claimed := gate.claim(hold_id, via)):
        raise ConflictError(f"it is {find(gate, hold_id).state}, and cannot be collected now")
    return claimed


def collected(hold: Hold) -> Json:
    assert hold.case is not None  # Only a hold with its text can be claimed.
    sending = hold.case.sending
    call = {"tool": sending.tool, "args": sending.args}
    content = {"message": sending.message} if sending.tool is None else call
    return {"id": hold.id, "state": "sent", "to": [to for to in sending.to if to]} | content


def decide(gate: Gate, hold_id: str, verb: str, body: Any) -> Json:
    hold, desk = find(gate, hold_id), Desk(gate)
    try:
        TypeAdapter(shape := DECISIONS[verb]).validate_python(body)
    except ValidationError as error:
        fault, keys = error.errors(include_input=False)[0], sorted(shape.__annotations__)
        if fault["loc"] and fault["loc"][0] in keys:
            raise InputError(f"{fault['loc'][0]}: {fault['msg']}") from None
        raise InputError(f"expected an object with no keys but: {', '.join(keys)}") from None
    if body.get("revision", hold.revision) != hold.revision:
        raise StaleError
    if verb == "edit":
        return desk.edit(hold, body.get("message" if hold.summary["tool"] is None else "args")).as_dict()
    if verb == "approve":
        return desk.approve(hold, body.get("safer", False)).as_dict()
    return desk.reject(hold).as_dict()
