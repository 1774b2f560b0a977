"""What an agent is told. It never learns what was found, and a stranger may read these words too."""

from reticent.review.hold import NEEDS_CLIENT, OVERTAKEN, SERVER_REFUSED, Hold, State

_STATES: dict[State, str] = {
    "held": "is held and awaits review by the owner. It has not been sent. Do not send it another way.",
    "approved": "was approved and is about to be sent. Do not send it again.",
    "sending": "was approved and is being sent. Do not send it again.",
    "sent": "was already sent once after review, and was not sent again.",
    "unknown": "was cut off while being sent, and may or may not have arrived. It was not sent again.",
    "rejected": "was rejected in review. It has not been sent. Do not send it another way.",
    "expired": "expired before it was reviewed or delivered. It has not been sent.",
}
_NOTES = {
    NEEDS_CLIENT: "was approved, but has not run: the tool needs something from the client. Repeat the call.",
    SERVER_REFUSED: "was approved, but the server refused it. It did not run.",
    OVERTAKEN: "was let through when it was repeated. Do not send it again.",
}


def notice(is_call: bool, hold: Hold | None, policy_broken: bool = False) -> str:
    """With no hold, it was blocked."""
    what = "This tool call" if is_call else "This message"
    if hold is None:
        return f"[Reticent] {what} was blocked by the owner's privacy policy. Do not try it another way."
    why = " The owner's policy file is broken, and everything is held until it is mended." * policy_broken
    if hold.case and hold.case.edited and hold.state not in ("rejected", "expired"):
        why += " The owner changed it in review, and their version replaces yours."
    return f"[Reticent] {what} {_NOTES.get(hold.note, _STATES[hold.state])}{why} Review id: {hold.id}"
