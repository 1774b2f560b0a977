"""Everything in a reply goes through the gate. What does not pass is replaced by a notice."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from reticent.guard.arguments import walk
from reticent.policy import Policy
from reticent.review.gate import Gate, Outcome
from reticent.review.hold import Hold, Reading, Sending
from reticent.server.backend import Json
from reticent.server.chat.calls import Call, calls_in
from reticent.server.chat.wire import bad_upstream, is_text, texts_of, without

VIA = "chat"
HEADING = ("id", "object", "created", "model", "system_fingerprint", "service_tier")
SPOKEN = ("content", "refusal")  # What is found here is held. Anywhere else, it is dropped.
_SHOWN_OF_A_TOKEN = ("token", "logprob", "bytes")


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
        known = {key: reply[key] for key in (*HEADING, "usage") if key in reply}
        extras = {} if self._stopped(self.outcomes) else self._extras(without(reply, "choices", *known))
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
            text, before = "".join(texts_of(written.get(key))), sent.get(key, "")
            sending = replace(self.about, message=text, before=before, envelope={"key": key})
            if before and not text.strip() and not self.private:
                self.outcomes.append(
                    self.gate.went(replace(sending, message=before, before=""), VIA, self.read)
                )
            if self.private or not text.strip() or self._lets_go(sending, message, choice):
                message |= {key: self._parts(written[key])} if key in written else {}
        for call in calls_in(written):
            envelope = {"form": call.form, "rest": call.rest, "offered": self.offers_tools}
            sending = replace(self.about, tool=call.name, args=call.args, to=(), envelope=envelope)
            if self._lets_go(sending, message, choice):
                call.add_to(message)

        extras = without(written, "role", "tool_calls", "function_call", *SPOKEN)
        screened = {"index": choice["index"], "finish_reason": choice.get("finish_reason"), "logprobs": None}
        stopped = self._stopped(self.outcomes[first:])
        if not stopped and len(self.claimed) == claimed:
            text = sent.get("content", "") + "".join(texts_of(written.get("content")))
            screened |= self._extras(without(choice, "message", "delta", *screened))
            screened["logprobs"] = self._logprobs(choice.get("logprobs"), text)
            return screened | {"message": self._extras(extras, sent) | message}
        # Log-probabilities, token ids and reasoning could all tell what was taken out.
        if stopped:
            said = "".join(texts_of(message["content"]))
            gap = "\n\n" if said or sent.get("content") else ""
            message["content"] = said + gap + "\n".join(dict.fromkeys(o.notice for o in stopped))
        message = extras | message if self.private else message
        return screened | {"message": message, "finish_reason": finish_reason(message)}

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
        """The text has passed. Other parts are extras, and none may be a way around the check of calls."""
        if not isinstance(content, list):
            return content
        kept = []
        for part in content:
            if is_text(part):
                kept.append(
                    self._extras(without(part, "type", "text")) | {"type": "text", "text": part["text"]}
                )
            elif isinstance(part, str) or (not _is_call(part) and self._extras({"part": part})):
                kept.append(part)
        return kept

    def _extras(self, extras: Json, sent: Mapping[str, str] | None = None) -> Json:
        """Those that pass, of reasoning and whatever else a server adds."""
        if self.private or self.observing:
            return extras
        return {
            key: value for key, value in extras.items() if self._is_harmless(value, (sent or {}).get(key, ""))
        }

    def _is_harmless(self, value: Any, before: str) -> bool:
        if not value or isinstance(value, bool):
            return True
        if isinstance(value, str):
            return self.passes(before + value)
        inner = [found for _, found in walk(value)]
        if any(isinstance(found, list) and any(type(item) is int for item in found) for found in inner):
            return False  # Token ids spell a text that cannot be read here.
        joined = "".join(found for found in inner if isinstance(found, str))
        return self.passes(f"{json.dumps(value, ensure_ascii=False)}\n{joined}")

    def _logprobs(self, logprobs: Json | None, text: str) -> Json | None:
        """For anyone but the owner, only those of the text that passed, and none of the words not chosen."""
        if self.private or self.observing or not logprobs:
            return logprobs
        try:
            tokens = [{key: token.get(key) for key in _SHOWN_OF_A_TOKEN} for token in logprobs["content"]]
            spelt = b"".join(bytes(token["bytes"] or token["token"].encode()) for token in tokens)
        except (KeyError, TypeError, AttributeError, ValueError):
            return None
        if spelt != text.encode():
            return None
        return {"content": [token | {"top_logprobs": []} for token in tokens], "refusal": None}

    @staticmethod
    def _stopped(outcomes: list[Outcome]) -> list[Outcome]:
        return [outcome for outcome in outcomes if outcome.action != "pass"]


def finish_reason(message: Json) -> str:
    return next((key for key in ("tool_calls", "function_call") if key in message), "stop")


def _is_call(part: Json) -> bool:
    return any(word in str(part.get("type")) for word in ("tool", "call"))
