"""Each provider, from its key alone to a post, and each way in which that fails."""

import json
import logging
import socket
import threading
from pathlib import Path

import pytest

from copydesk.domain.errors import BadInput, Stopped
from copydesk.domain.text import tokens_in
from tests.llm.asking import OPENING, ask, call, error, first, with_door
from tests.llm.providers import KEY, PROVIDERS, THOUGHT, Refusal

DEFAULTS = {
    "openai": "OpenAI's gpt-6.1-terra",
    "anthropic": "Anthropic's claude-sonnet-5-5",
    "gemini": "Gemini's gemini-3.8-flash",
    "deepseek": "DeepSeek's deepseek-flash",
}
SCHEMA = {
    "type": "object",
    "properties": {
        "default": {"type": "integer", "minimum": 1},
        "parts": {"type": "array", "items": {"$ref": "#/$defs/P"}},
    },
    "$defs": {"P": {"type": "object", "properties": {"name": {"type": "string", "default": ""}}}},
}


def all_stored():
    return "".join(path.read_text() for path in Path("runs").rglob("*") if path.is_file())


@pytest.mark.parametrize("name", DEFAULTS)
def test_one_key_is_enough_to_write_a_post(provider, write, name):
    server = provider(name)
    run = write()
    assert (run.code, run.state.status, server.refusals) == (0, "done", [])
    assert run.out.startswith(f"Using {DEFAULTS[name]} at {server.url}, with {name.upper()}_API_KEY.")
    assert "$0." in run.out and KEY not in all_stored() + run.out


@pytest.mark.parametrize("name", PROVIDERS)
@pytest.mark.parametrize("fault", ["bad key", "no credit", "retired"])
def test_a_refusal_is_one_request_and_names_its_fix(provider, name, fault):
    server = provider(name, f"{KEY}-not" if fault == "bad key" else KEY)
    server.is_broke = fault == "no credit"
    with pytest.raises(Stopped) as stop:
        ask(model=f"{name}:old" if fault == "retired" else None)
    living = server.RequestHandlerClass.models[0]["id"].removeprefix("models/")
    fix = {"bad key": "_API_KEY", "no credit": "Add credit", "retired": living}[fault]
    assert fix in str(stop.value) and KEY not in str(stop.value) and len(server.requests) == 1
    assert "gpt-5-mini" not in str(stop.value) and "claude-2" not in str(stop.value)


@pytest.mark.parametrize("name", PROVIDERS)
def test_thinking_has_room_and_is_counted(provider, name):
    server = provider(name)
    answer = ask()
    assert (answer.output_tokens, len(server.requests)) == (tokens_in(answer.text) + THOUGHT, 1)


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_a_schema_is_enforced_unless_it_would_spoil_the_cache(provider, name):
    server = provider(name)
    ask(fields={"schema": SCHEMA})
    ask(fields={"schema": SCHEMA, "opening": OPENING})
    alone, after_opening = (json.dumps(request.body) for request in server.requests)
    assert '"default": {"type": "integer"' in alone and ('"strict": true' in alone) == (name == "openai")
    assert "json_schema" not in after_opening and not server.refusals


@pytest.mark.parametrize(("name", "per_million"), [("openai", (1.25, 0.05)), ("anthropic", (2.5, 0.1))])
def test_an_opening_is_written_to_the_cache_once_and_priced_so(provider, name, per_million):
    async def work(door):
        await door.warm("writer", OPENING)
        await door.ask(call(role="critic", opening=OPENING))
        return door.journal.paid, door.price("writer", 1000, 0), door.price("writer", 0, 1000)

    server, size = provider(name), tokens_in(OPENING)
    (warming, reading), a_thousand_read, a_thousand_written = with_door(work)
    assert (warming.cache_write_tokens, reading.cached_input_tokens, reading.cache_write_tokens) == (size, size, 0)
    for answer, rate in zip((warming, reading), per_million, strict=True):
        rest = (answer.input_tokens - size) * a_thousand_read + answer.output_tokens * a_thousand_written
        assert answer.cost == pytest.approx(size * rate / 1e6 + rest / 1000)
    assert 1 in (server.requests[0].body.get("max_tokens"), server.requests[0].body.get("max_completion_tokens"))


def test_effort_and_extra_body_reach_the_provider(provider):
    server = provider("anthropic")
    with Path("copydesk.toml").open("a") as config:
        config.write('[roles.critic]\nreasoning_effort = "high"\nextra_body = { output_config = { other = 1 } }')
    ask()
    ask(fields={"role": "critic"})
    sent = [request.body["output_config"] for request in server.requests]
    assert sent == [{"effort": "low"}, {"effort": "high", "other": 1}]


def test_an_effort_that_the_model_lacks_is_dropped_with_a_warning(model):
    first(model, lambda request: request.send(400, error("Unrecognized request argument: reasoning_effort")))
    events = []
    assert ask(events, reasoning_effort="high").text and "reasoning_effort" not in model.requests[1].body
    assert events[0].kind == "warning"


def test_gemini_names_its_wait_in_the_body(provider):
    def throttle(request):
        raise Refusal(429, "You exceeded your current quota.", details=[{"retryDelay": "0.03s"}])

    first(provider("gemini"), throttle)
    events = []
    assert ask(events).text and (events[0].kind, events[0].seconds) == ("wait", 0.03)


def test_anthropic_may_be_overloaded_in_the_middle_of_a_stream(provider):
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    server = provider("anthropic")
    first(server, lambda request: request.stream([{"type": "ping"}, overloaded]))
    assert ask().text and len(server.requests) == 2


@pytest.mark.parametrize("ending", ["", "/v1", "/v1/"])
def test_anthropic_is_spoken_at_the_base_url_given(provider, model, monkeypatch, ending):
    server = provider("anthropic")
    Path("copydesk.toml").write_text(f'[providers]\nanthropic.base_url = "{model.url}"')
    assert ask(model="anthropic:claude-sonnet-5-5", base_url=server.url + ending).text and not model.requests


@pytest.mark.parametrize(
    ("ending", "path"),
    [
        ("/", "/openai/v1/chat/completions"),
        ("?api-version=2026-06-01", "/openai/deployments/my-deployment/chat/completions?api-version=2026-06-01"),
        (
            "/openai/deployments/d/chat/completions?api-version=1",
            "/openai/deployments/d/chat/completions?api-version=1",
        ),
    ],
)
def test_azure_takes_each_form_of_its_address(provider, monkeypatch, ending, path):
    server = provider("azure")
    server.hook = lambda request: request.send(
        200, {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}
    )
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.origin + ending)
    assert (ask().text, server.requests[0].path, server.requests[0].headers["api-key"]) == ("Hi", path, KEY)


def test_a_key_inside_the_address_is_sent_but_never_kept_or_shown(write, model):
    address = model.url.replace("//", "//me:pass%2Fword@") + "?api-version=7&code=query-key"
    model.hook = lambda request: request.send(401, error(f"No entry for {request.path} as me:pass/word"))
    run = write("--base-url", address, "--verbose")
    request = model.requests[0]
    assert request.path.endswith("/v1/chat/completions?api-version=7&code=query-key") and request.key.startswith(
        "Basic"
    )
    everything = run.out + run.err + all_stored()
    assert run.code == 4 and not any(key in everything for key in ("query-key", "pass/word", "pass%2Fword"))
    assert run.state.options["base_url"] == f"{model.url}?api-version=7"


def test_a_key_inside_the_address_stays_out_of_a_host_programs_log(model, caplog):
    logging.disable(logging.NOTSET)
    with caplog.at_level(logging.INFO):
        ask(base_url=model.url)
        ask(fields={"take": 1}, base_url=f"{model.url}?key=logged-key")
    assert "chat/completions" in caplog.text and "logged-key" not in caplog.text


def test_a_server_that_is_down_is_named_without_its_key():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unanswered.getsockname()[1]}/v1"
        with pytest.raises(Stopped, match="Check that it is up") as stop:
            ask(base_url=f"{address}?key=query-key", retry_delay=0)
    assert address in str(stop.value) and "query-key" not in str(stop.value)


def test_a_key_with_a_stray_character_is_never_sent(provider):
    server = provider("openai", "sk-“pasted”")
    with pytest.raises(Stopped, match="OPENAI_API_KEY holds a character"):
        ask()
    assert not server.requests


@pytest.fixture
def proxied(monkeypatch):
    """A listening socket that is the only proxy. The model's host has no address but through it."""
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{listener.getsockname()[1]}")
        yield listener


def test_calls_go_through_a_socks_proxy(model, proxied):
    def be_the_proxy():
        client, address = proxied.accept()
        client.recv(99)
        client.sendall(b"\x05\x00")
        asked.append(client.recv(99))
        client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        model.process_request(client, address)

    asked = []
    threading.Thread(target=be_the_proxy, daemon=True).start()
    assert ask(base_url="http://model.invalid/v1").text and b"model.invalid" in asked[0]


def test_a_proxy_that_does_not_speak_socks_is_a_resumable_stop(proxied):
    def answer_in_http():
        with proxied.accept()[0] as client:
            client.recv(99)
            client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    threading.Thread(target=answer_in_http, daemon=True).start()
    with pytest.raises(Stopped, match="provider_unavailable"):
        ask(base_url="http://model.invalid/v1", retries=0)


def test_a_proxy_of_an_unknown_kind_is_explained(proxied, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://me:proxy-key@127.0.0.1:{proxied.getsockname()[1]}")
    with pytest.raises(BadInput, match="socks5://") as fault:
        ask(base_url="http://model.invalid/v1")
    assert "proxy-key" not in str(fault.value)


def test_a_provider_without_its_key_is_not_called(proxied):
    with pytest.raises(Stopped, match="Set DEEPSEEK_API_KEY"):
        ask(model="deepseek:deepseek-flash", base_url="http://model.invalid")
