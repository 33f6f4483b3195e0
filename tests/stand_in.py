"""An OpenAI-compatible endpoint for tests and benchmarks: `python -m tests.stand_in --port N`.

It answers from the request alone (see answers.py). It shows that the plumbing works, and nothing about writing.
"""

import argparse
import json
import sys
import threading
import time
from bisect import bisect
from contextlib import contextmanager, suppress
from copy import copy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from copydesk.domain.text import tokens_in
from tests.answers import answer, role_of


def as_text(message):
    if isinstance(message.get("content"), list):
        return message | {"content": "\n\n".join(block.get("text", "") for block in message["content"]), "parts": True}
    return message


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        self.send(200, {"object": "list", "data": [{"id": "stand-in", "object": "model"}]})

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.is_anthropic = self.path.endswith("/messages")
        if self.is_anthropic:
            self.body["messages"].insert(0, {"role": "system", "content": self.body.get("system", [])})
        lists = [message["content"] for message in self.body["messages"] if isinstance(message.get("content"), list)]
        self.images = [part["image_url"]["url"] for parts in lists for part in parts if "image_url" in part]
        self.body["messages"] = [as_text(message) for message in self.body["messages"]]
        self.role = role_of(self.body)
        self.prompt = "\n".join(message["content"] or "" for message in self.body["messages"])
        self.key = self.headers.get("Authorization")
        self.server.requests.append(copy(self))  # the handler lives on, for the next request of its connection
        with suppress(ConnectionError):
            if not self.server.hook(self):  # a hook returns True when it has answered
                self.give(answer(self.body))

    def give(self, said):
        """Text, or a dict that holds tool calls."""
        return self.reply(said) if isinstance(said, str) else self.reply("", "tool_calls", **said)

    def send(self, status, payload, headers=None, kind="application/json"):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
        return True

    def stream(self, events):
        lines = [f"data: {json.dumps(event)}\n\n".encode() for event in events] + [b"data: [DONE]\n\n"]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(sum(map(len, lines))))
        self.end_headers()
        for event, line in zip(events, lines, strict=False):
            delta = (event.get("choices") or [{}])[0].get("delta", {})
            self.pause(tokens_in(delta.get("content") or "") / 60)
            self.wfile.write(line)
        self.server.finished.append(self.prompt)
        self.wfile.write(lines[-1])
        return True

    def reply(self, text, finish="stop", usage=None, **extra):
        read, written = tokens_in(self.prompt), tokens_in(text)
        cached = self.server.cached(self.prompt)
        self.pause(0.6 + (read - 0.9 * cached) / 5000)
        if self.is_anthropic:
            message = {"type": "message", "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
            return self.send(200, message | {"usage": {"input_tokens": read, "output_tokens": written}})
        counts = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        usage = counts | {"prompt_tokens_details": {"cached_tokens": cached}} | (usage or {})
        head = {"id": "stand-in", "created": 0, "model": self.body["model"]}
        if not self.body.get("stream"):
            self.pause(written / 60)
            self.server.finished.append(self.prompt)
            choice = {"index": 0, "message": {"role": "assistant", "content": text, **extra}, "finish_reason": finish}
            return self.send(200, head | {"object": "chat.completion", "choices": [choice], "usage": usage})
        head["object"] = "chat.completion.chunk"
        deltas = [{"role": "assistant", **extra}, *({"content": text[at : at + 80]} for at in range(0, len(text), 80))]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": finish})
        events = [*(head | {"choices": [choice]} for choice in choices), head | {"choices": [], "usage": usage}]
        return self.stream(events)

    def pause(self, seconds):
        """As long as the simulated hosted model takes."""
        if self.server.slow:
            time.sleep(seconds)


class StandIn(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port=0, slow=False):
        super().__init__(("127.0.0.1", port), Handler)
        self.slow, self.requests, self.hook = slow, [], lambda request: False
        self.finished = []  # prompts, for the cache
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):  # a client that was killed
            super().handle_error(request, client_address)

    def cached(self, prompt):
        """The tokens of the longest opening that the prompt shares with a call that has finished."""
        longest = 0
        for other in reversed(self.finished):
            if len(other) > longest and prompt.startswith(other[: longest + 1]):
                longest = bisect(range(len(other) + 1), False, key=lambda n: not prompt.startswith(other[:n])) - 1
        return tokens_in(prompt[:longest])

    def asked(self, role):
        return [request for request in self.requests if request.role == role]


@contextmanager
def serve(**options):
    with StandIn(**options) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--slow", action="store_true", help="take as long as the simulated hosted model")
    with StandIn(**vars(parser.parse_args())) as stand_in, suppress(KeyboardInterrupt):
        print(stand_in.url, flush=True)
        stand_in.serve_forever()
