"""The Writer's stage: all sections at once, then whatever it takes to land on the length."""

from itertools import product

from copydesk.agents.together import together
from copydesk.agents.writer import Writer
from copydesk.domain.editing import drop_repeats, shorten
from copydesk.domain.evidence import Fact
from copydesk.domain.outline import Outline
from copydesk.domain.parse import parse_spans
from copydesk.domain.post import Post, Section
from copydesk.domain.state import TOLERANCE, Request
from copydesk.domain.text import one_line
from copydesk.pipelines.stage import Stage
from copydesk.sources.passages import is_prose

AIM = 0.8 * TOLERANCE  # leaves the Editor some room


class Write(Stage):
    name = "writer"
    writer: type[Writer] = Writer

    async def work(self) -> list[str]:
        state = self.state
        assert state.outline
        outline, requests = state.outline, state.requests
        if state.draft is None:
            sections = [Section(), *(Section(heading=plan.heading) for plan in outline.sections)]
            state.draft = Post(title=outline.title, sections=sections)
        post, afresh = state.draft, self.name in state.redo
        if not (requests or afresh or state.stale) and state.review:
            requests, state.revision_count = state.review.requests, state.revision_count + 1
        else:
            state.rounds, state.scope = [], sorted({*state.stale, *(request.section for request in requests)})
        state.scope = list(range(1, len(post.sections))) if afresh else state.scope
        numbers = sorted({*state.stale, *(r.section for r in requests), *(state.scope if afresh else [])})
        for section in post.sections[1:] if afresh else []:
            section.plan, section.spans = "", [span for span in section.spans if span.pinned]
        # Taken before any section changes, so that a replay, which is not concurrent, builds the same prompts.
        self.cited = [receipt for span in post.sentences for receipt in span.receipts]

        await together(self.write(post, outline, n, [r for r in requests if r.section == n]) for n in numbers)
        drop_repeats(post, numbers)
        self.keep_own_code(post, numbers)
        await self.fit(post, outline, [n for n in numbers if n])
        state.requests, state.review, state.redo = [], None, [*state.redo, "editor"]
        state.approvals.pop("post", None)
        kept = sum(span.pinned for number in numbers for span in post.sections[number].sentences)
        findings = [f"{len(numbers)} of {len(outline.sections)} sections", f"{post.length:,} {state.unit}"]
        return findings + [f"{kept} of your sentences kept (unpin them to have them changed)"] * bool(kept)

    def facts(self, outline: Outline, number: int, requests: list[Request]) -> list[Fact]:
        """The section's own facts, and passages on whatever the author has asked for."""
        keys = outline.sections[number - 1].facts if number else []
        asked = " ".join(request.change for request in requests if request.by == "author")
        asked = asked or ("" if keys or not number else outline.sections[number - 1].point)
        return [fact for fact in self.state.facts if fact.id in keys] + self.more_facts(asked, 2)

    def more_facts(self, query: str, limit: int) -> list[Fact]:
        """Passages that the research did not use and the draft does not rest on."""
        used = [*self.cited, *(receipt for fact in self.state.facts for receipt in fact.receipts)]
        found = [p for p in self.run.library.search(query, 40) if is_prose(p)]
        fresh = [p for p in found if not any(r.source == p.source and p.start <= r.start < p.end for r in used)]
        return [Fact(id="F0", text=passage.prose) for passage in fresh[:limit]]

    async def write(self, post: Post, outline: Outline, number: int, requests: list[Request]) -> None:
        old, writer = post.sections[number], await self.run.hire(self.writer, number)
        plan = outline.sections[number - 1] if number else None
        if writer.small and requests and all(request.by == "code" for request in requests):
            for span in old.sentences:  # it spoils what it rewrites: what fails goes, and `fit` fills the gap
                if span.fails and not span.pinned:
                    old.cut(span)
            if old.sentences:
                return
        length = plan.length if plan and (self.state.target or not old.spans or old.plan != plan.digest) else old.length
        post.sections[number] = await writer.write(
            outline, number, self.facts(outline, number, requests), old, requests, length
        )
        post.sections[number].plan = plan.digest if plan else ""

    async def fit(self, post: Post, outline: Outline, numbers: list[int]) -> None:
        """Models miss a length, so code measures it."""
        if not (target := self.state.target) or not numbers:
            return
        small = self.run.settings.endpoint(self.writer.role).small

        def shortfall(number: int) -> int:
            return outline.sections[number - 1].length - post.sections[number].length

        for attempt in range(6 if small else 2):
            gap = target - post.length
            if small and gap > AIM / 2 * target:
                await self.extend(post, outline, max(numbers, key=shortfall), min(max(gap, 50), 130), attempt)
            elif not small and abs(gap) > AIM * target:
                off = [
                    n for n in numbers if shortfall(n) * gap > 0 and abs(shortfall(n)) > post.sections[n].length / 20
                ]
                await together(self.resize(post, outline, number) for number in off)
            drop_repeats(post, numbers)
        for number in sorted(numbers, key=shortfall):
            section, excess = post.sections[number], post.length - round(target * (1 + AIM))
            if excess > 0:
                shorten(section, section.length - min(-shortfall(number), excess + 10), keep_figures=True)
        for keep_figures, number in product([True, False], sorted(numbers, key=shortfall)):  # if that was not enough
            section, excess = post.sections[number], post.length - int(target * (1 + TOLERANCE))
            if excess > 0:
                shorten(section, section.length - excess - 20, keep_close=False, keep_figures=keep_figures)

    async def resize(self, post: Post, outline: Outline, number: int) -> None:
        change = f"It is {post.sections[number].length} long. Bring it to the length below."
        await self.write(post, outline, number, [Request(section=number, change=change, by="code")])

    async def extend(self, post: Post, outline: Outline, number: int, length: int, attempt: int) -> None:
        """Adds a paragraph from facts that the draft has not used, or else from new passages."""
        library, plan = self.run.library, outline.sections[number - 1]
        told = " ".join(span.plain for span in post.sentences)
        unused = [fact for fact in self.state.facts if library.coverage(fact.text, told) < 0.6]
        unused.sort(key=lambda fact: fact.id not in plan.facts)
        passages = self.more_facts(f"{self.state.topic} {plan.heading} {plan.point}", 20)
        fresh = [fact for fact in passages if library.coverage(fact.text, told) < 0.6][attempt // 2 :]
        facts = ([] if attempt % 2 else unused[: length // 25]) or fresh[: 1 + length // 90]
        if facts := facts or self.facts(outline, number, [])[attempt:]:
            writer = await self.run.hire(self.writer, number)
            post.sections[number] = await writer.extend(outline, number, facts, post.sections[number], length)

    def keep_own_code(self, post: Post, numbers: list[int]) -> None:
        """Code in the author's notes belongs in the first draft, whether or not the model copied it."""
        notes = parse_spans(self.state.notes) if numbers and not self.state.steered else []
        for at, span in enumerate(notes):
            code = span.text[span.text.find("```") : span.text.rfind("```") + 3] if span.literal else ""
            if "\n" in code and one_line(code.partition("\n")[2]) not in one_line(self.state.markdown):
                about = notes[at - 1].text + code
                home = max((post.sections[n] for n in numbers), key=lambda s: self.run.library.coverage(about, s.text))
                home.add(span.model_copy(update={"lead": "", "text": code, "pinned": True}), near=1)
