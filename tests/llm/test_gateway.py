"""Each provider's quirks, played by the stand-in, and each of AgentScope's traps."""

import asyncio
import json
import shutil
import time
from functools import partial
from pathlib import Path

import pytest

from copydesk import DialogAgent
from copydesk.domain.errors import Stopped
from tests import SOURCES, TOPIC
from tests.answers import answer
from tests.llm.asking import ask, error, first


@pytest.mark.parametrize(
    ("rejected", "complaint", "then"),
    [
        ("json_schema", error("This response_format type is unavailable now"), '"json_object"'),
        ("json_", {"error": "'response_format.type' must be 'text'"}, '"stream"'),
        ('"max_tokens', error("'max_tokens' is not supported. Use 'max_completion_tokens'."), "max_completion_tokens"),
        ("temperature", error("'temperature' does not support 0.3 with this model"), '"stream"'),
        ("stream_options", error("Unknown field: stream_options"), '"stream"'),
    ],
)
def test_a_rejected_parameter_is_dropped_or_replaced(model, rejected, complaint, then):
    model.hook = lambda request: rejected in json.dumps(request.body) and request.send(400, complaint)
    assert ask(fields={"schema": {"type": "object"}}).text
    assert then in json.dumps(model.requests[-1].body)


def test_thinking_is_turned_off_when_the_provider_asks(model):
    complaint = error("Json mode response is not supported when enable_thinking is true")
    model.hook = lambda request: request.body.get("enable_thinking") is not False and request.send(400, complaint)
    assert ask().text and len(model.requests) == 2


@pytest.mark.parametrize(
    ("status", "body", "name"),
    [
        (429, error("You exceeded your current quota", type="insufficient_quota"), "provider_no_credit"),
        (402, error("Insufficient credits"), "provider_no_credit"),
        (200, error("Insufficient credits", code=402), "provider_no_credit"),
        (400, error("Access denied", code="Arrearage"), "provider_no_credit"),
        (401, error("Incorrect API key: sk-secret"), "provider_auth"),
        (404, {"error": "no such model"}, "provider_rejected"),
        (400, error("inappropriate content", code="data_inspection_failed"), "content_refused"),
        (400, error("This model's maximum context length is 8192 tokens"), "context_too_small"),
    ],
)
def test_what_cannot_succeed_is_tried_once(model, monkeypatch, status, body, name):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    model.hook = lambda request: request.send(status, body)
    with pytest.raises(Stopped) as stop:
        ask()
    assert (stop.value.name, len(model.requests), "sk-secret" in str(stop.value)) == (name, 1, False)


@pytest.mark.parametrize(
    "fault",
    [
        lambda r: r.send(429, error("Allocated quota exceeded", code="insufficient_quota")),
        lambda r: r.send(500, b"<html>oops</html>"),
        lambda r: r.stream([{"choices": [{"delta": {"content": "half"}}]}, error("upstream", code=502)]),
        lambda r: r.stream([{"choices": [{"delta": {"content": "half"}}]}]),
        lambda r: r.send(200, b"data: {broken\n\n", kind="text/event-stream"),
        lambda r: r.send(200, b"<html>a portal</html>", kind="text/html"),
        lambda r: r.connection.shutdown(2) or True,
        lambda r: time.sleep(1.5) or True,
    ],
)
def test_what_may_pass_is_tried_again(model, fault):
    first(model, fault)
    assert ask(stall_seconds=0.3).text.startswith("You have said")


def test_retries_are_one_layer_and_honour_retry_after(model):
    model.hook, events = lambda request: request.send(429, error("slow down"), {"Retry-After": "0.02"}), []
    with pytest.raises(Stopped, match="provider_unavailable"):
        ask(events)
    assert (len(model.requests), [event.seconds for event in events]) == (5, [0.02] * 4)


def test_cut_prose_is_continued(model):
    model.hook = lambda r: r.reply("First ha", "length") if len(model.requests) == 1 else r.reply("lf, second half.")
    assert ask().text == "First half, second half."


def test_cut_json_and_empty_thinking_are_asked_again_with_more_room(model):
    first(model, lambda request: request.reply("", "length", reasoning_content="hmm"))
    assert ask(fields={"schema": {"type": "object"}}).finish == "stop"
    assert model.requests[1].body["max_tokens"] > 3 * model.requests[0].body["max_tokens"]


@pytest.mark.parametrize("text", ["<think>hmm</think>\nAnswer.", "hmm</think>Answer.", "Answer."])
def test_reasoning_is_not_the_answer(model, text):
    model.hook = lambda request: request.reply(text, reasoning="hmm")
    assert ask().text == "Answer."


@pytest.mark.parametrize(
    ("usage", "cached"),
    [
        ({"prompt_cache_hit_tokens": 2}, 2),
        ({"prompt_tokens_details": {"cached_tokens": 1}}, 1),
        ({"prompt_tokens_details": None}, 0),
    ],
)
def test_cached_tokens_are_read_wherever_they_are(model, usage, cached):
    model.hook = lambda request: request.reply("Hi.", usage=usage)
    assert ask().cached_input_tokens == cached


def test_a_stored_answer_is_replayed_and_a_torn_record_costs_only_itself(model):
    ask()
    ask(fields={"take": 1})
    Path("journal.jsonl").write_bytes(Path("journal.jsonl").read_bytes()[:-20])
    for take in (0, 1, 1):
        ask(fields={"take": take})
    assert len(model.requests) == 3


def test_a_silently_cut_prompt_is_sent_again_shorter(cli, model, data):
    def window(request):
        return len(request.prompt) > 9000 and request.reply(answer(request.body), usage={"prompt_tokens": 2050})

    model.hook = window
    assert cli("write", "The GIL", "-s", data / "gil", "--length", 3000, "--max-revisions", 0, typed=["exit"]).code == 0
    assert len(model.asked("researcher")) > 3 and len(model.requests[-1].prompt) <= 9200


def test_prompts_are_plain_strings_with_no_clock_and_no_tools(cli, model):
    shutil.copytree(SOURCES, "sources")  # outside any repository, whose history would be a tool
    write = partial(cli, "write", TOPIC, "-s", "sources", "--length", 300, "--auto")
    write("--fresh")
    once = sorted(request.prompt for request in model.requests)
    write("--fresh")
    assert sorted(request.prompt for request in model.requests[len(once) :]) == once
    assert {(type(m["content"]), *m) for r in model.requests for m in r.body["messages"]} == {(str, "role", "content")}
    assert not any("tools" in request.body or "tool_choice" in request.body for request in model.requests)


def test_cancelling_a_reply_is_not_an_answer(model):
    from agentscope.message import UserMsg

    async def go():
        agent = DialogAgent()
        reply = asyncio.create_task(agent.reply(UserMsg(name="u", content="Hello")))
        while not model.requests:
            await asyncio.sleep(0.01)
        reply.cancel()
        with pytest.raises(asyncio.CancelledError):
            await reply
        await agent.aclose()

    model.hook = lambda request: time.sleep(1)
    asyncio.run(go())


def test_a_mention_of_thinking_tags_is_part_of_the_answer(model):
    model.hook = lambda request: request.reply("Models write `<think>...</think>` first.")
    assert ask().text == "Models write `<think>...</think>` first."
