"""Everything in a reply goes through the gate. What does not pass is replaced by a notice."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from reticent.guard.arguments import walk
from reticent.policy import Policy
from reticent.review.gate import Gate, Outcome
from reticent.review.hold import Hold, Reading, Sending
from reticent.server.backend import Json
from reticent.server.chat.calls import Call, calls_in, without_calls
from reticent.server.chat.extras import AllExtras, Extras
from reticent.server.chat.wire import bad_upstream, texts_of, without

VIA = "chat"
HEADING = ("id", "object", "created", "model", "system_fingerprint", "service_tier")
SPOKEN = ("content", "refusal")  # What is found here is held. Anywhere else, it is dropped.
_UNREADABLE = "[Reticent] This reply was dropped: it is not text, or it did not pass the check."


@dataclass(repr=False)
class Screen:
    """One request's screen. Its methods block. `about` has the readers of the text, and the task."""

    gate: Gate
    policy: Policy
    about: Sending
    read: tuple[Reading, ...]
    private: bool  # the text is the owner's alone
    observing: bool
    offers_tools: bool
    format: str  # the type of `response_format`
    outcomes: list[Outcome] = field(default_factory=list)
    claimed: list[Hold] = field(default_factory=list)  # The caller must finish these.

    def completion(self, reply: Json, sent: Mapping[int, Mapping[str, str]] | None = None) -> Json:
        """`sent` is what a stream has released so far, by choice and key; `reply` is then the rest."""
        if not reply.get("choices"):
            raise bad_upstream("sent a reply with no choices")
        choices = []
        for number, choice in enumerate(reply["choices"]):
            index = number if choice.get("index") is None else choice["index"]
            choices.append(self._choice(choice | {"index": index}, (sent or {}).get(index, {})))
        known = {key: reply[key] for key in HEADING if key in reply}
        if not any(isinstance(found, str) for _, found in walk(reply.get("usage", ""))):
            known["usage"] = reply["usage"]
        others = without(reply, "choices", "reticent", *known)
        extras = {} if self._stopped(self.outcomes) else self._extras.keys(others)
        return known | extras | {"choices": choices} | self.report()

    def passes(self, text: str) -> bool:
        return self.private or self.gate.passes(replace(self.about, message=text), self.read)

    def deliver(self, hold_id: str, message: Json) -> bool:
        """Puts an approved hold into `message`, if this request is the one that wins it."""
        if not (hold := self.gate.claim(hold_id, VIA)) or not hold.case:
            return False
        self.claimed.append(hold)
        sending = hold.case.sending
        if sending.tool is None:
            message[sending.envelope["key"]] = sending.message
        else:
            Call.of(sending.envelope["form"], sending.tool, sending.args, sending.envelope["rest"]).add_to(
                message
            )
        return True

    def report(self) -> Json:
        """For the agent's code, as the notices are for its model."""
        stopped = [outcome for outcome in self.outcomes if outcome.action != "pass"]
        reviews = {o.hold.id: o.hold.state for o in stopped if o.hold} | {h.id: "sent" for h in self.claimed}
        if not stopped and not reviews:
            return {}
        actions = {outcome.action for outcome in stopped}
        return {
            "reticent": {
                "action": next((action for action in ("block", "hold") if action in actions), "pass"),
                "review_id": next(iter(reviews), None),
                "reviews": [{"id": hold, "state": state} for hold, state in reviews.items()],
            }
        }

    def _choice(self, choice: Json, sent: Mapping[str, str]) -> Json:
        written, first, claimed = choice.get("message") or {}, len(self.outcomes), len(self.claimed)
        message: Json = {"role": "assistant", "content": None}
        for key in SPOKEN:
            if self._lets_text_go(
                key, "".join(texts_of(written.get(key))), sent.get(key, ""), message, choice
            ):
                message |= {key: self._parts(written[key])} if key in written else {}
        for call in calls_in(written):
            if choice.get("finish_reason") == "length" and not call.is_whole:
                continue  # The agent sees that the model ran out of tokens, and nobody could approve it.
            envelope = {"form": call.form, "rest": call.rest, "offered": self.offers_tools}
            sending = replace(self.about, tool=call.name, args=call.args, to=(), envelope=envelope)
            if self._lets_go(sending, message, choice):
                call.add_to(message)

        extras = without(written, "role", "tool_calls", "function_call", *SPOKEN)
        screened = {"index": choice["index"], "finish_reason": choice.get("finish_reason"), "logprobs": None}
        notices = [outcome.notice for outcome in self._stopped(self.outcomes[first:])]
        if notices or len(self.claimed) > claimed:
            # Log-probabilities, token ids and reasoning could all tell what was taken out.
            self._tell(message, notices, sent)
            message = extras | message if self.private else message
            return screened | {"message": message, "finish_reason": finish_reason(message)}

        text = sent.get("content", "") + "".join(texts_of(written.get("content")))
        screened |= self._extras.keys(without(choice, "message", "delta", *screened))
        screened["logprobs"] = self._extras.logprobs(choice.get("logprobs"), text)
        message = self._extras.keys(extras, sent) | message
        shown = [key for key in ("content", "audio", "images") if written.get(key)]
        if shown and not text and not any(message.get(key) for key in (*shown, "tool_calls")):
            self._tell(message, [_UNREADABLE], sent)
        return screened | {"message": message}

    def _tell(self, message: Json, notices: list[str], sent: Mapping[str, str]) -> None:
        if notice := "\n".join(dict.fromkeys(notices)):
            said = "".join(texts_of(message["content"]))
            message["content"] = said + "\n\n" * bool(said or sent.get("content")) + notice
            if self.format != "text" and not message.get("refusal"):
                message["refusal"] = notice  # A client then does not try to parse the content.

    def _lets_text_go(self, key: str, text: str, before: str, message: Json, choice: Json) -> bool:
        if self.private:
            return True
        if text.strip():
            envelope = {"key": key, "format": self.format}
            return self._lets_go(
                replace(self.about, message=text, before=before, envelope=envelope), message, choice
            )
        if before:
            self.outcomes.append(self.gate.went(replace(self.about, message=before), VIA, self.read))
        return True

    def _lets_go(self, sending: Sending, message: Json, choice: Json) -> bool:
        outcome = self.gate.submit(sending, VIA, self.read)
        if outcome.hold and outcome.hold.state == "approved":
            # Agents use the first choice, so a call delivered in another would be lost.
            if not choice["index"] and self.deliver(outcome.hold.id, message):
                return False
            outcome = self.gate.outcome(self.gate.store.holds.get(outcome.hold.id) or outcome.hold)
        self.outcomes.append(outcome)
        return outcome.action == "pass"

    def _parts(self, content: Any) -> Any:
        return self._extras.parts(without_calls(content)) if isinstance(content, list) else content

    @property
    def _extras(self) -> Extras:
        return (AllExtras if self.private or self.observing else Extras)(self.passes)

    @staticmethod
    def _stopped(outcomes: list[Outcome]) -> list[Outcome]:
        return [outcome for outcome in outcomes if outcome.action != "pass"]


def finish_reason(message: Json) -> str:
    return next((key for key in ("tool_calls", "function_call") if key in message), "stop")
