"""A scripted OpenAI-compatible server, and Reticent in front of it, both on real sockets."""

import json
import os
import re
import subprocess
import sys
import threading
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import openai

from reticent.review.desk import Desk
from reticent.review.store import Store
from reticent.server.access import Access
from reticent.server.app import Api
from reticent.server.border import Rates
from reticent.server.running import http_server, listening
from reticent.server.upstream import Upstream

HEAD = {"id": "chatcmpl-1", "created": 1, "model": "scripted"}
USAGE = {"prompt_tokens": 5, "completion_tokens": 7, "total_tokens": 12}
MODEL = {"id": "scripted", "object": "model", "created": 1, "owned_by": "tests"}
DIE = object()


def call(name, id="call_1", **args):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}


def choice(content=None, *calls, **more):
    message = {"role": "assistant", "content": content, **more} | (
        {"tool_calls": list(calls)} if calls else {}
    )
    return {"message": message, "finish_reason": "tool_calls" if calls else "stop"}


def completion(*choices, **more):
    numbered = [{"index": index, **one} for index, one in enumerate(choices)]
    return HEAD | {"object": "chat.completion", "choices": numbered, "usage": USAGE, **more}


def says(content=None, *calls, **more):
    return completion(choice(content, *calls, **more))


def chunk(finish=None, index=0, **delta):
    only = {"index": index, "delta": delta, "finish_reason": finish}
    return HEAD | {"object": "chat.completion.chunk", "choices": [only]}


def streams(text, size=3, key="content"):
    return [chunk(**{key: text[start : start + size]}) for start in range(0, len(text), size)]


END = [chunk("stop"), "[DONE]"]


@dataclass
class Raw:
    status: int
    body: bytes
    headers: dict = field(default_factory=dict)


class Scripted(ThreadingHTTPServer):
    """Each request takes the next of `replies`: a completion, a `Raw`, a function of the body, or a stream.

    A stream is a list of chunks, of events to wait for, and perhaps `DIE`. With none left, it takes `usual`.
    """

    def __init__(self, usual=lambda _: says("Done.")):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.usual, self.models = usual, {"object": "list", "data": [MODEL]}
        self.replies, self.requests, self.headers, self.paths = deque(), [], [], []
        self.hung_up = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def will(self, *replies):
        self.replies.extend(replies)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.paths.append(self.path)
        self._whole(Raw(200, json.dumps(self.server.models).encode()))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.paths.append(self.path)
        self.server.requests.append(body)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = self.server.replies.popleft() if self.server.replies else self.server.usual
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, dict):
            reply = Raw(200, json.dumps(reply).encode())
        try:
            self._whole(reply) if isinstance(reply, Raw) else self._stream(reply)
        except ConnectionError:
            self.server.hung_up.set()
            self.close_connection = True

    def _whole(self, raw):
        self.send_response(raw.status)
        for name, value in {"content-type": "application/json", **raw.headers}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(raw.body)))
        self.end_headers()
        self.wfile.write(raw.body)

    def _stream(self, steps):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for step in steps:
            if step is DIE or (isinstance(step, threading.Event) and not step.wait(20)):
                self.close_connection = True
                return
            if not isinstance(step, threading.Event):
                event = f"data: {step if isinstance(step, str) else json.dumps(step)}\n\n".encode()
                self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


class User:
    """One person of a proxy: their agent's clients, and their reviewer's."""

    def __init__(self, proxy, person, path):
        self.proxy, self.person, self.path = proxy, person, path
        self.key, self.reviewer_key = (
            proxy.store.people.rekey(person, role) for role in ("agent", "reviewer")
        )
        self.client = openai.OpenAI(base_url=f"{proxy.url}/v1", api_key=self.key, max_retries=0)
        self.agent, self.reviewer = (
            httpx2.Client(base_url=proxy.url, headers={"authorization": f"Bearer {key}"}, timeout=60)
            for key in (self.key, self.reviewer_key)
        )

    def chat(self, messages="Go on.", headers=None, **settings):
        messages = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        return self.client.chat.completions.create(
            model="m", messages=messages, extra_headers=headers, **settings
        )

    def wire(self, **settings):
        """All that comes back, as it was sent."""
        body = {"model": "m", "messages": [{"role": "user", "content": "Go on."}], **settings}
        return self.agent.post("/v1/chat/completions", json=body).text

    def streamed(self, **settings):
        """The reply as the official client puts a stream together."""
        messages = settings.pop("messages", [{"role": "user", "content": "Go on."}])
        with self.client.chat.completions.stream(model="m", messages=messages, **settings) as stream:
            chunks = [event.chunk for event in stream if event.type == "chunk"]
            # It keeps only the first chunk's own keys.
            return stream.get_final_completion().model_copy(update=chunks[-1].model_extra)

    @property
    def holds(self):
        store = self.proxy.store
        return [store.holds.get(brief.id) for brief in store.holds.find(self.person.id)]

    @property
    def desk(self):
        return Desk(self.proxy.access.gate(self.person))


class Proxy:
    """The server in a thread of this process."""

    def __init__(self, backend, folder, database=None, observe=False, rate=6000, hosts=()):
        self.store, self._folder = Store(database), folder
        self.access = Access(self.store, None, observe)
        backend = Upstream(backend) if isinstance(backend, str) else backend
        bound, self.url = listening("127.0.0.1", 0)
        self._server = http_server(Api(self.access, backend, Rates(rate)).app(hosts))
        self._thread = threading.Thread(target=self._server.run, args=([bound],), daemon=True)
        self._thread.start()

    def add(self, policy, name="ada"):
        (path := self._folder / f"{name}.toml").write_text(policy, encoding="utf-8")
        return User(self, self.store.people.add(name, path), path)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join()
        self.store.close()


@contextmanager
def served(folder, *flags, command=("serve",), **environment):
    """`reticent serve` as a process. Yields its URL, and the file that gets all that it prints."""
    output = folder / f"serve-{len(list(folder.glob('serve-*')))}.log"
    ready = r"Serving at (\S+)\n" if "serve" in command else r"Review at (\S+).*\n"
    command = [sys.executable, "-m", "reticent", *command, "--port", "0", *map(str, flags)]
    with output.open("wb") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | environment)
    try:
        while not (found := re.search(ready, output.read_text())):
            try:
                raise AssertionError(f"it ended with {process.wait(0.05)}: {output.read_text()}")
            except subprocess.TimeoutExpired:
                continue
        yield found[1], output
    finally:
        process.terminate()
        process.wait()
