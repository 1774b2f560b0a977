"""The policy view: the grid, what was learned, the level of delegation, and a message to try."""

from collections.abc import Callable
from dataclasses import replace

from starlette.responses import Response

from reticent.errors import InputError
from reticent.policy import BUILTIN_TASKS, Policy
from reticent.policy.doubts import doubts
from reticent.policy.editing import ACTIONS, ANYONE, learned
from reticent.policy.references import pattern_of
from reticent.policy.schema import Action
from reticent.review.case import case_of
from reticent.review.concerns import Concern, concerns_of
from reticent.review.hold import Case, Sending
from reticent.server.errors import ApiError
from reticent.server.pages.forms import MAX_FIELDS
from reticent.server.pages.review import grid
from reticent.server.pages.review.visit import Page, Visit, go

_COLUMNS = 3  # beside the one for anyone else
_OTHER_FIELDS = 10  # room in the grid's form for what is not a cell
_LISTED = 100
_CHOICES: dict[str, Action] = {action: action for action in ACTIONS}
_LEVELS = {
    "AAA": "The agent sends, unless the check stops it",
    "AAH": "I review every message",
    "AHH": "The agent looks things up, and never sends",
    "HAA": "The agent sends, and never looks things up",
}


def show(visit: Visit, tried: tuple[Case, list[Concern]] | None = None) -> Response:
    file = visit.policy_file()
    policy, start = visit.gate.standing.policy, visit.number("start") or 0
    named, width = grid.patterns(policy), _width(policy)
    columns = named[start : start + width]
    if find := visit.form.get("find", "").strip():
        try:
            columns = [pattern_of(policy.groups, find)]
        except InputError as fault:
            visit, find = replace(visit, refusal=ApiError.of(fault)), ""
    entries, first = list(enumerate(learned(policy)))[::-1], visit.number("learned") or 0
    return visit.page(
        "policy.html",
        policy=policy,
        doubts=doubts(policy),
        find=find,
        columns=[ANYONE, *columns],
        rows=grid.rows(policy, [ANYONE, *columns]),
        paging=(start, width, len(named)),
        learned=entries[first : first + _LISTED],
        learned_paging=(first, _LISTED, len(entries)),
        levels=_LEVELS,
        tasks={**BUILTIN_TASKS, **policy.tasks},
        tried=tried,
        **file,
    )


def change(visit: Visit) -> Response:
    """A form, even to look: an address or a message does not belong in a URL."""
    verbs: dict[str, Callable[[Visit], Response]] = {"save": _save, "undo": _undo, "try": _try}
    return verbs.get(visit.form.get("do", ""), show)(visit)


PAGES = (Page("/policy", show, change, "Policy"),)


def _width(policy: Policy) -> int:
    """How many recipients are shown at once. Each cell is a field of one form, which has a limit."""
    fitting = (MAX_FIELDS - _OTHER_FIELDS) // max(len(policy.fields), 1) - 1
    return max(1, min(_COLUMNS, fitting))


def _save(visit: Visit) -> Response:
    """A cell is named cell/what it showed/field/pattern, so only what was changed is written."""
    form = visit.form
    with visit.learner.file.editing(form.get("version", "")) as editor:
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
        start = named.index(pattern) // (width := _width(editor.policy)) * width
    return go("/policy", "saved", start=start)


def _undo(visit: Visit) -> Response:
    position = visit.number("position")
    visit.learner.undo(-1 if position is None else position, visit.form.get("version", ""))
    return go("/policy", "undo")


def _try(visit: Visit) -> Response:
    """Nothing is held, sent or recorded."""
    form, standing, read = visit.form, visit.gate.standing, visit.gate.context()
    if not form.get("message", "").strip():
        raise InputError("there is nothing to try: type a message")
    to = (form["to"],) if form.get("to", "").strip() else ()
    sending = Sending(form["message"], to=to, task=form.get("task") or None)
    case = case_of(standing.policy, sending, standing.judge(sending, read), read)
    return show(visit, tried=(case, concerns_of(standing.policy, case)))
