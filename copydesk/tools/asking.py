"""AgentScope's `AskUser`, answered by the author. The answer is journaled like any tool's, so nobody is asked twice."""

from collections.abc import Awaitable, Callable
from typing import Any

from agentscope.tool import AskUser, AskUserAnswer, AskUserMetadata, AskUserParams, ToolChunk

from copydesk.tools.toolbox import result

UNANSWERED = "(No answer. Decide for yourself.)"


class AskAuthor(AskUser):
    is_external_tool = False
    is_concurrency_safe = False

    def __init__(self, ask: Callable[[str], Awaitable[str | None]]) -> None:
        super().__init__()
        self.ask = ask

    async def call(self, *args: Any, **arguments: Any) -> ToolChunk:
        answers = [await self._answer_to(question) for question in AskUserParams(**arguments).questions]
        lines = [f"{a.question}\n{a.other or ', '.join(a.selected) or UNANSWERED}" for a in answers]
        return result("\n\n".join(lines), **AskUserMetadata(answers=answers).model_dump())

    async def _answer_to(self, question: Any) -> AskUserAnswer:
        options = {str(number): option for number, option in enumerate(question.options, 1)}
        listed = [f"{number}. {option.label}: {option.description}" for number, option in options.items()]
        how = "Type a number or your own answer. Enter leaves it to the team."
        typed = await self.ask("\n".join(filter(None, [question.context, question.question, *listed, how]))) or ""
        numbers = typed.replace(",", " ").split()
        if all(number in options for number in numbers):
            return AskUserAnswer(question=question.question, selected=[options[number].label for number in numbers])
        return AskUserAnswer(question=question.question, other=typed)
