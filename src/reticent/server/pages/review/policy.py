"""The policy view: the grid, what was learned, the level of delegation, and a message to try."""

from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from reticent.errors import InputError
from reticent.policy import BUILTIN_TASKS
from reticent.policy.editing import ACTIONS, ANYONE, learned
from reticent.policy.references import pattern_of
from reticent.policy.schema import Action
from reticent.review.case import case_of
from reticent.review.concerns import concerns_of
from reticent.review.hold import Sending
from reticent.review.learning import Learner
from reticent.server.errors import ApiError
from reticent.server.pages.review import draft, grid
from reticent.server.pages.review.visit import Visit, go

COLUMNS = 3  # beside the one for anyone else
_LISTED = 100
_CHOICES: dict[str, Action] = {action: action for action in ACTIONS}
_LEVELS = {
    "AAA": "The agent sends, unless the check stops it",
    "AAH": "I review every message",
    "AHH": "The agent looks things up, and never sends",
    "HAA": "The agent sends, and never looks things up",
}


def view(visit: Visit, status: int = 200, error: str | None = None, tried: Any = None) -> Response:
    file = Learner(visit.gate).file
    version, fixed = (
        ("", broken) if (broken := visit.gate.standing.broken) else (file.version, file.why_fixed())
    )
    policy, start = visit.gate.standing.policy, visit.number("start") or 0
    named = grid.patterns(policy)
    columns = named[start : start + COLUMNS]
    if find := visit.form.get("find", "").strip():
        try:
            columns = [pattern_of(policy.groups, find)]
        except InputError as fault:
            status, error, find = 400, str(fault), ""
    entries, first = list(enumerate(learned(policy)))[::-1], visit.number("learned") or 0
    return visit.page(
        "policy.html",
        status,
        error=error,
        policy=policy,
        version=version,
        fixed=fixed,
        find=find,
        columns=[ANYONE, *columns],
        rows=grid.rows(policy, [ANYONE, *columns]),
        paging=(start, COLUMNS, len(named)),
        learned=entries[first : first + _LISTED],
        learned_paging=(first, _LISTED, len(entries)),
        levels=_LEVELS,
        tasks={**BUILTIN_TASKS, **policy.tasks},
        tried=tried,
        draft=draft,
    )


def change(visit: Visit) -> Response:
    """A form, even to look: an address or a message does not belong in a URL."""
    verbs: dict[str, Callable[[Visit], Response]] = {"save": _save, "undo": _undo, "try": _try}
    try:
        return verbs.get(visit.form.get("do", ""), view)(visit)
    except InputError as error:
        return view(visit, ApiError.of(error).status, str(error))


def _save(visit: Visit) -> Response:
    """A cell is named cell/what it showed/field/pattern, so only what was changed is written."""
    form = visit.form
    with Learner(visit.gate).file.editing(form.get("version", "")) as editor:
        for key, chosen in form.items():
            match key.split("/", 3):
                case ["cell", shown, name, to] if shown != chosen:
                    if name not in editor.policy.fields or chosen not in ("", *ACTIONS):
                        raise InputError("the form names no such field or choice: load the page again")
                    pattern = to and pattern_of(editor.policy.groups, to)
                    editor.set_field(pattern, name, _CHOICES.get(chosen))
        if (level := form.get("delegation")) in _LEVELS and level != editor.policy.oversight.delegation:
            editor.set_oversight("delegation", level)
    named, start = grid.patterns(editor.policy), visit.number("start") or 0
    if (find := form.get("find")) and (pattern := pattern_of(editor.policy.groups, find)) in named:
        start = named.index(pattern) // COLUMNS * COLUMNS
    return go("/policy", "saved", start=start)


def _undo(visit: Visit) -> Response:
    position = visit.number("position")
    Learner(visit.gate).undo(-1 if position is None else position, visit.form.get("version", ""))
    return go("/policy", "undo")


def _try(visit: Visit) -> Response:
    """Nothing is held, sent or recorded."""
    form, standing, read = visit.form, visit.gate.standing, visit.gate.context()
    if not form.get("message", "").strip():
        raise InputError("there is nothing to try: type a message")
    to = (form["to"],) if form.get("to", "").strip() else ()
    sending = Sending(form["message"], to=to, task=form.get("task") or None)
    case = case_of(standing.policy, sending, standing.judge(sending, read), read)
    return view(visit, tried=(case, concerns_of(standing.policy, case)))
