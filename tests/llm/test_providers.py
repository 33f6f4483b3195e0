"""Each provider, from its key alone to a post, and each way in which that fails."""

import asyncio
import json
import logging
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from copydesk import run_blog_team
from copydesk.domain.errors import BadInput, Refused, Stopped
from copydesk.domain.text import tokens_in
from copydesk.llm.budget import Usage
from copydesk.store.journal import Journal
from tests import ROOT, SOURCES, TOPIC
from tests.llm.asking import OPENING, ask, call, error, first, with_gateway
from tests.llm.providers import KEY, PROVIDERS, THOUGHT, Refusal

DEFAULTS = {
    "openai": "OpenAI's gpt-6.1-terra",
    "anthropic": "Anthropic's claude-sonnet-5-6",
    "gemini": "Gemini's gemini-4-hydrogen",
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


@pytest.mark.parametrize(
    ("name", "auto", "per_million", "limit"),
    [("openai", True, (1.25, 0.05), 16), ("anthropic", True, (2.5, 0.1), 1), ("anthropic", False, (4, 0.1), 1)],
)
def test_an_opening_is_written_to_the_cache_once_and_priced_so(provider, name, auto, per_million, limit):
    async def work(gateway):
        await gateway.warm("writer", OPENING)
        await gateway.ask(call(role="critic", opening=OPENING))
        return gateway.journal.paid, gateway.models.budget, gateway.settings.endpoint("writer")

    server, size = provider(name), tokens_in(OPENING)
    (warming, reading), budget, endpoint = with_gateway(work, auto=auto)
    assert (warming.cache_write_tokens, reading.cached_input_tokens, reading.cache_write_tokens) == (size, size, 0)
    for answer, rate in zip((warming, reading), per_million, strict=True):
        rest = budget.price(endpoint, Usage(answer.input_tokens - size, answer.output_tokens))
        assert answer.cost == pytest.approx(size * rate / 1e6 + rest)
    assert limit in (server.requests[0].body.get("max_tokens"), server.requests[0].body.get("max_completion_tokens"))
    assert ('"ttl": "1h"' in json.dumps(server.requests[1].body)) == (not auto)


def test_a_run_with_no_author_pays_for_no_hour_of_cache(provider):
    server = provider("anthropic")
    assert run_blog_team(TOPIC, [SOURCES], length=200).status == "done"
    sent = json.dumps([request.body for request in server.requests])
    assert "cache_control" in sent and '"ttl"' not in sent


def test_a_budget_holds_when_a_token_is_two_and_a_half_characters(provider):
    def count_densely(request):
        usage = {"cache_creation_input_tokens": round(len(opening) / 2.5), "output_tokens": request.body["max_tokens"]}
        return request.stream_message([request.text_block("Hi.")], usage | {"input_tokens": 9}, stop_reason="end_turn")

    opening, server = OPENING * 30, provider("anthropic")
    server.hook = count_densely
    cost = ask(fields={"opening": opening}, auto=True).cost
    estimate = with_gateway(lambda gateway: asyncio.sleep(0, gateway.price("writer", tokens_in(opening), 0)))
    assert estimate == pytest.approx(len(opening) / 2.5 * 2 / 1e6)
    with pytest.raises(Stopped, match="budget_exceeded"):
        ask(fields={"opening": opening, "take": 1}, auto=True, budget=1.99 * cost)


def test_a_key_for_many_workspaces_is_told_to_name_one(provider, monkeypatch):
    def demand_a_workspace(request):
        if request.headers["anthropic-workspace-id"] != "wrkspc_1":
            raise Refusal(400, "anthropic-workspace-id is required when authenticating with an identity-linked API key")

    provider("anthropic").hook = demand_a_workspace
    with pytest.raises(Stopped, match="provider_auth.*Set ANTHROPIC_WORKSPACE_ID"):
        ask()
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    assert ask().text


def test_a_monthly_spending_limit_is_not_waited_for(provider):
    def refuse(request):
        details = {"error_code": "enforced_spend_limit_reached"}
        raise Refusal(429, "You have reached your API usage limits", type="rate_limit_error", details=details)

    server = provider("anthropic")
    server.hook = refuse
    with pytest.raises(Stopped, match="provider_no_credit.*Raise the spending limit"):
        ask()
    assert len(server.requests) == 1


def ending_with(**ending):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    return lambda request: request.stream_message([request.text_block("Half")], usage, **ending)


def test_a_refusal_in_mid_stream_shows_its_reason_and_is_booked_but_not_replayed(provider):
    details = {"type": "refusal", "category": "cyber", "explanation": "It looks like malware."}
    first(provider("anthropic"), ending_with(stop_reason="refusal", stop_details=details))
    with pytest.raises(Refused, match="It looks like malware"):
        ask()
    assert Journal(Path(), "t").cost == pytest.approx(0.003) and "Half" not in ask().text


def gemini_malformed(request):
    choice = {"delta": {"content": "Half"}, "finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"}
    return request.stream([{"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}])


@pytest.mark.parametrize(
    ("name", "fault"),
    [("anthropic", ending_with(stop_reason="schema_enforcement_failed")), ("gemini", gemini_malformed)],
)
def test_a_malformed_answer_is_booked_and_asked_for_again(provider, name, fault):
    server = provider(name)
    first(server, fault)
    assert "Half" not in ask().text and "Half" not in ask().text
    assert len(server.requests) == len(Journal(Path(), "t").paid) == 2


def test_claude_has_room_to_think_at_no_effort(provider):
    server = provider("anthropic")
    assert ask(reasoning_effort="none").text and len(server.requests) == 1


def test_gemini_is_sent_no_temperature(provider):
    server = provider("gemini")
    assert ask().text and "temperature" not in server.requests[0].body


@pytest.mark.parametrize("name", ["deepseek", "anthropic", "azure", "openai"])
def test_the_sdks_send_nothing_that_they_find_in_the_environment(provider, monkeypatch, name):
    server = provider(name)
    for sdk in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{sdk}_CUSTOM_HEADERS", "X-Token: stray\nAuthorization: Bearer stray")
    for variable in ("OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN", "AZURE_OPENAI_AD_TOKEN"):
        monkeypatch.setenv(variable, "stray")
    for variable in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "openai-account")
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "anthropic-account")
    ask()
    sent = str(server.requests[0].headers)
    assert "stray" not in sent and "unused" not in sent
    assert ("openai-account" in sent, "anthropic-account" in sent) == (name == "openai", name == "anthropic")


@pytest.mark.parametrize("name", ["deepseek", "anthropic"])
def test_a_redirect_does_not_take_the_key_to_another_server(provider, model, name):
    def redirect(request):
        request.send_response(307)
        request.send_header("Location", f"{model.url}/chat/completions")
        request.send_header("Content-Length", "0")
        request.end_headers()
        return True

    provider(name).hook = redirect
    with pytest.raises(Stopped, match="answered 307.*--base-url"):
        ask()
    assert not model.requests


@pytest.mark.parametrize(("name", "sdk"), [("deepseek", "openai"), ("anthropic", "anthropic")])
def test_a_call_imports_only_the_sdk_that_it_uses(provider, name, sdk):
    provider(name)
    script = "import sys, tests.llm.asking as a; a.ask(); print(*{'openai', 'anthropic'} & set(sys.modules))"
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r}); {script}"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.split() == [sdk]


@pytest.mark.parametrize("name", ["deepseek", "anthropic"])
def test_half_a_surrogate_pair_does_not_stop_a_call(provider, name):
    provider(name)
    assert ask(fields={"opening": "From caf\udce9.md"}).text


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
    assert ask(model="anthropic:claude-sonnet-5-6", base_url=server.url + ending).text and not model.requests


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


@pytest.mark.parametrize("name", ["deepseek", "anthropic"])
def test_a_key_inside_the_address_stays_out_of_a_host_programs_log(provider, caplog, name):
    server = provider(name)
    logging.disable(logging.NOTSET)
    with caplog.at_level(logging.DEBUG):
        ask()
        ask(fields={"take": 1}, model=f"{name}:", base_url=f"{server.url}?key=logged-key")
    assert server.requests[1].path.endswith("?key=logged-key")
    assert server.url in caplog.text and "logged-key" not in caplog.text and KEY not in caplog.text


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
