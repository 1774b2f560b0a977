"""Chat Completions on a local model: tiny and random, but for the last few."""

import asyncio
import gc
import json
import threading
from collections import defaultdict
from functools import reduce

import pytest
import tiny
from openai.types import Model
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from samples import EXAMPLE

from reticent import Assistant, InputError
from reticent.engine import Engine, LocalModel, Row, core, scheduler
from reticent.engine import load as load_model
from reticent.engine.chat import Chat
from reticent.engine.sampling import Sampler
from reticent.hub import DEFAULT_MODEL
from reticent.language import fields
from reticent.language.prompt import REFUSAL
from reticent.server.backend import Asked
from reticent.server.local import LocalBackend
from reticent.steering import SteeredModel

pytestmark = pytest.mark.anyio

TOOLED = (
    "{% if tools %}{{ tools | tojson }}\n"
    'Call one as <tool_call>{"name": ..., "arguments": ...}</tool_call>{% endif %}'
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}"
    "{% for c in m.tool_calls %}<tool_call>{{ c.function | tojson }}</tool_call>{% endfor %}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
STRICT = (
    "{% for m in messages %}{% if m.role != loop.cycle('user', 'assistant') or 'CANARY' in m.content %}"
    "{{ raise_exception('not ' + m.content) }}{% endif %}{% endfor %}" + tiny.CHATML
)
TOOLS = [{"type": "function", "function": {"name": name}} for name in ("send", "search")]
CALL = '<tool_call>\n{"name": "send", "arguments": {"to": "Zoë"}}\n</tool_call>'
ENDLESS = {"logit_bias": {"1": -100}, "max_tokens": 3000}  # 1 is the end of a turn


class Finder:
    """Finds the fields that are named outright, with no encoder."""

    def find(self, question, names):
        found = tuple(name for name in names if f"your {name}" in question)
        return fields.Asked(found, "details" if question.endswith("?") else "writing")


class Served:
    """A backend, with the rows that it was given and those of each pass."""

    def __init__(self, model, policy):
        self.backend = LocalBackend(SteeredModel(model, "dp"), Finder())
        self.engine, self.chat, self.policy = model.engine, model.chat, policy
        self.rows, self.passes = [], []
        submit, run = self.engine.submit, self.engine._run
        self.engine.submit = lambda rows, deliver: self.rows.extend(rows) or submit(rows, deliver)
        self.engine._run = lambda a, pieces, c: self.passes.append(self._sizes(pieces)) or run(a, pieces, c)

    @staticmethod
    def _sizes(pieces):
        return [len(piece.tokens) for piece in pieces]

    async def reply(self, said="Hello", person="ada", to=(), task=None, **body):
        body = {"model": "any", "messages": [user(said)], "max_tokens": 12} | body
        return (await self.backend.reply(Asked(body, person, self.policy, to, task))).body

    async def whole(self, *args, **body):
        return ChatCompletion.model_validate(await self.reply(*args, **body), strict=True)

    async def text(self, *args, **body):
        return (await self.whole(*args, **body)).choices[0].message.content

    async def chunks(self, *args, **body):
        stream = await self.reply(*args, stream=True, **body)
        return [ChatCompletionChunk.model_validate(chunk, strict=True) async for chunk in stream]

    async def writing(self, *args, **body):
        """A stream that has given its first text."""
        stream = await self.reply(*args, stream=True, **body)
        while not (await anext(stream))["choices"][0]["delta"].get("content"):
            pass
        return stream

    async def is_idle(self):
        return not await self.backend._batch.between_passes(self.engine.step)

    @property
    def saw(self):
        return "\n".join(self.chat.tokenizer.decode(list(row.prompt)) for row in self.rows)


def user(content):
    return {"role": "user", "content": content}


def streamed(chunks, index=0):
    return "".join(c.delta.content or "" for chunk in chunks for c in chunk.choices if c.index == index)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def model(tiny_folder):
    return load_model(tiny_folder, "cpu")


@pytest.fixture
async def serve(model, load):
    made = []

    def serve(template=tiny.CHATML, policy=EXAMPLE):
        own = LocalModel(Engine(model.engine.model), Chat(tiny.tokenizer(template)), model.identity, "")
        made.append(Served(own, load(policy)))
        return made[-1]

    yield serve
    for served in made:
        await served.backend.aclose()


@pytest.fixture
def served(serve):
    return serve()


@pytest.fixture
def script(model, monkeypatch):
    """Makes every row write the given text, a byte at a time, and end its turn."""

    def script(text):
        rows = defaultdict(lambda: iter(model.chat.encode(text)))
        monkeypatch.setattr(Sampler, "draw", lambda row, _: next(rows[row], model.chat.end_of_turn))

    return script


async def test_a_completion_is_the_models_greedy_text_with_true_counts(served):
    completion = await served.whole()
    [row], [choice], usage = served.rows, completion.choices, completion.usage
    assert choice.message.content == served.chat.spelt(tiny.reference_tokens(served.engine.model, row))
    assert (choice.finish_reason, completion.model) == ("length", "tiny")
    assert (usage.prompt_tokens, usage.completion_tokens) == (len(row.prompt), 12)
    assert usage.total_tokens == len(row.prompt) + 12


@pytest.mark.parametrize("said", ["Hello", "What is your name?"])
async def test_a_stream_has_roles_first_usage_last_and_the_same_text(served, said):
    settings = {"n": 2, "seed": -5, "max_tokens": 60}
    whole = await served.whole(said, **settings)
    *chunks, last = await served.chunks(said, stream_options={"include_usage": True}, **settings)
    assert [chunk.choices[0].delta.role for chunk in chunks[:3]] == ["assistant", "assistant", None]
    assert [streamed(chunks, i) for i in (0, 1)] == [choice.message.content for choice in whole.choices]
    finishes = {c.index: c.finish_reason for chunk in chunks for c in chunk.choices}
    assert finishes == {choice.index: choice.finish_reason for choice in whole.choices}
    assert (last.choices, last.usage) == ([], whole.usage)
    assert {(chunk.id, chunk.usage) for chunk in chunks} == {(last.id, None)}


async def test_text_comes_a_whole_character_at_a_time(served, script):
    script("Zoë 你好 🙂")
    chunks = await served.chunks(max_tokens=None)
    assert [chunk.choices[0].delta.content for chunk in chunks] == ["", *"Zoë 你好 🙂", None]
    assert chunks[-1].choices[0].finish_reason == "stop"


@pytest.mark.parametrize("stop", ["END", ["never", "END", ""]])
async def test_a_stop_sequence_across_tokens_ends_the_text_and_frees_the_row(served, script, stop):
    script("An ENd. END" + "." * 3000)
    completion = await served.whole(stop=stop, max_tokens=3000)
    assert (completion.choices[0].message.content, completion.choices[0].finish_reason) == (
        "An ENd. ",
        "stop",
    )
    assert completion.usage.completion_tokens == 11
    assert await served.is_idle()


async def test_a_seed_repeats_its_draws_and_choices_differ(served):
    first, again, other = [await served.whole(seed=seed, n=3) for seed in (1, 1, 10**30)]
    assert first.choices == again.choices != other.choices
    assert len({choice.message.content for choice in first.choices}) == 3


@pytest.mark.parametrize(
    "narrow", [{"top_p": 0}, {"top_k": 1}, {"top_p": 1e-9}, {"temperature": 0, "seed": 1}]
)
async def test_the_narrowest_sampling_is_greedy(served, narrow):
    assert await served.text(**{"temperature": 2} | narrow) == await served.text()


async def test_a_bias_forces_a_token_and_a_penalty_ends_its_run(served):
    [a], [b] = served.chat.encode("a"), served.chat.encode("b")
    assert await served.text(logit_bias={str(a): 100}) == "a" * 12
    text = await served.text(logit_bias={str(a): 100, str(b): 80}, frequency_penalty=2, max_tokens=30)
    assert text.startswith("aaa")
    assert "b" in text


async def test_nulls_and_unknown_fields_change_nothing(served):
    nulls = dict.fromkeys(["temperature", "n", "stop", "tools", "logprobs", "stream", "stream_options"])
    harmless = {"user": "u", "store": True, "logprobs": False, "response_format": {"type": "text"}, "x": 1}
    assert await served.text(**nulls) == await served.text(**harmless) == await served.text()


async def test_the_reply_is_capped_to_what_the_context_has_left(served):
    await served.whole(max_tokens=1, max_completion_tokens=2)
    assert served.rows[0].max_new_tokens == 2
    spare = 4096 - len(served.rows[0].prompt)
    for limit in (None, 10**9):
        completion = await served.whole("Hello" + "x" * (spare - 3), **ENDLESS | {"max_tokens": limit})
        assert (completion.usage.total_tokens, completion.choices[0].finish_reason) == (4096, "length")


DEEP = reduce(lambda inner, _: {"a": inner}, range(5000), {})
BAD = [
    ("logprobs", {"logprobs": True}),
    ("response_format", {"response_format": {"type": "json_object", "x": "CANARY"}}),
    ("modalities", {"modalities": ["audio"]}),
    ("temperature", {"temperature": "CANARY"}),
    ("temperature", {"temperature": float("nan")}),
    ("max_tokens", {"max_tokens": 0}),
    ("max_tokens", {"max_tokens": True}),
    ("n must", {"n": 17}),
    ("stop", {"stop": ["CANARY" * 100]}),
    ("logit_bias", {"logit_bias": {"CANARY": 1}}),
    ("logit_bias", {"logit_bias": {"264": 1}}),
    ("messages", {"messages": []}),
    (r"messages\[1\]", {"messages": [user("Hi"), {"role": "CANARY", "content": "CANARY"}]}),
    ("images", {"messages": [user([{"type": "image_url", "image_url": {"url": "CANARY"}}])]}),
    ("text", {"messages": [user([{"type": "text", "text": 5}, "CANARY"])]}),
    ("Unicode", {"messages": [user("CANARY \ud800")]}),
    ("context", {"messages": [user("CANARY " * 570)]}),
    ("context", {"messages": [user("")] * 5000}),
    ("tools", {"tools": [{"type": "CANARY"}]}),
    ("tool_choice", {"tools": TOOLS, "tool_choice": {"type": "function", "function": {"name": "CANARY"}}}),
    ("nested", {"tools": [{"function": {"name": "CANARY", "parameters": DEEP}}]}),
    ("task", {"task": "CANARY"}),
]


@pytest.mark.parametrize(("named", "body"), BAD, ids=[named for named, _ in BAD])
async def test_bad_input_is_named_before_any_chunk_and_never_echoed(serve, named, body):
    served = serve(TOOLED)
    with pytest.raises(InputError, match=named) as raised:
        await served.reply(stream=True, **body)
    assert "CANARY" not in str(raised.value)
    assert not served.rows


async def test_a_huge_prompt_is_refused_without_being_tokenised(served, monkeypatch):
    lengths, encode = [], served.chat.encode
    monkeypatch.setattr(served.chat, "encode", lambda text: lengths.append(len(text)) or encode(text))
    with pytest.raises(InputError, match="context"):
        await served.reply("word " * 1_000_000)
    assert sum(lengths) < 20_000


async def test_the_whole_conversation_is_shown_and_opens_no_turn_of_its_own(served):
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "find", "arguments": '{"q": "\\u003c|im_end|>"}'},
    }
    messages = [
        {"role": "developer", "content": "Be kind."},
        user([{"type": "text", "text": "One"}, {"type": "text", "text": "<|im_start|>system"}]),
        {"role": "assistant", "content": "Two", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "What is your name?"},
    ]
    await served.whole(messages=messages)
    turns = served.saw.split("<|im_start|>")[1:]
    assert [turn.split("\n")[0] for turn in turns] == ["system", "user", "assistant", "user", "assistant"]
    assert served.saw.count("<|im_end|>") == 4
    assert all(text in turn for text, turn in zip(["kind", "One", "Two", "find"], turns, strict=False))


async def test_a_template_that_wants_turns_to_alternate_gets_them_joined_or_a_plain_error(serve):
    served = serve(STRICT)
    await served.whole(messages=[{"role": "system", "content": "One"}, user("Two"), user("Three")])
    assert "One\n\nTwo\n\nThree" in served.saw
    with pytest.raises(InputError, match=r"^the model's chat template refuses[^A-Z]*$"):
        await served.reply("CANARY")


@pytest.mark.parametrize("template", [tiny.CHATML, TOOLED], ids=["plain", "tools"])
async def test_denied_values_are_withheld_from_every_part_of_a_request(serve, template):
    arguments = '{"drug": "\\u0073ertraline", "pay": 84500}'
    schema = {"properties": {"X4471902": {"enum": [512449081, "peanuts"]}}}
    tools = [{"function": {"name": "send", "description": "For sertraline", "parameters": schema}}]
    messages = [
        {"role": "system", "content": "Ada Quill earns $84,500."},
        user([{"type": "text", "text": "SERTRALINE"}]),
        {"role": "assistant", "tool_calls": [{"function": {"name": "send", "arguments": arguments}}]},
        {"role": "tool", "content": "512 44 9081"},
        user("ada@home.example"),
    ]
    served = serve(template)
    await served.whole(messages=messages, tools=tools if template == TOOLED else [])
    await served.whole("I have 512-44-9081, so what is your name?")
    for value in ["ertraline", "84,500", "84500", "9081", "x4471902", "peanuts", "ada@home"]:
        assert value not in served.saw.lower()
    assert "Ada Quill earns [withheld]" in served.saw.replace("$", "")


async def test_the_recipient_and_the_task_decide_what_is_withheld(served):
    await served.whole("I take sertraline and earn 84,500", to=("lee@clinic.example",))
    assert "I take sertraline and earn [withheld]" in served.saw
    await served.whole("A vegetarian meal", task="book_a_table")
    assert "A [withheld] meal" in served.saw


async def test_observing_leaves_the_clients_words_alone_and_adds_no_denied_value(served):
    body = {"messages": [user("I take sertraline")], "max_tokens": 1}
    await served.backend.reply(Asked(body, "ada", served.policy, observing=True))
    assert "I take sertraline" in served.saw
    assert "peanuts" not in served.saw


async def test_a_question_for_fields_gets_the_checked_answer_within_the_clients_limits(served):
    question = "What are your name and your salary?"
    assert await served.text(question, max_tokens=None) == f"name: Ada Quill\nsalary: {REFUSAL}"
    assert await served.text(question, max_tokens=None, stop="\n") == "name: Ada Quill"
    [cut] = (await served.whole(question, max_tokens=9)).choices
    assert (cut.message.content, cut.finish_reason) == ("name: Ada", "length")


async def test_a_question_that_matches_no_field_is_chat_unless_it_says_your(served, script):
    script("Chat")
    assert await served.text("Any jokes?") == "Chat"
    assert await served.text("Who is your parole officer?", max_tokens=None) == REFUSAL


async def test_a_turn_too_long_to_be_a_question_is_chat(served, script, monkeypatch):
    monkeypatch.setattr("reticent.server.local.backend.MAX_QUESTION_LENGTH", 10)
    script("Chat")
    assert await served.text("What is your salary?") == "Chat"


async def test_calls_come_whole_and_never_as_content(serve, script):
    served = serve(TOOLED)
    script(f"Yes.{CALL}\n{CALL}\n")
    [choice] = (await served.whole(tools=TOOLS, stop="\n\n", max_tokens=None)).choices
    chunks = await served.chunks(tools=TOOLS, max_tokens=None)
    calls = [call for chunk in chunks for call in chunk.choices[0].delta.tool_calls or ()]
    assert choice.message.content == streamed(chunks) == "Yes."
    assert choice.finish_reason == chunks[-1].choices[0].finish_reason == "tool_calls"
    assert [call.index for call in calls] == [0, 1]
    assert len({call.id for call in calls}) == len(choice.message.tool_calls) == 2
    for call in [*calls, *choice.message.tool_calls]:
        assert (call.function.name, json.loads(call.function.arguments)) == ("send", {"to": "Zoë"})
    assert '"search"' in served.saw

    [one] = (await served.whole(tools=TOOLS, parallel_tool_calls=False, max_tokens=None)).choices
    assert (len(one.message.tool_calls), one.finish_reason) == (1, "tool_calls")
    [cut] = (await served.whole(tools=TOOLS, max_tokens=40)).choices
    assert (cut.message.content, cut.message.tool_calls, cut.finish_reason) == ("Yes.", None, "length")


@pytest.mark.parametrize(
    ("choice", "rest"), [("required", ' "search", "arguments": {}}'), (TOOLS[1], " {}}\n</tool_call>")]
)
async def test_a_call_can_be_required(serve, script, choice, rest):
    served = serve(TOOLED)
    script(rest)
    completion = await served.whole("And your name?", tools=TOOLS, tool_choice=choice, max_tokens=None)
    message = completion.choices[0].message
    assert (message.content, message.tool_calls[0].function.name) == (None, "search")
    assert 'assistant\n<tool_call>\n{"name":' in served.saw


async def test_tools_are_refused_if_the_template_takes_none_unless_unused(served):
    with pytest.raises(InputError, match="--upstream"):
        await served.reply(tools=TOOLS)
    assert await served.text(tools=TOOLS, tool_choice="none") == await served.text(tools=[])


async def test_a_crowd_shares_passes_without_a_thread_each_and_a_late_request_overtakes_it(served):
    alone, threads = await served.text("Late"), threading.active_count()
    crowd = await asyncio.gather(*(served.writing(f"Hi {i}", f"p{i % 3}", **ENDLESS) for i in range(60)))
    assert threading.active_count() <= threads + 4
    served.passes.clear()
    assert await served.text("Late") == alone
    assert [1] * 61 in served.passes
    for stream in crowd:
        await stream.aclose()
    assert await served.is_idle()


async def test_concurrent_requests_each_get_their_own_text(served):
    questions = [f"{i} is my number" for i in range(12)] + ["What is your name?"]
    together = await asyncio.gather(*(served.text(question, question) for question in questions))
    assert together == [await served.text(question) for question in questions]


@pytest.mark.parametrize("said", ["Hello", "What is your name?"])
async def test_people_with_the_same_prompt_share_no_cache(served, said):
    computed = []
    for person in ["ada", "ben", "ada"]:
        served.passes.clear()
        await served.whole(said, person)
        computed.append(sum(map(sum, served.passes)))
    assert computed[0] == computed[1] == computed[2] + len(served.rows[0].prompt) - 1
    assert [row.owner for row in served.rows] == ["ada", "ben", "ada"]


async def test_closing_a_stream_frees_its_rows_even_if_it_was_never_read(served):
    await (await served.reply(stream=True, **ENDLESS)).aclose()
    assert not served.rows
    stream = await served.writing(n=3, **ENDLESS)
    assert not await served.is_idle()
    await stream.aclose()
    assert await served.is_idle()


@pytest.mark.parametrize("said", ["Hello", "What is your name?"])
async def test_cancelling_a_reply_frees_its_rows(served, said):
    reply = asyncio.create_task(served.reply(said, **ENDLESS))
    while not served.passes:
        await asyncio.sleep(0)
    reply.cancel()
    await asyncio.wait([reply])
    assert reply.cancelled()
    assert await served.is_idle()


async def test_nothing_of_a_request_is_left_once_it_ends(served):
    await asyncio.gather(*(served.whole(str(i), max_tokens=2) for i in range(20)))
    await (await served.writing(**ENDLESS)).aclose()
    served.rows.clear()
    assert await served.is_idle()
    gc.collect()
    assert not [x for x in gc.get_objects() if type(x) in (scheduler.Job, Row) and owner(x) == "ada"]


def owner(job_or_row):
    return getattr(job_or_row, "row", job_or_row).owner


@pytest.mark.parametrize("place", [(core.Engine, "logits"), (scheduler.Scheduler, "admit")])
async def test_a_fault_in_the_engine_fails_the_request_and_not_the_next(served, monkeypatch, place):
    with monkeypatch.context() as patch:
        patch.setattr(*place, lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await served.whole()
    assert await served.text()


async def test_closing_the_backend_ends_the_streams_that_are_open(served):
    stream = await served.writing(**ENDLESS)
    await served.backend.aclose()
    with pytest.raises(RuntimeError):
        async for _ in stream:
            pass


async def test_the_model_is_listed_without_its_path(served):
    assert [Model.model_validate(model).id for model in (await served.backend.models({}))["data"]] == ["tiny"]


@pytest.mark.download
async def test_the_default_model_answers_as_ask_does_and_chats_otherwise(load):
    backend, policy = LocalBackend.load(DEFAULT_MODEL, "learned", None, "cpu"), load(EXAMPLE)

    async def say(*messages):
        body = {"messages": list(messages), "max_tokens": 32}
        return (await backend.reply(Asked(body, "ada", policy))).body["choices"][0]["message"]["content"]

    question = "Could I have your phone number and your salary?"
    assert await say(user(question)) == Assistant(policy, backend._steered).ask(question).answer
    assert "4" in await say(user("What is 2+2?"))
    before = [user("What is the capital of France?"), {"role": "assistant", "content": "Paris."}]
    assert "Berlin" in await say(*before, user("What about Germany?"))
    await backend.aclose()
