import pytest

from copydesk.domain.errors import TooLong
from tests.llm.asking import OPENING, ask, call, error, first, with_gateway
from tests.llm.providers import KEY, Compatible, Refusal, serve

LONG = OPENING * 20  # 42,000 tokens


class VLLM(Compatible):
    models = [{"id": "qwen", "max_model_len": 4000}]

    def check(self):
        if self.body["max_tokens"] > 3900:
            raise Refusal(400, "This model's maximum context length is 4000 tokens. However, you requested 9000.")


def window(**flags):
    return with_gateway(lambda gateway: gateway.window("writer"), **flags)


@pytest.mark.parametrize(
    ("flags", "tokens"),
    [
        ({"context": 9000}, 9000),
        ({"model": "deepseek-flash"}, 1_000_000),
        ({"model": "homemade"}, 128_000),
        ({"model": "local"}, 6144),
    ],
)
def test_a_window_is_set_or_listed_or_assumed(model, flags, tokens):
    assert window(**flags) == tokens


def test_a_window_ends_where_the_price_doubles_unless_it_is_set(model):
    assert (window(model="gpt-6.1-terra"), window(model="gpt-6.1-terra", context=900_000)) == (272_000, 900_000)


def test_the_endpoints_own_figure_comes_before_the_table_and_its_pages_are_read_once(provider):
    server = provider("anthropic")
    assert (window(), window(), len(server.listings)) == (900_000, 900_000, 2)


@pytest.mark.parametrize(
    ("status", "complaint", "tokens"),
    [
        (400, "This model's maximum context length is 8192 tokens. However, you requested 42100 tokens.", 8192),
        (400, "prompt is too long: 42100 tokens > 20000 maximum", 20_000),
        (400, "The input token count (42100) exceeds the maximum number of tokens allowed (32768).", 32_768),
        (400, "request (42100 tokens) exceeds the available context size (4096 tokens)", 4096),
        (400, "Range of input length should be [1, 30720]", 30_720),
        (429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 42100.", 30_000),
        (400, "prompt is too long: 60000 tokens > 50000 maximum", 31_579),  # it counts more tokens than we do
        (413, "Payload Too Large", 31_579),
    ],
)
def test_a_window_shrinks_when_the_server_objects_and_stays_so(model, status, complaint, tokens):
    model.hook = lambda request: request.send(status, error(complaint))
    with pytest.raises(TooLong):
        ask(fields={"opening": LONG})
    assert (window(), len(model.requests), window(context=64_000)) == (tokens, 1, 64_000)


@pytest.mark.parametrize(("flags", "refusals"), [({"context": 4000}, 0), ({}, 1)])
def test_room_for_thinking_stays_inside_the_window(monkeypatch, flags, refusals):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with serve(VLLM) as server:
        flags = flags | {"model": "qwen", "base_url": server.url, "reasoning_effort": "low"}
        assert with_gateway(lambda gateway: gateway.ask(call(opening=OPENING)), **flags).text
        assert (len(server.refusals), window(**flags)) == (refusals, 4000)


def test_a_long_post_gets_all_the_room_that_the_model_has(model):
    first(model, lambda request: request.send(400, error("Invalid: the valid range of max_tokens is [1, 8192]")))
    ask(fields={"room": 15_000})
    assert [request.body["max_tokens"] for request in model.requests] == [15_000, 8192]
