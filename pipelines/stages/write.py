"""The Writer's stage: a first draft, the Critic's requests, or the author's."""

from collections.abc import Callable

from copydesk.agents.writer import Assignment, Writer, unused_passages
from copydesk.domain.events import Event
from copydesk.domain.evidence import Fact, Findings
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post, Section, Span
from copydesk.domain.text import one_line
from copydesk.drafts.patches import digest_of, digests_in
from copydesk.markdown import Block, parse_blocks, walk
from copydesk.pipelines.changes import cut_struck_out
from copydesk.pipelines.run import Run
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.verdicts import check_sentences
from copydesk.sources.dossier import Dossier
from copydesk.state.agenda import Request


def add_missing_code(post: Post, notes: str, numbers: list[int], fit: Callable[[str, str], float]) -> None:
    """Puts each missing listing in that of the sections `numbers` which has most of the words around it."""
    sections = [post.sections[number] for number in numbers]
    blocks = [block for block in walk(parse_blocks(notes)) if not block.children]
    for place, block in enumerate(blocks):
        if block.kind != "code" or not sections or one_line(block.content) in one_line(post.join()):
            continue
        about = blocks[place - 1].text + block.text
        fits = [fit(about, section.text) for section in sections]
        home = sections[fits.index(max(fits))]
        home.add(Span(text=_fenced(block), literal=True, pinned=True), near=1)


def _fenced(code: Block) -> str:
    """On its own, out of the list or the quotation that it stood in."""
    fence = code.marker or "```"
    return "\n".join([fence + code.info, code.content.rstrip("\n"), fence])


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
                # Only a head start, on a copy. The draft gets its verdicts in the FactChecker's stage.
                self.run.start_ahead(check_sentences(self.run, alone))


class Write(Stage):
    name = "writer"
    writer: type[Writer] = Writer

    async def work(self) -> list[str]:
        state, outline = self.state, self.state.outline
        assert outline
        state.draft = state.draft or _blank_post(outline, state.conversation.chosen_title)
        requests = self.begin_round(state.draft)
        job = self.assignment(outline, state.draft, requests)
        writer = await self.hire(self.writer)
        post = await writer.compose(job)
        if not state.agenda.steered:
            add_missing_code(post, state.notes, job.numbers, self.run.library.coverage)
        for number in job.numbers:
            plan = outline.plan_of(number)
            post.sections[number].plan = plan.digest if plan else ""
        self.end_round(job, post)
        findings = [_extent_of(job), state.length_in_words]
        kept = [span for number in job.numbers for span in post.sections[number].sentences if span.pinned]
        if kept and not state.is_adopted:
            findings.append(f"{len(kept)} of your sentences kept (unpin them to have them changed)")
        return findings

    def facts(self, outline: Outline, number: int, requests: list[Request]) -> list[Fact]:
        """The section's own facts, and passages on whatever the author has asked for.

        The Writer has the whole dossier besides. Override this, and it has only what you return.
        """
        plan = outline.plan_of(number)
        keys = plan.facts if plan else []
        asked = " ".join(request.change for request in requests if request.by == "author")
        if plan and not asked and not keys:
            asked = plan.point
        return [fact for fact in self.state.facts if fact.id in keys] + self.more_facts(asked, 2)

    def more_facts(self, query: str, limit: int) -> list[Fact]:
        return unused_passages(self.run.library, query, self.state.facts, self.state.draft)[:limit]

    def begin_round(self, post: Post) -> list[Request]:
        """The round's requests. The Critic's are met only when the author has asked for nothing."""
        state, agenda = self.state, self.state.agenda
        if self.name in agenda.redo:
            for section in post.sections:
                section.plan = ""
                section.spans = _authors_blocks(section)
        requests = agenda.take_requests()
        if state.review and not requests and not state.stale:  # so it is the Critic who sent the draft back
            state.revision_count += 1
            return state.review.requests
        state.rounds = []
        sections = {*state.stale, *(request.section for request in requests)}
        agenda.limit_round(sections, _not_meant(post, requests, state.stale))
        return requests

    def assignment(self, outline: Outline, post: Post, requests: list[Request]) -> Assignment:
        state, library = self.state, self.run.library
        scope = state.agenda.scope or list(range(len(post.sections)))
        facts = {}
        for number in sorted({*scope, *(request.section for request in requests)}):
            facts[number] = self.facts(outline, number, [r for r in requests if r.section == number])
        facts_only = type(self).facts is not Write.facts
        handed = [receipt for own in facts.values() for fact in own for receipt in fact.receipts]
        return Assignment(
            outline=outline,
            post=post,
            dossier=Dossier(library, handed if facts_only else None),
            research=state.research or Findings(facts=[]),
            facts=facts,
            stale=state.stale,
            requests=requests,
            scope=scope,
            settled=state.agenda.settled,
            target=state.target,
            facts_only=facts_only,
            on_draft=DraftWatcher(self.run, post.title),
        )

    def end_round(self, job: Assignment, post: Post) -> None:
        state = self.state
        cut_struck_out(state, job.post, post)
        before, after = digests_in(job.post), digests_in(post)
        # What the author did not mean stays as it is. If nothing changed, the Critic may still insist.
        if before != after and any(request.by == "author" for request in job.requests):
            state.agenda.limit_round(job.scope, before & after)
        state.draft = post
        state.review = None
        state.agenda.run_again("editor")
        state.reopen("post")


def _extent_of(job: Assignment) -> str:
    if job.numbers == [0]:
        return "the opening" if job.outline.sections else "the post"
    return f"{len(set(job.numbers) - {0})} of {len(job.outline.sections)} sections"


def _blank_post(outline: Outline, chosen_title: str) -> Post:
    sections = [Section(), *(Section(heading=plan.heading) for plan in outline.sections)]
    return Post(title=outline.title, title_pinned=outline.title == chosen_title, sections=sections)


def _authors_blocks(section: Section) -> list[Span]:
    """The section's spans, with the team's sentences taken out."""
    own = section.model_copy(deep=True)
    for block in reversed(own.blocks):
        if not any(span.pinned for span in block.spans):
            own.patch(block, [])
    for span in own.sentences:
        if not span.pinned:
            own.cut(span)
    return own.spans


def _not_meant(post: Post, requests: list[Request], stale: list[int]) -> set[str]:
    """The digests of the blocks that stand beside the ones that the author named. A named block's twin is open."""
    beside: set[str] = set()
    meant: set[str] = set()
    for request in requests:
        blocks = {digest_of(block) for block in post.sections[request.section].blocks}
        named = blocks.intersection(request.blocks)
        beside |= blocks
        meant |= named or blocks
    for number in stale:
        meant |= {digest_of(block) for block in post.sections[number].blocks}
    return beside - meant
