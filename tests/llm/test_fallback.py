"""A stored run stays on its model for as long as that model lives."""

import json
from pathlib import Path

import pytest

from copydesk.configs.settings import load_settings
from copydesk.domain.errors import Stopped
from copydesk.state.state import State
from copydesk.store.journal import Answer, Journal
from copydesk.store.run_flags import resumed_flags, storable_flags
from tests.llm.asking import ask, call


def resumed(options, **given):
    flags = resumed_flags(State(topic="t", options=options, run_dir="."), given)
    return load_settings(**flags).endpoint("writer")


def pay_for_one_call(name):
    key = call().key_at(load_settings(model=name).endpoint("writer"))
    Journal(Path(), "t").add(Answer(key=key, role="writer", model=name.split(":")[-1], text="Paid.", finish="stop"))


def test_a_run_stays_with_its_provider_when_another_key_appears(provider, write, cli):
    deepseek = provider("deepseek")
    write(typed=["exit"])
    openai = provider("openai")
    run = cli("resume", "--auto")
    assert (run.state.status, openai.requests) == ("done", []) and "DeepSeek" in run.out.split("\n")[0]
    assert len(deepseek.requests) > 1


def test_a_run_stays_on_the_embedded_model_until_another_is_named(provider):
    options = storable_flags({})
    server = provider("openai")
    assert resumed(options).base_url is None
    assert resumed(options, model="gpt-6-luna").model == "gpt-6-luna"
    assert resumed(options, base_url=server.url).base_url == server.url


def test_another_providers_key_does_not_go_to_the_stored_address(provider):
    server = provider("anthropic")
    assert resumed({"base_url": "http://127.0.0.1/v1"}, model="anthropic:claude").base_url == server.url


@pytest.mark.parametrize(
    ("name", "gone", "fallback"),
    [("openai", "gpt-5-mini", "gpt-6.1-terra"), ("deepseek", "deepseek:deepseek-chat", "deepseek-flash")],
)
def test_a_run_whose_model_is_gone_keeps_what_it_paid_for_and_goes_on(provider, name, gone, fallback):
    server, events = provider(name), []
    pay_for_one_call(gone)
    assert ask(model=gone).text == "Paid." and not server.requests
    assert ask(events, {"take": 1}, model=gone).model == fallback and fallback in events[0].text
    ask(fields={"take": 1}, model=gone)
    assert len(server.requests) == 2
    assert json.loads(Path("trace.jsonl").read_text().splitlines()[-1])["model"] == fallback


def test_a_fallback_that_is_gone_too_ends_the_search(model):
    pay_for_one_call("gpt-5-mini")
    model.hook = lambda request: request.send(404, {})
    with pytest.raises(Stopped, match="--model"):
        ask(fields={"take": 1}, model="gpt-5-mini")
    assert [request.body["model"] for request in model.requests] == ["gpt-5-mini", "stand-in"]


def test_a_run_that_a_batch_resumes_stays_on_its_model_under_the_batchs_limits(provider, cli):
    deepseek = provider("deepseek")
    Path("topics.txt").write_text("Logs\n")
    assert cli("batch", "topics.txt", "--length", 100, "--max-tokens", 1).code == 4
    openai = provider("openai")
    Path("topics.txt").write_text("Logs\nTrees\n")
    assert cli("batch", "topics.txt", "--length", 100, "--max-tokens", 1_000_000).code == 0

    models = [{call.model for call in Journal(run, "").paid} for run in sorted(Path("runs").glob("*-*"))]
    assert models == [{"deepseek-flash"}, {load_settings().hosted_model}] and deepseek.requests and openai.requests
