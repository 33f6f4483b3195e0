"""The three ways to combine operators. An operator is an agent, or any async function of a message."""

from collections.abc import Awaitable, Callable, Sequence

from agentscope.agent import Agent
from agentscope.message import Msg

from copydesk.domain.concurrency import together

Operator = Agent | Callable[[Msg | None], Awaitable[Msg | None]]


async def sequentialpipeline(operators: Sequence[Operator], x: Msg | None = None) -> Msg | None:
    """Passes `x` through the operators in order."""
    if not operators:
        raise ValueError("A pipeline needs at least one operator.")
    for operator in operators:
        x = await _apply(operator, x)
    return x


async def whilelooppipeline(
    body: Operator | Sequence[Operator], condition: Callable[[int, Msg | None], bool], x: Msg | None = None
) -> Msg | None:
    """Repeats `body` while `condition(rounds so far, last message)` holds."""
    rounds = 0
    while condition(rounds, x):
        x = await sequentialpipeline(body if isinstance(body, Sequence) else [body], x)
        rounds += 1
    return x


async def fanoutpipeline(operators: Sequence[Operator], x: Msg | None = None) -> list[Msg | None]:
    """Gives `x` to all the operators at once. The answers keep the operators' order."""
    return await together(_apply(operator, x) for operator in operators)


async def _apply(operator: Operator, x: Msg | None) -> Msg | None:
    return await (operator.reply(x) if isinstance(operator, Agent) else operator(x))
