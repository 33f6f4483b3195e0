"""The Researchers' stage: all angles at once."""

from contextlib import suppress
from functools import partial

from agentscope.message import AssistantMsg, Msg

from copydesk.agents.researcher import Researcher, merged
from copydesk.domain.errors import BadInput, Stopped
from copydesk.domain.events import Event
from copydesk.domain.evidence import Fact, Findings, Receipt
from copydesk.domain.text import digest
from copydesk.markdown import parse_blocks
from copydesk.pipelines.changes import set_research
from copydesk.pipelines.operators import fanoutpipeline
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.verdicts import in_source_languages
from copydesk.sources.dossier import Dossier, share_of
from copydesk.sources.library import Library
from copydesk.sources.passages import is_prose
from copydesk.store.folder import Folder
from copydesk.store.runs import list_runs

OPENING = 3  # passages: a source says most in its first few

NOTHING_FOUND = "The sources gave no fact on this topic. Try `copydesk rerun latest researcher`, or other sources."


def deal(library: Library, topic: str, angles: dict[str, str], each: int) -> dict[str, list[Receipt]]:
    """By angle. The Researchers pick in turn, so that no passage is paid for twice."""
    by_source = _usable(library)
    on_topic = library.scores(topic)
    most = each * len(angles)
    queues = {name: _ranked(by_source, on_topic, library.scores(words), most) for name, words in angles.items()}
    shares: dict[str, list[Receipt]] = {name: [] for name in angles}
    taken: set[Receipt] = set()
    for _ in range(each):
        for name, queue in queues.items():
            passage = next((p for p in queue if p not in taken), None)
            if passage:
                taken.add(passage)
                shares[name].append(passage)
    return {name: share for name, share in shares.items() if share}


def _usable(library: Library) -> list[list[Receipt]]:
    """Each source's prose. The author's notes need no research."""
    prose = [p for p in library.passages if library.sources[p.source].kind == "document" and is_prose(p)]
    by_source: dict[str, list[Receipt]] = {}
    for passage in prose or library.passages:
        by_source.setdefault(passage.source, []).append(passage)
    return list(by_source.values())


def _ranked(
    by_source: list[list[Receipt]], on_topic: dict[Receipt, float], on_angle: dict[Receipt, float], most: int
) -> list[Receipt]:
    worth: dict[Receipt, float] = {}
    for passages in by_source:
        # A source that is about the topic beats one that mentions it.
        best_four = sorted(on_topic.get(passage, 0) for passage in passages)[-4:]
        fit = sum(best_four) ** 2 + 0.1
        scores = {}
        for place, passage in enumerate(passages):
            for_opening = 0.4 if place < OPENING else 0
            scores[passage] = on_topic.get(passage, 0) + 0.6 * on_angle.get(passage, 0) + for_opening
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)[:most]
        for rank, passage in enumerate(ranked):
            worth[passage] = fit * (scores[passage] + 0.1) * 0.95**rank  # no source says all
    return sorted(worth, key=worth.__getitem__, reverse=True)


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
        for fact in state.facts:
            if fact.is_against_thesis:
                self.run.emit(Event("warning", f"This goes against your thesis: {fact.text}"))
        discoveries = sum(fact.is_discovery for fact in state.facts)
        return [f"{len(state.facts)} facts", *([f"{discoveries} that no document states"] if discoveries else [])]

    def risks(self) -> list[str]:
        research = self.state.research
        if not research:
            return []
        gaps = [f"The sources leave open: {question}" for question in research.open_questions]
        return [*research.conflicts, *research.risks, *gaps]

    async def passages(self, each: int) -> dict[str, list[Receipt]]:
        """What the Researchers read, by angle: everything or, if that is too much, the `each` most promising."""
        library, angles = self.run.library, self.run.settings.angles
        researcher = await self.hire(Researcher)
        if not self.state.documents:
            return {name: [] for name in angles}
        if all(source.kind == "author" for source in self.state.documents) and not researcher.can_run_code:
            return {}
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

        async def research(number: int, name: str, passages: list[Receipt], _: Msg | None) -> Msg:
            angle = f"{name}: {angles[name]}" if name in angles else name
            reading = await researcher.research(angle, passages, library, f"Researcher {number}" if is_our_pick else "")
            read.extend(reading.passages)
            return AssistantMsg(name=self.name, content=name, metadata=reading.findings.model_dump())

        await researcher.get_ready(list(shares.values()), library)
        messages = await fanoutpipeline([partial(research, n, *share) for n, share in enumerate(shares.items(), 1)])
        self.run.sort_runs()
        results = [Findings.model_validate(message.metadata) for message in messages if message]
        findings = merged([Findings(facts=self.own_facts()), *results])
        if library.sources:
            findings.share_read = share_of(read, library)
        return findings

    def own_facts(self) -> list[Fact]:
        """The author's notes need no summing up: each sentence of their prose is a fact."""
        library = self.run.library
        facts = []
        for passage in Dossier(library, []).passages:
            blocks = parse_blocks(library.sources[passage.source].text)
            not_prose = [block for block in blocks if block.level or block.kind == "code"]
            for sentence in library.sentences(passage):
                if not any(block.start <= sentence.start < block.end for block in not_prose):
                    facts.append(Fact(text=sentence.prose, receipts=[sentence]))
        return facts

    def key(self, researcher: Researcher) -> str:
        """All that determines the research. Empty if the author has had a say, or a program picks what is read."""
        if self.state.feedback or self.state.agenda.takes or type(self) is not Research or researcher.guest:
            return ""
        asked = self.state.brief.model_dump(exclude={"voice"}), sorted(source.id for source in self.state.documents)
        who = type(researcher).__qualname__, researcher.endpoint.model, researcher.settings
        return digest(asked, who, self.run.settings.angles, researcher.reading_limit, researcher.can_run_code)

    def earlier(self, key: str) -> Findings | None:
        """The research of an earlier run with the same key."""
        if not key or self.run.settings.fresh:
            return None
        for path in reversed(list_runs(self.run.folder.path.parent)):
            with suppress(BadInput, OSError):
                if path != self.run.folder.path and key.encode() in (path / "state.json").read_bytes():
                    earlier = Folder(path).load()
                    cited = {receipt.source for fact in earlier.facts for receipt in fact.receipts}
                    self.run.add_sources(
                        [run for run in earlier.sources or [] if run.kind == "run" and run.id in cited], []
                    )
                    self.run.emit(Event("note", f"Reusing the research of {path.name}. --fresh turns this off."))
                    return earlier.research
        return None
