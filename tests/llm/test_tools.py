"""A plain AgentScope agent with a toolkit, behind the door."""

import pytest
from agentscope.agent import Agent, InjectionConfig
from agentscope.message import UserMsg
from agentscope.permission import PermissionContext, PermissionMode
from agentscope.state import AgentState
from agentscope.tool import FunctionTool, Toolkit

from copydesk.llm.chat import DoorModel
from tests.llm.asking import OPENING, call, with_door
from tests.llm.providers import PROVIDERS


def weather(city: str) -> str:
    """Tells the weather in a city."""
    return f"Snow in {city}."


async def converse(door, **fields):
    agent = Agent(
        "forecaster",
        "Tell the weather.",
        DoorModel(door, call(**fields)),
        toolkit=Toolkit(tools=[FunctionTool(weather)]),
        state=AgentState(permission_context=PermissionContext(mode=PermissionMode.BYPASS)),
        injection_config=InjectionConfig(inject_runtime_state=False),
    )
    reply = await agent.reply(UserMsg(name="author", content="Oslo?"))
    return reply.get_text_content()


@pytest.mark.parametrize("name", PROVIDERS)
def test_tools_are_called_and_the_whole_exchange_replays(provider, name):
    server = provider(name)
    for _ in range(2):
        assert with_door(lambda door: converse(door, opening=OPENING)) == "Snow in Oslo. Snow in Oslo."
    assert (len(server.requests), server.refusals) == (2, [])


def test_openai_behind_another_address_is_asked_the_way_it_says(provider):
    server = provider("openai")
    address = server.url.replace("127.0.0.1", "localhost")
    assert with_door(converse, base_url=address) == "Snow in Oslo. Snow in Oslo."
    assert server.requests[-1].route == "/responses"


def test_a_call_that_repeats_its_id_is_run_again(model):
    def respond(request):
        if len(model.requests) == 3:
            return request.reply(request.prompt)
        function = {"name": "weather", "arguments": f'{{"city": "No. {len(model.requests)}"}}'}
        return request.reply("", "tool_calls", tool_calls=[{"index": 0, "id": "same", "function": function}])

    model.hook = respond
    assert with_door(converse).split("\n")[-3:] == ["Snow in No. 1.", "", "Snow in No. 2."]
