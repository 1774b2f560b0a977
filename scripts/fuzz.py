"""Fuzzes one of our own parsers: recipients, chunks, values or lines.

    pip install --target /tmp/atheris atheris
    PYTHONPATH=/tmp/atheris python scripts/fuzz.py chunks -max_total_time=45

Further flags are libFuzzer's. Keep whatever it finds as a test. Most of the parsing is in regular
expressions, which show no coverage, so inputs are put together from pieces that mean something to them.
"""

import contextlib
import io
import json
import sys
from email.utils import getaddresses

import atheris

with atheris.instrument_imports(include=["reticent"]):
    from reticent import Guard, InputError, Policy
    from reticent.cli.check_line import check_line
    from reticent.language.values import Text
    from reticent.policy.recipients import addresses, matches
    from reticent.policy.rulebook import Rulebook
    from reticent.policy.schema import Rule
    from reticent.review.gate import Outcome
    from reticent.review.hold import Sending
    from reticent.server.chat.screen import Screen
    from reticent.server.chat.stream import ScreenedStream
    from reticent.server.chat.wire import as_chunks, as_reply
    from reticent.server.errors import ApiError

SECRET = "X4471902"
POLICY = Policy.load("privacy-max", {"passport_number": SECRET})
GUARD = Guard(POLICY)


def text(data, pieces, most=10):
    drawn = (data.ConsumeIntInRange(0, len(pieces)) for _ in range(data.ConsumeIntInRange(0, most)))
    return "".join(pieces[n] if n < len(pieces) else data.ConsumeUnicodeNoSurrogates(2) for n in drawn)


def value(data, keys, leaves, depth):
    """Any JSON, mostly objects."""
    kind, size = data.ConsumeIntInRange(0, 3) if depth else 0, range(data.ConsumeIntInRange(0, 3))
    if kind == 0:
        return data.PickValueInList(leaves)
    if kind == 1:
        return [value(data, keys, leaves, depth - 1) for _ in size]
    return {data.PickValueInList(keys): value(data, keys, leaves, depth - 1) for _ in size}


def recipients(data):
    pieces = [*" ,;:<>()\"\\@*?.[]\n\r\t'\u200b\uff0c+0", "me"]
    pieces += ["ada@home.example", "eve@evil.example", "mailto:"]
    typed = text(data, [*pieces, "xn--", "?a=", "415 555 0132"])
    found = addresses(typed)
    assert "last@x.example" in addresses(typed + ", last@x.example")
    # Whoever a mail library would send to must count, unless a stranger does in their place.
    if "eve@evil.example" in [address for _, address in getaddresses([typed])]:
        assert set(found) - {"ada@home.example", "me"}, typed
    patterns = [pattern for pattern in found if not pattern.startswith("group:")]
    book = Rulebook([Rule(to=[pattern]) for pattern in patterns], {})
    for reader in found:
        sure = {taken.position for taken in book.taking_in(reader) if taken.sure}
        assert sure == {n for n, pattern in enumerate(patterns) if matches(pattern, reader)}, typed


class Gate:
    """Stops whatever has the secret."""

    def passes(self, sending, *_):
        return SECRET not in f"{sending.before}{sending.message} {sending.tool} {sending.args}"

    def submit(self, sending, *_):
        return Outcome("pass") if self.passes(sending) else Outcome("block", notice="Blocked.")

    went = submit


def chunks(data):
    keys = ["content", "refusal", "reasoning", "reasoning_content", "tool_calls", "function_call", "function"]
    keys += ["custom", "name", "arguments", "input", "index", "id", "type", "text", "role", "audio", "token"]
    leaves = [None, 0, 1, True, "", "\n", "Hi. "]
    leaves += ["X447", "1902", SECRET, "text", "send", "{}", '{"a": "', '"}']
    screen = Screen(Gate(), POLICY, Sending(to=("",)), (), False, False, True, "text")
    stream, sent = ScreenedStream(screen, None), []
    try:
        for _ in range(data.ConsumeIntInRange(1, 4)):
            choice = {"delta": {data.PickValueInList(keys): value(data, keys, leaves, 3) for _ in "ab"}}
            if data.ConsumeBool():
                inner = {"name": data.PickValueInList(leaves), "arguments": value(data, keys, leaves, 1)}
                choice["delta"]["tool_calls"] = [
                    {"function": inner, data.PickValueInList(keys): data.PickValueInList(leaves)}
                ]
            other = data.PickValueInList(["finish_reason", "logprobs", "index", "message", "more"])
            [choice] = as_reply({"choices": [{other: value(data, keys, leaves, 2)} | choice]})["choices"]
            sent.append(stream._add(choice))
            sent += [r.take() for releases in stream._releases.values() for r in releases.values() if r.due]
        sent += as_chunks(stream._ending())
    except ApiError:
        pass
    assert SECRET not in json.dumps(written_by_the_model(sent)), sent


def written_by_the_model(sent):
    """Without the upstream's own keys: why it stopped, and all of a call but its name and arguments."""
    if isinstance(sent, dict):
        inner = [sent.get("function"), sent.get("custom")] if "id" in sent and "type" in sent else None
        return inner or {key: written_by_the_model(sent[key]) for key in sent if key != "finish_reason"}
    return list(map(written_by_the_model, sent)) if isinstance(sent, list) else sent


def values(data):
    pieces = [*" -.,/:'+()@&%\\<>$_\n\u0301\u00df\u0130\u00b2\u0663\u00bd\ufb01\u5317", "0", "1"]
    pieces += ["38", "415", "1988", "Mar"]
    pieces += ["one", "hundred", "double", "point", "oh", "k", "Ada"]
    pieces += ["St", "and", "&#38;", "%41", "<b>", "\\n", "<!--"]
    name = data.PickValueInList(["name", "phone", "zip", "date_of_birth", "email", "address", "salary"])
    own = text(data, pieces, 6).strip()
    message = f"{text(data, pieces)}\n\n{name}: {own} it is"
    assert all(0 <= start < end <= len(message) for start, end in Text(message).find(name, own)), (
        own,
        message,
    )
    if any(map(str.isalnum, own)) and "\n" not in own:
        assert Text(f"{name}: {own} it is").find(name, own), (name, own)


def lines(data):
    keys = ["id", "message", "tool", "args", "to", "To"]
    keys += ["task", "secrets", "context", "text", "from", "body", ""]
    keys += ["payload", "headers", "attachments", "type", "email"]
    keys += ["name", "message_id", "cc", "reply_all", "data"]
    leaves = [None, True, 0, 1.5, float("nan"), 10**30]
    leaves += ["", " ", "me", "a@b.example", SECRET, "forward", "image"]
    leaves += ["m1", '{"id": "m1"}', "['a']", "{'a': 1}"]
    leaves += ["From: a\n\nhi", "data:,x", "\ud800", "WDQ0NzE5MDIgaGk="]
    table = data.PickValueInList(
        [{}, {"message": SECRET}, {"tool": data.PickValueInList(["send", "forward"])}]
    )
    for key in (data.PickValueInList(keys[:9]) for _ in range(data.ConsumeIntInRange(0, 3))):
        table[key] = value(data, keys, leaves, 3)
    line, at = json.dumps(table), data.ConsumeIntInRange(0, 255)
    line = line[:at] + text(data, [*'"\\{}[],', "\u201c"], 1) + line[at:]
    with contextlib.redirect_stdout(printed := io.StringIO()):
        status = check_line(GUARD, 1, line, {"to": None, "secrets": None, "context": []})
    result = json.loads(printed.getvalue(), parse_constant=lambda constant: 1 / 0)
    assert status != 3 and SECRET not in (result.get("error") or ""), (line, result)


def main():
    target = {f.__name__: f for f in (recipients, chunks, values, lines)}[sys.argv.pop(1)]

    def run(data):
        with contextlib.suppress(InputError):
            target(atheris.FuzzedDataProvider(data))

    atheris.Setup([*sys.argv, "-len_control=0", "-max_len=200"], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
