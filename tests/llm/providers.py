"""Loopback servers that answer and refuse as each provider documents. What they say comes from tests.answers."""

import json
import threading
from contextlib import contextmanager, suppress
from copy import copy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from copydesk.domain.text import tokens_in
from tests.answers import TASK, answer

KEY = "sk-the-right-key"
THOUGHT = 500  # tokens that each answer thinks for
TOOL_ARGUMENTS = '{"city": "Oslo"}'


def text_in(content):
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or part.get("content") or "" for part in content)


def objects_in(schema):
    if isinstance(schema, dict):
        if schema.get("type") == "object":
            yield schema
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from objects_in(part)


class Refusal(Exception):
    def __init__(self, status, message, **fields):
        self.status, self.message, self.fields = status, message, fields


class Provider(BaseHTTPRequestHandler):
    """Given tools, it calls the first one twice in each of `server.rounds`, and then repeats their results.

    One of the team's roles gets its usual answer in place of the results.
    """

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    base, models, key_header = "/v1", [], "Authorization"
    bad_key = Refusal(401, f"Incorrect API key provided: {KEY}-not", code="invalid_api_key")
    no_credit = Refusal(402, "Insufficient Balance")

    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.listings.append(self.path)
        self.send(200, {"data": self.models})

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.route = urlsplit(self.path).path.removeprefix(self.base)
        self.server.requests.append(copy(self))
        with suppress(ConnectionError):
            try:
                if not self.server.hook(self):
                    self.admit()
                    self.respond()
            except Refusal as refusal:
                self.server.refusals.append(refusal.message)
                self.send(refusal.status, self.error_body(refusal))

    def admit(self):
        if self.headers.get(self.key_header, "").removeprefix("Bearer ") != KEY:
            raise self.bad_key
        if self.server.is_broke:
            raise self.no_credit
        if self.body["model"] != self.models[0]["id"].removeprefix("models/"):
            raise self.no_such_model(self.body["model"])

    def no_such_model(self, name):
        return Refusal(404, f"The model `{name}` does not exist", code="model_not_found")

    def error_body(self, refusal):
        return {"error": {"message": refusal.message, **refusal.fields}}

    def send(self, status, payload, kind="application/json"):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
        return True

    def stream(self, events):
        lines = [f"event: {e['type']}\n" if "type" in e else "" for e in events]
        lines = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(lines, events, strict=True)]
        return self.send(200, "".join(lines).encode(), "text/event-stream")

    def said(self, messages, results):
        """The text of the answer, or None if tools are to be called."""
        if not self.body.get("tools"):
            return answer({"messages": messages})
        is_forbidden = self.body.get("tool_choice") in ("none", {"type": "none"})
        if not is_forbidden and len(results) < 2 * self.server.rounds:
            return None
        is_for_a_role = any(TASK.search(message["content"]) for message in messages)
        return answer({"messages": messages}) if is_for_a_role else " ".join(results)

    def from_cache(self, parts, marked):
        """Tokens read from the cache, and written to it. A prefix is stored, after the tools, where it is `marked`."""
        tools = json.dumps(self.body.get("tools"))
        prefixes = ["".join(parts[: end + 1]) for end in range(len(parts))]
        reachable = prefixes[: max(marked, default=-1) + 1]
        cached = max((tokens_in(prefix) for prefix in reachable if (tools, prefix) in self.server.cache), default=0)
        self.server.cache.update((tools, prefixes[end]) for end in marked)
        return cached, tokens_in(reachable[-1]) - cached if marked else 0


class Compatible(Provider):
    """Chat completions."""

    def respond(self):
        if self.route != "/chat/completions":
            raise Refusal(404, "Not found")
        self.check()
        messages = [message | {"content": text_in(message["content"])} for message in self.body["messages"]]
        text = self.said(messages, [message["content"] for message in messages if message["role"] == "tool"])
        limit = self.body.get("max_completion_tokens") or self.body["max_tokens"]
        if limit <= THOUGHT:
            deltas, finish, text = [], "length", ""
        elif text is None:
            deltas, finish = self.tool_deltas(self.body["tools"][0]["function"]["name"]), "tool_calls"
        else:
            deltas, finish = [{"content": line} for line in text.splitlines(keepends=True)], "stop"
        read = tokens_in("".join(message["content"] for message in messages))
        chunks = [{"choices": [{"delta": delta}]} for delta in [{"content": ""}, *deltas]]
        chunks.append({"choices": [{"delta": {}, "finish_reason": finish}]})
        self.stream([*chunks, {"choices": [], "usage": self.usage(read, tokens_in(text or ""))}])

    def check(self):
        pass

    def tool_deltas(self, name):
        pieces = []
        for index in (0, 1):
            pieces.append({"index": index, "id": f"call_{index}", "function": {"name": name, "arguments": ""}})
            pieces += [{"index": index, "function": {"arguments": letter}} for letter in TOOL_ARGUMENTS]
        return [{"tool_calls": [piece]} for piece in pieces]

    def usage(self, read, written):
        return {"prompt_tokens": read, "completion_tokens": written + THOUGHT, "total_tokens": read + written + THOUGHT}

    def rounds_of_tools(self):
        return [message for message in self.body["messages"] if "tool_calls" in message]


class OpenAI(Compatible):
    models = [{"id": "gpt-6.1-terra"}, {"id": "gpt-6-luna"}, {"id": "gpt-5-mini", "shutdown_date": "2020-12-11"}]
    no_credit = Refusal(429, "You exceeded your current quota", type="insufficient_quota")
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}

    def respond(self):
        if "temperature" in self.body:
            raise Refusal(400, "Unsupported value: 'temperature' does not support 0.4 with this model.")
        if self.route == "/responses":
            return self.respond_with_items()
        return super().respond()

    def check(self):
        if "max_tokens" in self.body:
            raise Refusal(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
        if self.body["max_completion_tokens"] < 16:
            raise Refusal(400, "Invalid 'max_completion_tokens': integer below minimum value.")
        if "tools" in self.body:
            raise Refusal(400, "Function tools are not supported in /v1/chat/completions. Please use /v1/responses.")
        named = self.body.get("response_format", {}).get("json_schema", {})
        for part in objects_in(named["schema"] if named.get("strict") else None):
            if part.get("additionalProperties") is not False or part.get("required") != list(part["properties"]):
                raise Refusal(400, "Invalid schema for response_format: 'additionalProperties' must be false.")

    def usage(self, read, written):
        first = self.body["messages"][0]["content"][0]
        cached, stored = self.from_cache([first["text"]], [0]) if "prompt_cache_breakpoint" in first else (0, 0)
        details = {"cached_tokens": cached, "cache_write_tokens": stored}
        return super().usage(read, written) | {"prompt_tokens_details": details}

    def respond_with_items(self):
        items, options = self.body["input"], self.body.get("prompt_cache_options", {})
        results = [item["output"] for item in items if item.get("type") == "function_call_output"]
        for at, item in enumerate(items):
            starts_a_round = item.get("type") == "function_call" and item["call_id"].endswith("_0")
            if starts_a_round and (items[at - 2] != self.reasoning or items[at - 1].get("phase") != "commentary"):
                raise Refusal(400, "A 'function_call' was provided without its 'reasoning' item and its phase.")

        system = items[0]["content"]
        parts = [part["text"] for part in system] if isinstance(system, list) else [system]
        parts += [json.dumps(item) for item in items[1:]]
        marked = [0] if "prompt_cache_breakpoint" in system[0] else []
        if options.get("mode") != "explicit":
            marked.append(len(parts) - 1)
        cached, stored = self.from_cache(parts, marked)
        details = {"cached_tokens": cached, "cache_write_tokens": stored}
        usage = {"input_tokens": tokens_in("".join(parts)), "output_tokens": THOUGHT, "input_tokens_details": details}
        response = {"object": "response", "status": "completed", "error": None, "output": [], "usage": usage}
        if options.get("prewarm"):
            return self.send(200, response)

        messages = [item | {"content": text_in(item["content"])} for item in items if "role" in item]
        output, text = [self.reasoning, self.message("I will look.", "commentary")], self.said(messages, results)
        if text is None:
            call = {"type": "function_call", "name": self.body["tools"][0]["name"], "arguments": TOOL_ARGUMENTS}
            output += [call | {"call_id": f"call_{len(results)}_{number}"} for number in (0, 1)]
        else:
            output.append(self.message(text, "final_answer"))
        events = [{"type": "response.created", "response": {"error": None}}]
        for item in output:
            events.append({"type": "response.output_item.added", "item": item})
            events += [{"type": "response.output_text.delta", "delta": p["text"]} for p in item.get("content", [])]
        self.stream([*events, {"type": "response.completed", "response": response | {"output": output}}])

    def message(self, text, phase):
        return {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}


class Azure(OpenAI):
    base, key_header = "/openai/v1", "api-key"
    models = [{"id": "my-deployment"}]


class DeepSeek(Compatible):
    base = ""
    models = [{"id": "deepseek-flash"}, {"id": "deepseek-v4-pro"}]

    def no_such_model(self, name):
        return Refusal(400, "Model Not Exist", type="invalid_request_error")

    def check(self):
        kind = self.body.get("response_format", {}).get("type")
        if kind == "json_schema":
            raise Refusal(400, "This response_format type is unavailable now")
        if kind == "json_object" and "json" not in json.dumps(self.body["messages"]).lower():
            raise Refusal(400, "Prompt must contain the word 'json' to use 'response_format' of type 'json_object'.")
        sent_back = [message.get("reasoning_content") for message in self.rounds_of_tools()]
        if sent_back != (["Let me see."] + [""] * len(sent_back))[: len(sent_back)]:
            raise Refusal(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")

    def tool_deltas(self, name):
        """It thinks in the first round only."""
        thoughts = [] if self.rounds_of_tools() else [{"reasoning_content": "Let me "}, {"reasoning_content": "see."}]
        return [*thoughts, *super().tool_deltas(name)]


class Gemini(Compatible):
    base = "/v1beta/openai"
    models = [{"id": "models/gemini-4-hydrogen"}]
    bad_key = Refusal(400, "Please pass a valid API key", status_name="INVALID_ARGUMENT")
    no_credit = Refusal(429, "Your prepayment credits are depleted.")
    signature = {"google": {"thought_signature": "signed"}}

    def error_body(self, refusal):
        return [super().error_body(refusal)]

    def check(self):
        if any(message["tool_calls"][0].get("extra_content") != self.signature for message in self.rounds_of_tools()):
            raise Refusal(400, "Function call is missing a thought_signature in functionCall parts.")

    def tool_deltas(self, name):
        """Each call comes whole, with no index, and here with no id."""
        call = {"id": "", "function": {"name": name, "arguments": TOOL_ARGUMENTS}}
        return [{"tool_calls": [call | {"extra_content": self.signature}, call]}]

    def usage(self, read, written):
        return super().usage(read, written) | {"completion_tokens": written}


class Anthropic(Provider):
    base, key_header = "", "x-api-key"
    models = [
        {"id": "claude-sonnet-5-6", "lifecycle": "active", "max_input_tokens": 900_000},
        {"id": "claude-2", "lifecycle": "retired"},
    ]
    bad_key = Refusal(401, "invalid x-api-key", type="authentication_error")
    no_credit = Refusal(400, "Your credit balance is too low to access the Anthropic API.")
    fields = {"model", "max_tokens", "messages", "system", "stream", "tools", "tool_choice", "output_config"}
    thinking = {"type": "thinking", "thinking": "Let me see.", "signature": "signed"}

    def do_GET(self):
        """The list comes in two pages, and the living model is on the second."""
        self.server.listings.append(self.path)
        is_first = "after_id=claude-2" not in self.path
        page = self.models[1:] if is_first else self.models[:1]
        self.send(200, {"data": page, "has_more": is_first, "first_id": page[0]["id"], "last_id": page[0]["id"]})

    def no_such_model(self, name):
        return Refusal(404, f"model: {name}", type="not_found_error")

    def check(self, blocks):
        if self.route != "/v1/messages" or not self.headers["anthropic-version"]:
            raise Refusal(404, "Not found")
        for name in self.body.keys() - self.fields:
            raise Refusal(400, f"{name}: Extra inputs are not permitted")
        if {message["role"] for message in self.body["messages"]} - {"user", "assistant"}:
            raise Refusal(400, "messages: Unexpected role")
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            raise Refusal(400, "text content blocks must contain non-whitespace text")
        if any(block["type"] == "tool_use" and blocks[at - 1] != self.thinking for at, block in enumerate(blocks)):
            raise Refusal(400, "`thinking` blocks in an assistant message cannot be modified or moved")
        if sum("cache_control" in block for block in blocks) > 4:
            raise Refusal(400, "A maximum of 4 blocks with cache_control may be provided")
        schema = self.body.get("output_config", {}).get("format", {}).get("schema")
        is_open = any(part.get("additionalProperties") is not False for part in objects_in(schema))
        if is_open or any(f'"{word}":' in json.dumps(schema) for word in ("minimum", "maximum", "maxItems")):
            raise Refusal(400, "output_config.format.schema: This feature is not supported")

    def respond(self):
        system = self.body.get("system", [])
        blocks = system + sum((message["content"] for message in self.body["messages"]), [])
        self.check(blocks)
        messages = [{"role": "system", "content": "\n\n".join(block["text"] for block in system)}]
        messages += [message | {"content": text_in(message["content"])} for message in self.body["messages"]]
        text = self.said(messages, [block["content"] for block in blocks if block["type"] == "tool_result"])

        parts = [text_in([block]) for block in blocks]
        cached, stored = self.from_cache(parts, [at for at, block in enumerate(blocks) if "cache_control" in block])
        is_for_an_hour = not cached and blocks[0].get("cache_control", {}).get("ttl") == "1h"
        usage = {"cache_read_input_tokens": cached, "cache_creation_input_tokens": stored}
        usage["cache_creation"] = {"ephemeral_1h_input_tokens": tokens_in(parts[0]) if is_for_an_hour else 0}
        usage["input_tokens"] = tokens_in("".join(parts)) - cached - stored
        usage["output_tokens"] = tokens_in(text or "") + THOUGHT

        thoughts = [
            {"type": "thinking_delta", "thinking": "Let me see."},
            {"type": "signature_delta", "signature": "signed"},
        ]
        thinking = {"type": "thinking", "thinking": "", "signature": ""}, thoughts
        if self.body["max_tokens"] <= THOUGHT:
            return self.stream_message([thinking], usage, stop_reason="max_tokens")
        if text is not None:
            return self.stream_message([thinking, self.text_block(text)], usage, stop_reason="end_turn")
        content, pieces = [], [{"type": "input_json_delta", "partial_json": letter} for letter in TOOL_ARGUMENTS]
        for number in (0, 1):
            use = {"type": "tool_use", "id": f"toolu_{number}", "name": self.body["tools"][0]["name"], "input": {}}
            content += [thinking, (use, pieces)]
        self.stream_message(content, usage, stop_reason="tool_use")

    def text_block(self, text):
        return {"type": "text", "text": ""}, [{"type": "text_delta", "text": line} for line in text.splitlines(True)]

    def stream_message(self, content, usage, **ending):
        """`content` holds the start of each block, and its deltas."""
        message = {"type": "message", "role": "assistant", "content": [], "usage": usage | {"output_tokens": 1}}
        events = [{"type": "message_start", "message": message}, {"type": "ping"}]
        for index, (start, deltas) in enumerate(content):
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        written = {"output_tokens": usage["output_tokens"], "input_tokens": None}
        events.append({"type": "message_delta", "delta": ending, "usage": written})
        return self.stream([*events, {"type": "message_stop"}])


PROVIDERS = {"openai": OpenAI, "anthropic": Anthropic, "gemini": Gemini, "deepseek": DeepSeek, "azure": Azure}


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = self.origin + handler.base
        self.requests, self.listings, self.refusals, self.cache = [], [], [], set()
        self.hook, self.is_broke, self.rounds = lambda request: False, False, 1


@contextmanager
def serve(handler):
    with Server(handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
