"""The Stylist's stage: the author's earlier posts become a style sheet, once."""

from copydesk.agents.stylist import Stylist
from copydesk.domain.encoding import warn_of_encoding
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Event
from copydesk.domain.text import digest
from copydesk.pipelines.stage import Stage
from copydesk.sources.files import read_path, read_text
from copydesk.store.folder import write_atomically


class LearnVoice(Stage):
    name = "stylist"

    async def work(self) -> list[str]:
        sources = [source for path in self.state.samples for source in read_path(path)[0]]
        for source in sources:
            warn_of_encoding(source.location, source.encoding, self.run.emit)
        samples = [source.text for source in sources]
        if not samples:
            raise BadInput("No --voice sample could be read. Give Markdown or text files of your earlier posts.")
        sheet = self.run.folder.path.parent / "voices" / f"{digest(sorted(samples))[:12]}.md"
        async with self.run.gateway.models.learning_voice:  # the posts of a batch share one sheet
            if not sheet.exists() or self.run.settings.fresh:
                stylist = await self.hire(Stylist)
                learnt = await stylist.learn(samples)
                if sheet.exists():  # it may hold the author's edits
                    sheet = sheet.with_name(f"{self.run.folder.path.name}.md")
                write_atomically(sheet, learnt)
        self.state.voice = read_text(sheet)
        self.state.voice_file = f"voices/{sheet.name}"
        self.run.emit(Event("note", f"The style sheet is {sheet}, yours to edit."))
        return [f"{len(samples)} samples read"]
