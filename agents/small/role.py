"""What the small roles share."""

from typing import Any

from copydesk.agents.role import Role
from copydesk.configs.prompting import render_task


class SmallRole(Role):
    """Comes first among a small role's bases. Every token is slow, so it gets no spare room and no framing."""

    prompt_folder = "small/"
    reads_dossier = False

    def room_for(self, size: int, window: int) -> int:
        return size

    def task_text(self, name: str, data: dict[str, Any]) -> str:
        return render_task(self.prompt_folder + name, brief=self.brief, **data)
