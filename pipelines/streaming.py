"""While a first draft streams in: shows each paragraph, and starts checking each section that is finished."""

from copydesk.domain.events import Event
from copydesk.domain.post import Post, Section
from copydesk.pipelines.checking import check_sentences
from copydesk.pipelines.context import Run


class DraftWatcher:
    def __init__(self, run: Run, title: str) -> None:
        self.run = run
        self.title = title
        self.blocks_shown = 0
        self.checked: set[str] = set()  # the sections' texts

    def __call__(self, sections: list[Section]) -> None:
        """`sections` are all that have come so far. The last may still grow."""
        blocks = [f"# {self.title}"]
        for section in sections:
            if section.heading:
                blocks.append(f"## {section.heading}")
            blocks += [block.text for block in section.blocks]
        if len(blocks) > self.blocks_shown:
            self.run.emit(Event("stream", "\n\n".join(blocks[self.blocks_shown :])))
            self.blocks_shown = len(blocks)
        for section in sections[:-1]:
            if section.text not in self.checked:
                self.checked.add(section.text)
                alone = Post(title=self.title, sections=[section.model_copy(deep=True)])
                self.run.start_ahead(check_sentences(self.run, alone))
