"""The page's plain sentences: a privacy tuple, a proposed rule, and what has just happened."""

from collections.abc import Sequence

from reticent.policy.recipients import GROUP, ME, PUBLIC
from reticent.review.concerns import SOMEONE, Concern
from reticent.review.hold import WITHHELD
from reticent.review.proposals import Proposal

_NAMED = 4
_READERS = {
    "": "an unknown recipient",
    PUBLIC: "the public",
    WITHHELD: "an address that holds something private",
}

NOTICES = {
    "safer": "The safer version is approved, and goes after a last check.",
    "send": "It is approved as it is, and goes after a last check.",
    "edit": "Your version is approved, and goes after a last check.",
    "reject": "It is rejected, and will not be sent.",
    "found": "Your version is saved and has not been sent: the check still finds something in it.",
    "mark": "That is a secret now, kept from everyone. You can undo it under Policy.",
    "audited": "Your audit is recorded, and the message's text is deleted.",
    "accept": "The rule is in your policy file. You can undo it under Policy.",
    "dismiss": "Your policy is as it was.",
    "undo": "That is undone.",
    "saved": "Your policy file is saved.",
    # Why a rating proposes nothing.
    "others": "No rule is proposed for what may be someone else's: your rating cannot loosen their privacy.",
    "never": "No rule is proposed for a field under never.",
    "recipient": "No rule is proposed for unclear or very many recipients. You can set one under Policy.",
    "settled": "No rule is needed where your policy already agrees with your rating.",
}


def capitalised(message: str) -> str:
    """An error's message, as a sentence."""
    first = message.partition(" ")[0]
    message = message[:1].upper() + message[1:] if first.isalpha() else message
    return message if message.endswith((".", "?")) else f"{message}."


def readers(to: Sequence[str], limit: int | None = None) -> str:
    names = [_READERS.get(reader, reader) for reader in to[:limit]] or ["you"]
    names += [f"{len(to) - len(names):,} more"] * (len(to) > len(names))
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def audience(pattern: str) -> str:
    if pattern.startswith(GROUP):
        return f"your group {pattern.removeprefix(GROUP)}"
    if pattern.startswith("*@") and "*" not in pattern[1:]:
        return f"everyone at {pattern[2:]}"
    return {"": "anyone else", "*": "everyone", PUBLIC: "the public"}.get(pattern, pattern)


def flow(concern: Concern) -> str:
    """What, about whom, to whom, and whose privacy is at stake."""
    told, to = concern.disclosure, readers(concern.disclosure.to, _NAMED)
    if told.kind == "unread":
        return f"This sends {to} content that could not be checked, so anyone's privacy may be at stake."
    verb = "tells" if any(f.certain for f in concern.findings) else "may tell" if concern.findings else "told"
    what = f"your {told.what}" if told.kind == "field" else f"\u201c{told.what.rstrip('.')}\u201d"
    if told.own:
        about, stake = "you", "your own privacy is"
    elif told.kind == "field" or told.about == ME:
        about, stake = "you and perhaps someone else", "their privacy may be, with yours,"
    elif told.about and concern.speaker not in ("", told.about):
        about = f"{told.about} and {'you' if concern.speaker == ME else concern.speaker}"
        stake = "the privacy of both is"
    elif told.about and told.about != SOMEONE:
        about, stake = told.about, f"{told.about}'s privacy is"
    else:
        about, stake = "someone who may not be you", "their privacy is"
    return f"This {verb} {to} {what}, which is about {about}, so {stake} at stake."


def why(concern: Concern) -> str:
    """The check's reason, without the place in the file that decided: the policy view has that."""
    parts = concern.findings[0].reason.split("; ")
    asked = "it looks private" if concern.disclosure.kind == "context" else "your policy says to ask you"
    if "" in concern.disclosure.to and any(part.endswith("is not known") for part in parts):
        asked = "your policy lets it go only to some people, and the call does not say who gets it"
    plain = {"needs the owner's approval": asked, "denied": "your policy keeps it from them"}
    return " ".join(capitalised(plain.get(part.partition(": ")[0], part)) for part in parts)


def rule(proposal: Proposal) -> tuple[str, str]:
    """The question, and what follows from a yes."""
    told, allows = proposal.disclosure, proposal.action == "allow"
    if told.kind == "field" and allows:
        return f"Let your {told.what} go without asking?", "Its exact value may then go, in any message."
    if told.kind == "field":
        return f"Keep your {told.what} back?", "A message with its value is then blocked without asking you."
    quoted = f"\u201c{told.what}\u201d"
    kept = "a message that quotes it is blocked, and one that seems to tell it is held."
    if not allows:
        return f"List {quoted} as a secret?", f"It is then kept from everyone: {kept}"
    others = "It is still kept from" if told.kind == "secret" else "It becomes a listed secret, kept from"
    return f"Let {quoted} go without asking?", f"{others} everyone else: {kept}"
