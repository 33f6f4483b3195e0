"""A plain conversational agent that remembers what was said."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from copydesk.agents.role import Role
from copydesk.configs.settings import load_settings
from copydesk.llm.gateway import Gateway
from copydesk.llm.pool import ModelPool
from copydesk.state.state import Brief
from copydesk.store.journal import Journal


class DialogAgent(Role):
    role = "dialog"

    def __init__(self, name: str = "assistant", system_prompt: str | None = None, **flags: Any) -> None:
        """`flags` are settings, such as `model` and `base_url`. A chat is no run, so it leaves nothing on disk."""
        settings = load_settings(**flags)
        settings.roles[self.role].prompt = system_prompt or settings.roles[self.role].prompt
        self._scratch = TemporaryDirectory(prefix="copydesk-")
        super().__init__(Gateway(ModelPool(settings), Journal(Path(self._scratch.name), name)), Brief(topic=name))
        self.name = name

    async def aclose(self) -> None:
        await self.gateway.models.aclose()
        self._scratch.cleanup()
