"""What the tests of the hold queue share."""

import time

from reticent.guard.verdict import Finding, Verdict
from reticent.review.hold import Case, Sending

POLICY = """
[owner]
addresses = ["ada@home.example"]

[profile]
name = "Ada Quill"
phone_number = "(415) 555-0132"
passport_number = "X4471902"
social_security_number = "512-44-9081"

[policy]
allow = ["name"]
ask = ["phone_number"]
never = ["social_security_number"]
"""
HARMLESS = "The meeting starts at ten."
ASKING = f"{HARMLESS} My number is (415) 555-0132."
DENIED = f"{HARMLESS} My passport is X4471902."
GOSSIP = "Dave told me in confidence that he has been diagnosed with pancreatic cancer."
DAY = 86400


def mail(body, to="sam@work.example"):
    return Sending(tool="send_mail", args={"to": to, "body": body})


def case(text="Ring 555-0132."):
    """One that needed no check to make."""
    finding = Finding("phone_number", text, "/body", 0, len(text), 1.0, "needs approval", "hold")
    return Case(mail(text), Verdict("hold", 1.0, (finding,), to=("sam@work.example",)))


def pass_time(monkeypatch, seconds):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + seconds)
