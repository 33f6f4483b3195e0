"""A plain AgentScope agent with a toolkit, behind the gateway."""

import asyncio
import json
from itertools import pairwise

import pytest
from agentscope.agent import Agent, InjectionConfig, ReActConfig
from agentscope.message import UserMsg
from agentscope.permission import PermissionContext, PermissionMode
from agentscope.state import AgentState
from agentscope.tool import FunctionTool, Toolkit

from copydesk.domain.errors import Stopped
from copydesk.domain.text import tokens_in
from copydesk.llm.agent_model import GatewayModel
from tests.llm.asking import OPENING, ask, call, error, first, with_gateway
from tests.llm.providers import PROVIDERS

TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]


def weather(city: str) -> str:
    """Tells the weather in a city."""
    return f"Snow in {city}."


async def converse(gateway, tool=weather, rounds=20, on_text=None, **fields):
    agent = Agent(
        "forecaster",
        "Tell the weather.",
        GatewayModel(gateway, call(**fields), on_text),
        toolkit=Toolkit(tools=[FunctionTool(tool)]),
        state=AgentState(permission_context=PermissionContext(mode=PermissionMode.BYPASS)),
        injection_config=InjectionConfig(inject_runtime_state=False),
        react_config=ReActConfig(max_iters=rounds),
    )
    reply = await agent.reply(UserMsg(name="author", content="Oslo?"))
    return reply.get_text_content()


def snow(times):
    return " ".join(["Snow in Oslo."] * times)


def use(city, **fields):
    return {"function": {"name": "weather", "arguments": json.dumps({"city": city})}, **fields}


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_long_loop_sends_back_what_the_provider_needs_and_replays(provider, name):
    server, heard = provider(name), []
    server.rounds = 8
    for _ in range(2):
        assert with_gateway(lambda gateway: converse(gateway, opening=OPENING, on_text=heard.append)) == snow(16)
    assert (len(server.requests), server.refusals, set(heard) - {""}) == (9, [], {snow(16)})


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_each_round_reads_the_warmed_opening_and_all_earlier_rounds_from_the_cache(provider, name):
    async def work(gateway):
        await gateway.warm("writer", OPENING, await Toolkit(tools=[FunctionTool(weather)]).get_tool_schemas())
        await converse(gateway, opening=OPENING)
        return gateway.journal.paid

    server = provider(name)
    server.rounds = 4
    warming, *rounds = with_gateway(work)
    assert warming.cache_write_tokens == rounds[0].cached_input_tokens == tokens_in(OPENING)
    assert [later.cached_input_tokens - earlier.input_tokens for earlier, later in pairwise(rounds)] == [0] * 4
    assert ('"prewarm": true' in json.dumps(server.requests[0].body)) == (name == "openai")


@pytest.mark.parametrize("name", PROVIDERS)
def test_the_last_round_lists_the_tools_but_forbids_them(provider, name):
    server = provider(name)
    server.rounds = 9
    assert with_gateway(lambda gateway: converse(gateway, rounds=2)) == snow(4)
    assert server.requests[-1].body["tools"] == server.requests[0].body["tools"] and not server.refusals


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_an_agent_with_no_toolkit_can_list_the_tools_to_share_the_cache(provider, name):
    async def work(gateway):
        await gateway.warm("writer", OPENING, TOOLS)
        model = GatewayModel(gateway, call(role="critic", opening=OPENING, tools=TOOLS, tool_choice="none"))
        await Agent("critic", "Judge.", model).reply(UserMsg(name="author", content="Well?"))
        return model.answer

    provider(name)
    answer = with_gateway(work)
    assert (answer.cached_input_tokens, answer.tool_calls) == (tokens_in(OPENING), [])


@pytest.mark.parametrize(
    "event",
    [
        {"type": "error", "code": "server_error", "message": "Try again."},
        {"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Try again."}}},
    ],
)
def test_an_error_inside_a_stream_of_responses_is_tried_again(provider, event):
    first(provider("openai"), lambda request: request.stream([event]))
    events = []
    assert ask(events, {"tools": TOOLS}).tool_calls and "Try again" in events[0].text


def test_a_server_that_calls_forbidden_tools_is_asked_again_without_them(model):
    def respond(request):
        if "tools" in request.body:
            return request.reply("", "tool_calls", tool_calls=[use("Oslo", index=0)])
        return request.reply(request.prompt)

    model.hook = respond
    assert "Snow in Oslo." in with_gateway(lambda gateway: converse(gateway, rounds=1))
    assert {key for message in model.requests[-1].body["messages"] for key in message} == {"role", "content"}


@pytest.mark.parametrize(
    ("status", "complaint"),
    [
        (400, "registry.ollama.ai/library/gemma3:4b does not support tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        (400, "Function calling is not enabled for models/gemma-3-27b-it"),
        (400, "Unrecognized request argument supplied: tools"),
        (400, "'tools' is not supported with this model."),
        (404, "No endpoints found that support tool use."),
        (500, "tools param requires --jinja flag"),
    ],
)
def test_a_model_that_rejects_tools_is_asked_without_them_from_then_on(model, status, complaint):
    async def work(gateway):
        await gateway.ask(call(tools=TOOLS))
        model.requests.clear()
        return await gateway.ask(call(tools=TOOLS, take=1))

    model.hook, events = lambda request: "tools" in request.body and request.send(status, error(complaint)), []
    assert with_gateway(work, events).text and len(model.requests) == 1
    assert ["without tools" in event.text for event in events if event.kind == "warning"] == [True]


def test_another_fault_in_a_call_with_tools_does_not_take_them_away(model):
    model.hook = lambda request: request.send(400, error("tools[0].function.name is too long"))
    with pytest.raises(Stopped, match="provider_rejected"):
        ask(fields={"tools": TOOLS})
    assert len(model.requests) == 1


def test_tools_that_finish_in_another_order_replay_all_the_same(model):
    async def work(gateway, slow_city):
        async def weather(city: str) -> str:
            """Tells the weather in a city."""
            if city == slow_city:
                await other_is_done.wait()
                await asyncio.sleep(0.02)
            other_is_done.set()
            return f"Snow in {city}."

        other_is_done = asyncio.Event()
        return await converse(gateway, weather)

    calls = [use("Oslo", index=0, id="a"), use("Bergen", index=1, id="b")]
    first(model, lambda request: request.reply("", "tool_calls", tool_calls=calls))
    for city in ("Oslo", "Bergen"):
        with_gateway(lambda gateway, city=city: work(gateway, city))
    assert len(model.requests) == 2


def piece(index, arguments, **function):
    return {"index": index, "function": {"arguments": arguments, **function}}


@pytest.mark.parametrize(
    "pieces",
    [
        [use("A"), use("B")],
        [use("A", index=0, id=""), use("B", index=0, id="")],
        [
            piece(1, "", name="weather"),
            piece(2, '{"city"', name="weather"),
            piece(1, '{"city": "A"}'),
            piece(2, ': "B"}'),
        ],
        [piece(0, '{"city"', name="weather"), piece(0, ': "A"}', name="weather"), use("B", index=1)],
    ],
)
def test_streamed_pieces_of_tool_calls_are_joined_however_they_are_numbered(model, pieces):
    chunks = [{"choices": [{"delta": {"tool_calls": [each]}}]} for each in pieces]
    model.hook = lambda request: request.stream([*chunks, {"choices": [{"finish_reason": "tool_calls"}]}])
    assert [json.loads(made.arguments)["city"] for made in ask(fields={"tools": TOOLS}).tool_calls] == ["A", "B"]


def test_openrouter_gets_its_reasoning_back_whole(model):
    pieces = [{"text": "Let me "}, {"text": "see."}, {"signature": "signed"}]
    deltas = [{"reasoning_details": [{"type": "reasoning.text", **each}]} for each in pieces]
    choices = [
        *({"delta": delta} for delta in deltas),
        {"delta": {"tool_calls": [use("Oslo")]}, "finish_reason": "stop"},
    ]
    first(model, lambda request: request.stream([{"choices": [choice]} for choice in choices]))
    with_gateway(converse)
    whole = {"type": "reasoning.text", "text": "Let me see.", "signature": "signed"}
    assert model.requests[1].body["messages"][2]["reasoning_details"] == [whole]


def test_openai_behind_another_address_is_asked_the_way_it_says(provider):
    server = provider("openai")
    address = server.url.replace("127.0.0.1", "localhost")
    assert with_gateway(converse, base_url=address) == "Snow in Oslo. Snow in Oslo."
    assert server.requests[-1].route == "/responses"


def test_a_call_that_repeats_its_id_is_run_again(model):
    def respond(request):
        if len(model.requests) == 3:
            return request.reply(request.prompt)
        function = {"name": "weather", "arguments": f'{{"city": "No. {len(model.requests)}"}}'}
        return request.reply("", "tool_calls", tool_calls=[{"index": 0, "id": "same", "function": function}])

    model.hook = respond
    assert with_gateway(converse).split("\n")[-3:] == ["Snow in No. 1.", "", "Snow in No. 2."]
