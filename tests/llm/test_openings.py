"""Shared openings, streaming, and the keys under which answers are stored."""

import asyncio
import threading
import time
from pathlib import Path

import pytest

from copydesk.configs.settings import load_settings
from copydesk.domain.text import digest, tokens_in
from copydesk.store.journal import Journal
from tests.llm.asking import MESSAGES, OPENING, ask, call, error, first, with_gateway


def test_a_call_with_no_new_field_keeps_its_stored_key(provider):
    provider("openai")
    released = {"role": "writer", "messages": MESSAGES, "temperature": 0.3, "room": 100}
    released |= {"schema": None, "yes_or_no": False, "may_be_cut": False, "take": 0}
    assert call().key_at(load_settings(model="gpt-5-mini").endpoint("writer")) == digest("gpt-5-mini", released)


def test_each_new_field_and_setting_makes_another_key(model):
    plain = load_settings().endpoint("writer")
    calls = [call(), call(opening="a"), call(tools=[{}]), call(tools=[{}], tool_choice="none")]
    keys = {each.key_at(plain) for each in calls}
    for flags in ({"reasoning_effort": "low"}, {"extra_body": {"seed": 1}}):
        keys.add(call().key_at(load_settings(**flags).endpoint("writer")))
    assert len(keys) == 6


def test_an_opening_starts_the_one_system_message(model):
    ask(fields={"opening": OPENING, "schema": {"type": "object"}})
    body = model.requests[0].body
    assert body["messages"] == [{"role": "system", "content": f"{OPENING}\n\nThe brief."}, MESSAGES[1]]
    assert "response_format" not in body and call(opening=OPENING).estimated_tokens > tokens_in(OPENING)


def test_warming_is_one_token_and_is_paid_once(model):
    model.hook = lambda request: request.reply("", "length")
    for _ in range(2):
        with_gateway(lambda gateway: gateway.warm("writer", OPENING))
    assert [request.body["max_tokens"] for request in model.requests] == [1]


@pytest.mark.parametrize("status", [400, 401, 429, 500])
def test_warming_fails_no_run_and_waits_for_no_retry(model, status):
    model.hook = lambda request: request.send(status, error("No."))
    with_gateway(lambda gateway: gateway.warm("writer", OPENING))
    assert len(model.requests) == 1


def test_nothing_is_warmed_that_cannot_be_cached(model):
    with_gateway(lambda gateway: gateway.warm("writer", "Short."))
    with_gateway(lambda gateway: gateway.warm("writer", OPENING), model="local:nowhere.gguf")
    assert not model.requests


def test_text_is_heard_as_it_comes_across_a_cut_and_on_replay(model):
    start = "<think>" + "hmm " * 40 + "</think>" + "a" * 100
    model.hook = lambda request: request.reply(start, "length") if len(model.requests) == 1 else request.reply("b")
    live, replayed = [], []
    for heard in (live, replayed):
        with_gateway(lambda gateway, heard=heard: gateway.ask(call(), heard.append))
    assert [text for text in live if text] == ["a" * 65, "a" * 100, "a" * 100 + "b"]
    assert replayed == ["a" * 100, "a" * 100 + "b"]


def test_a_listeners_own_error_is_not_taken_for_the_servers(model):
    with pytest.raises(ValueError, match="invalid literal"):
        with_gateway(lambda gateway: gateway.ask(call(), int))
    assert len(model.requests) == 1


def test_silence_before_the_first_word_is_no_stall(model):
    model.hook = lambda request: time.sleep(0.7)
    assert ask(stall_seconds=0.3).text and len(model.requests) == 1


def test_silence_in_the_middle_of_an_answer_is_a_stall(model):
    def begin_and_hang(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
        request.wfile.write(b'data: {"choices": [{"delta": {"content": "Half"}}]}\n\n')
        return True

    first(model, begin_and_hang)
    events = []
    assert "Half" not in ask(events, stall_seconds=0.2).text and "silent for 0.2 s" in events[0].text


def test_a_call_in_a_queue_that_moves_is_no_stall(model):
    def in_turn(request):
        with one_at_a_time:
            time.sleep(0.15)

    def ask_many(gateway):
        return asyncio.gather(*(gateway.ask(call(take=take)) for take in range(10)))

    one_at_a_time, model.hook = threading.Lock(), in_turn
    with_gateway(ask_many, stall_seconds=0.12, retries=0)
    assert len(model.requests) == 10


def test_a_400_for_want_of_room_is_asked_again_with_more(model):
    complaint = error("Could not finish the message because max_tokens or model output limit was reached.")
    first(model, lambda request: request.send(400, complaint))
    assert ask().text and model.requests[1].body["max_tokens"] > 6000


@pytest.mark.parametrize("line", ["12", "null", '"forget"', "[]", '{"forget": 3}', '{"key": []}', "{}"])
def test_a_line_that_is_no_record_costs_only_itself(model, line):
    ask()
    path = Path("journal.jsonl")
    path.write_text(f"{line}\n{path.read_text()}{line}\n")
    assert len(Journal(Path(), "t").paid) == 1 and ask().text and len(model.requests) == 1
