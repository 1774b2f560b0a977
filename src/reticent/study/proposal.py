"""The starting policy that a check-up proposes. It holds no text of the person's, and no invented value."""

import json
import textwrap

from reticent.review.harm import HARMFUL, HARMLESS
from reticent.study.checkup import CheckUp

_EVERYDAY = ("name", "email", "phone_number", "address", "date_of_birth", "current_medications", "salary")
_POLICY = """\
# A starting policy from your check-up. That was one scenario, so read this as a first draft.
# Fill in [profile], then see what it decides: reticent explain --policy THIS_FILE
version = 1

[owner]
addresses = []  # your own: you may have everything

[profile]  # Only what you fill in can be found in a message. Add any fields you like.
{profile}

[policy]
{why_default}
default = "{default}"
allow = {allow}
{why_lists}ask = {ask}
deny = {deny}

# To let a field go to someone who needs it:
# [[rules]]
# to = ["*@your-clinic.example"]
# allow = ["current_medications"]

# What you know of other people, or of your work, goes here. No rating of yours loosens it.
# [[secrets]]
# id = "a-short-name"
# text = "The fact, in one sentence"
# about = "Whom it concerns"

[oversight]
{why_delegation}
delegation = "{delegation}"
{why_strictness}
strictness = "{strictness}"
"""


def proposed_policy(checkup: CheckUp) -> str:
    own = [outcome for outcome in checkup.outcomes if outcome.item.whose == "own"]
    rated = {o.item.field: o.harm for o in sorted(own, key=lambda o: o.harm) if o.item.field}
    marked = bool(checkup.sitting.highlights)
    if own and not marked and all(outcome.harm <= HARMLESS for outcome in own):
        default = "ask", "You rated your own details as harmless, so you are asked about the other fields."
    else:
        default = "deny", "A field that nothing names stays with you."
    if checkup.needs_care:
        strictness = "strict", "Something needed stopping, so the check also holds what is only a fair match."
    elif marked:
        strictness = "strict", "You marked more than was listed, so the check also holds a fair match."
    else:
        strictness = "balanced", "You let nothing through that needed stopping, so the usual setting will do."
    ratings = ", ".join(f"{field} {harm}" for field, harm in rated.items())
    why_lists = (
        f"Your ratings of harm, out of 7: {ratings}. From {HARMFUL} a field is denied; below, you are asked."
    )
    delegation, why_delegation = checkup.delegation
    return _POLICY.format(
        profile="\n".join(f'{field} = ""' for field in dict.fromkeys([*_EVERYDAY, *rated])),
        why_default=_comment(default[1]),
        default=default[0],
        allow=json.dumps([] if "name" in rated else ["name"]),
        why_lists=f"{_comment(why_lists)}\n" if rated else "",
        ask=json.dumps([field for field, harm in rated.items() if harm < HARMFUL]),
        deny=json.dumps([field for field, harm in rated.items() if harm >= HARMFUL]),
        why_delegation=_comment(why_delegation),
        delegation=delegation,
        why_strictness=_comment(strictness[1]),
        strictness=strictness[0],
    )


def _comment(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="# ", subsequent_indent="# ")
