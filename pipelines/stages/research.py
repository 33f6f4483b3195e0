"""The Researchers' stage: all angles at once."""

from contextlib import suppress
from functools import partial

from agentscope.message import Msg

from copydesk.agents.handoff import Handoff
from copydesk.agents.researcher import Reading, Researcher, merged
from copydesk.domain.errors import BadInput, Stopped
from copydesk.domain.events import Event
from copydesk.domain.evidence import Fact, Receipt
from copydesk.domain.findings import Findings
from copydesk.domain.text import digest
from copydesk.markdown import parse_blocks
from copydesk.pipelines.changes import set_research
from copydesk.pipelines.languages import in_source_languages
from copydesk.pipelines.operators import fanoutpipeline
from copydesk.pipelines.stage import Stage
from copydesk.sources.dossier import Dossier, share_of
from copydesk.sources.shares import deal
from copydesk.store.folder import Folder
from copydesk.store.listing import list_runs

NOTHING_FOUND = "The sources gave no fact on this topic. Try `copydesk rerun latest researcher`, or other sources."


class Research(Stage):
    name = "researcher"

    async def work(self) -> list[str]:
        state = self.state
        researcher = await self.hire(Researcher)
        key = self.key(researcher)
        set_research(state, self.earlier(key) or await self.gather(researcher))
        if state.sources and not state.facts:
            raise Stopped("research_empty", NOTHING_FOUND)
        state.research_key = key
        return [f"{len(state.facts)} facts"]

    def risks(self) -> list[str]:
        research = self.state.research
        if not research:
            return []
        gaps = [f"The sources leave open: {question}" for question in research.open_questions]
        return [*research.conflicts, *research.risks, *gaps]

    async def passages(self, each: int) -> dict[str, list[Receipt]]:
        """What the Researchers read, by angle: everything or, if that is too much, the `each` most promising."""
        library, angles = self.run.library, self.run.settings.angles
        if not library.sources:
            return {name: [] for name in angles}
        if all(source.location == "notes" for source in library.sources.values()):
            return {}
        researcher = await self.hire(Researcher)
        everything = await researcher.everything(library)
        if everything:
            return everything
        said = [Msg.model_validate(message).get_text_content() or "" for message in self.state.feedback]
        (topic,) = await in_source_languages(self.run, [" ".join([self.state.topic, *said])])
        return deal(library, topic, angles, each)

    async def gather(self, researcher: Researcher) -> Findings:
        library, angles = self.run.library, self.run.settings.angles
        shares = await self.passages(researcher.passages_wanted)
        is_our_pick = type(self).passages is Research.passages
        read: list[Receipt] = list(Dossier(library, []).passages)

        async def research(name: str, passages: list[Receipt], _: Msg | None) -> Msg:
            angle = f"{name}: {angles[name]}" if name in angles else name
            task = angle, passages, library, researcher.facts_wanted
            if is_our_pick and 0 < len(passages) < len(library.passages):
                reading = await researcher.explore(*task)
            else:
                reading = Reading(await researcher.research(*task), passages)
            read.extend(reading.passages)
            return Handoff(role=self.name, **reading.findings.model_dump()).as_message(name)

        await researcher.get_ready(list(shares.values()), library)
        messages = await fanoutpipeline([partial(research, name, share) for name, share in shares.items()])
        results = [Findings.model_validate(message.metadata) for message in messages if message]
        findings = merged([Findings(facts=self.own_facts()), *results])
        if library.sources:
            findings.share_read = share_of(read, library)
        return findings

    def own_facts(self) -> list[Fact]:
        """The author's notes need no summing up: each sentence of their prose is a fact."""
        library = self.run.library
        not_prose = [block for block in parse_blocks(self.state.notes) if block.level or block.kind == "code"]
        facts = []
        for passage in Dossier(library, []).passages:
            for sentence in library.sentences(passage):
                if not any(block.start <= sentence.start < block.end for block in not_prose):
                    facts.append(Fact(text=sentence.prose, receipts=[sentence]))
        return facts

    def key(self, researcher: Researcher) -> str:
        """All that determines the research. Empty if the author has had a say, or a program picks what is read."""
        if self.state.feedback or self.state.agenda.takes or type(self) is not Research or researcher.guest:
            return ""
        asked = self.state.brief.model_dump(exclude={"voice"}), sorted(self.run.library.sources)
        who = type(researcher).__qualname__, researcher.endpoint.model, researcher.settings
        return digest(asked, who, self.run.settings.angles, self.run.settings.reading_limit)

    def earlier(self, key: str) -> Findings | None:
        """The research of an earlier run with the same key."""
        if not key or self.run.settings.fresh:
            return None
        for path in reversed(list_runs(self.run.folder.path.parent)):
            with suppress(BadInput, OSError):
                if path != self.run.folder.path and key.encode() in (path / "state.json").read_bytes():
                    research = Folder(path).load(with_sources=False).research
                    self.run.emit(Event("note", f"Reusing the research of {path.name}. --fresh turns this off."))
                    return research
        return None
