"""The stages that decide what a post will say: research, and the outline."""

import math
import re
from contextlib import suppress
from functools import partial

from agentscope.message import Msg

from copydesk.agents.handoff import Handoff
from copydesk.agents.outliner import Outliner
from copydesk.agents.researcher import Researcher
from copydesk.agents.translator import Translator
from copydesk.domain.errors import BadInput, Stopped
from copydesk.domain.events import Event
from copydesk.domain.evidence import Fact, Receipt
from copydesk.domain.evidence import Research as Findings
from copydesk.domain.text import digest, language_of
from copydesk.pipelines.changes import set_outline, set_research
from copydesk.pipelines.operators import fanoutpipeline
from copydesk.pipelines.run import Run
from copydesk.pipelines.stage import Stage
from copydesk.sources.passages import is_prose
from copydesk.store.folder import Folder
from copydesk.store.listing import list_runs

FACTS_A_CALL = 6  # a long post's angle is shared among several calls, since one long answer keeps the author waiting


class Research(Stage):
    name = "researcher"

    async def work(self) -> list[str]:
        state, researcher = self.state, await self.run.hire(Researcher)
        asked = state.brief.model_dump(exclude={"voice"}), sorted(self.run.library.sources), self.run.settings.angles
        key = digest(asked, researcher.endpoint.model, researcher.small, researcher.settings)
        key = "" if state.feedback or state.takes else key
        set_research(state, self.earlier(key) or await self.gather(researcher))
        if state.sources and not state.facts:
            raise Stopped(
                "research_empty",
                "The sources gave no fact on this topic. Try `copydesk rerun latest researcher`, or other sources.",
            )
        state.research_key = key
        return [f"{len(state.facts)} facts"]

    async def gather(self, researcher: Researcher) -> Findings:
        angles, brief = self.run.settings.angles, self.state.brief
        # A small model writes from the facts alone, so it needs notes as long as the post.
        words_each = (75 if brief.lang == "zh" else 40) if researcher.small else 90
        wanted = math.ceil(max(9, brief.length / words_each) / len(angles))
        shares = await self.passages(wanted if researcher.small else max(14, 2 * wanted))
        has_enough = all(len(share) >= wanted for share in shares.values())
        calls = math.ceil(wanted / FACTS_A_CALL) if has_enough and not researcher.small else 1

        async def research(angle: str, passages: list[Receipt], _: Msg | None) -> Msg:
            found = await researcher.research(angle, passages, self.run.library, math.ceil(wanted / calls))
            return Handoff(role=self.name, next_suggestion="handoff_to_outliner", **found.model_dump()).as_message(
                angle
            )

        jobs = [
            partial(research, f"{name}: {angles[name]}", share[n::calls])
            for name, share in shares.items()
            for n in range(calls)
        ]
        results = [Findings.model_validate(message.metadata) for message in await fanoutpipeline(jobs) if message]
        return Findings(
            facts=[*self.own_facts(), *(fact for result in results for fact in result.facts)],
            risks=list(dict.fromkeys(risk for result in results for risk in result.risks)),
            open_questions=list(dict.fromkeys(q for result in results for q in result.open_questions)),
        )

    async def passages(self, each: int) -> dict[str, list[Receipt]]:
        """By angle. The Researchers pick in turn, so that no passage is paid for twice."""
        library, angles = self.run.library, self.run.settings.angles
        own = {source.id for source in library.sources.values() if source.location == "notes"}
        if not library.sources or library.sources.keys() == own:
            return {} if own else {name: [] for name in angles}
        said = [Msg.model_validate(message).get_text_content() or "" for message in self.state.feedback]
        (topic,) = await in_source_languages(self.run, [" ".join([self.state.topic, *said])])
        usable = [p for p in library.passages if p.source not in own and is_prose(p)] or library.passages
        by_source = [[p for p in usable if p.source == source] for source in library.sources]
        on_topic = library.scores(topic)
        queues = {}
        for name, words in angles.items():
            on_angle = library.scores(words)
            worth: dict[Receipt, float] = {}
            for passages in by_source:
                # A source that is about the topic beats one that mentions it, and its opening says most.
                fit = sum(sorted(on_topic.get(p, 0) for p in passages)[-4:]) ** 2 + 0.1
                scores = {
                    p: on_topic.get(p, 0) + 0.6 * on_angle.get(p, 0) + 0.4 * (n < 3) for n, p in enumerate(passages)
                }
                ranked = sorted(scores, key=scores.__getitem__, reverse=True)[: each * len(angles)]
                worth |= {p: fit * (scores[p] + 0.1) * 0.95**n for n, p in enumerate(ranked)}  # no source says all
            queues[name] = sorted(worth, key=worth.__getitem__, reverse=True)
        shares: dict[str, list[Receipt]] = {name: [] for name in angles}
        taken: set[Receipt] = set()
        for name in list(angles) * each:
            if passage := next((p for p in queues[name] if p not in taken), None):
                taken.add(passage)
                shares[name].append(passage)
        return {name: share for name, share in shares.items() if share}

    def own_facts(self) -> list[Fact]:
        """The author's notes need no summing up."""
        library = self.run.library
        notes = [p for p in library.passages if library.sources[p.source].location == "notes"]
        code = [m.span() for m in re.finditer(r"(?ms)^```.*?^```|^#+ .*?$", self.state.notes)]
        sentences = [s for passage in notes for s in library.sentences(passage)]
        return [Fact(text=s.prose, receipts=[s]) for s in sentences if not any(a <= s.start < b for a, b in code)]

    def earlier(self, key: str) -> Findings | None:
        for path in reversed(list_runs(self.run.folder.path.parent) if key and not self.run.settings.fresh else []):
            with suppress(BadInput, OSError):
                if path != self.run.folder.path and key.encode() in (path / "state.json").read_bytes():
                    research = Folder(path).load(with_sources=False).research
                    self.run.emit(Event("note", f"Reusing the research of {path.name}. --fresh turns this off."))
                    return research
        return None


class Outline(Stage):
    name = "outliner"

    async def work(self) -> list[str]:
        outliner = await self.run.hire(Outliner)
        outline = await outliner.outline(self.state.facts, self.state.outline, self.run.library)
        if self.state.draft and self.state.outline:  # a section that stays keeps its budget, and so its words
            budgets = {(plan.point, *plan.facts): plan.length for plan in self.state.outline.sections}
            for plan in outline.sections:
                plan.length = budgets.get((plan.point, *plan.facts), plan.length)
            self.state.length = sum(plan.length for plan in outline.sections)
        set_outline(self.state, outline)
        return [f"{len(outline.sections)} sections"]


async def in_source_languages(run: Run, texts: list[str]) -> list[str]:
    """Each text with its translation after it, if some source is in the other language: search goes by words."""
    queries = dict(zip(texts, texts, strict=True))
    for lang in sorted(run.library.languages):
        foreign = [text for text in queries if language_of(text) != lang]
        translations = await (await run.hire(Translator)).translate(foreign, lang, exact=False)
        queries |= {text: f"{text} {other}" for text, other in zip(foreign, translations, strict=True)}
    return [queries[text] for text in texts]
