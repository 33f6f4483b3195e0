"""A general coding agent: one AgentScope agent with a shell in the team's sandbox. It is a rival, and each judge."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from agentscope.agent import Agent, InjectionConfig, ReActConfig
from agentscope.message import UserMsg
from agentscope.tool import ToolChunk, Toolkit

from copydesk.agents.role import SPARE_TURNS, ToolLoop
from copydesk.code.sandbox import Limits, open_sandbox
from copydesk.code.workbench import Workbench
from copydesk.configs.settings import Settings
from copydesk.domain.events import ignore
from copydesk.domain.text import unescaped
from copydesk.llm.agent_model import GatewayModel
from copydesk.llm.call import Call
from copydesk.llm.gateway import Gateway
from copydesk.llm.local.weights import cache_dir
from copydesk.tools.toolbox import Toolbox, Tools, clipped, result

CALLS = 30
LONGEST_OUTPUT = 30_000  # characters that the agent reads of one command, as coding agents commonly do
LIMITS = Limits(output=500_000)  # so that long output is clipped, and does not end its command
ANSWER_TOKENS = 16_000
TOOL_TOKENS = 1_000_000  # so that only the number of calls limits the loop


async def open_workbench(settings: Settings, sources: Path) -> Workbench:
    """The team's workbench on the same sources, with the same runtimes and packages."""
    sandbox = await open_sandbox(settings.runtimes, LIMITS)
    return await Workbench.open(sandbox, [str(sources)], settings.packages, cache_dir(), ignore)


class Shell(Tools):
    def __init__(self, workbench: Workbench, folder: Path) -> None:
        self.workbench = workbench
        self.folder = folder

    def offered(self) -> list[Callable[..., Any]]:
        return [self.run]

    async def run(self, command: str) -> ToolChunk:
        """Runs a shell command in your working folder.

        Args:
            command: The command. It may write files, which stay for your next call.
        """
        execution = await self.workbench.run(unescaped(command), self.folder)
        ending = f"Stopped at the limit of {execution.cap}." if execution.cap else f"Exit code {execution.exit_code}."
        return result(f"{clipped(execution.output, LONGEST_OUTPUT)}\n{ending}", seconds=execution.seconds)


class ShellAgent(Agent):
    """It calls the model of `role`, at that role's temperature. Its calls and commands are journaled."""

    def __init__(self, gateway: Gateway, role: str, shell: Shell) -> None:
        self.toolbox = Toolbox([shell], gateway.journal, CALLS, TOOL_TOKENS)
        call = Call(role, [], gateway.settings.roles[role].temperature, ANSWER_TOKENS)
        super().__init__(
            role,
            f"You are a general coding agent. You may run up to {CALLS} commands.\n{shell.workbench.description}",
            GatewayModel(gateway, call),
            Toolkit(tools=self.toolbox.tools),
            [ToolLoop()],
            injection_config=InjectionConfig(inject_runtime_state=False),  # a clock in the prompt defeats replay
            react_config=ReActConfig(max_iters=CALLS + SPARE_TURNS, interruption_raise_cancelled_error=True),
        )

    async def compress_context(self, *_: Any, **__: Any) -> None:
        """The agent keeps all that it has read, as the team's roles do."""

    async def ask(self, text: str) -> str:
        reply = await self.reply(UserMsg(name="user", content=text))
        return unescaped(reply.get_text_content() or "")
