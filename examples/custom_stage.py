"""Adds a stage of your own: here, one that puts the reading time under the title."""

from pathlib import Path

from copydesk import Stage, run_blog_team
from copydesk.domain.post import Span


class ReadingTime(Stage):
    name, after = "reading_time", "editor"

    async def work(self) -> list[str]:
        post = self.state.draft
        note = f"*{max(1, round(post.length / 220))} min read*"
        opening = post.sections[0]
        for block in opening.blocks:
            if block.text.endswith("min read*"):  # from an earlier round
                opening.patch(block, [])
        opening.insert(None, [Span(text=note, literal=True)])  # literal text is not fact-checked
        return [note]


state = run_blog_team(
    "How a write-ahead log works", [Path(__file__).with_name("sources")], length=300, stages=[ReadingTime]
)
print(state.status, Path(state.run_dir, "final.md"))
