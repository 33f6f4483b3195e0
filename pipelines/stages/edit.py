"""The Editor's stage. Edits are checked here, so that one which makes a sentence worse can be taken back."""

from typing import NamedTuple

from copydesk.agents.editor import Editor, Proposals, open_sentences
from copydesk.domain.figures import missing_figures
from copydesk.domain.post import Post, Section, Span
from copydesk.domain.text import language_of, length_of
from copydesk.drafts.edit_limits import objection, replacement, without_stock_phrases
from copydesk.drafts.patches import digest_of
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.verdicts import check_sentences
from copydesk.state.state import TOLERANCE


class Swap(NamedTuple):
    section: Section
    old: Span
    new: list[Span]


class Edit(Stage):
    name = "editor"
    cuts_what_still_fails = False

    async def work(self) -> list[str]:
        state, post = self.state, self.state.draft
        assert post
        self.drafted = post.length
        state.edits = []
        editor = await self.hire(Editor)
        self.cuts_what_still_fails = editor.cuts_what_still_fails
        self.settled = {*state.agenda.settled, *self.left_to_writer(post)}
        proposals: Proposals = []
        if post.failing or len(state.rounds) < 2:  # it polishes two drafts, and after that only mends
            title, proposals = await editor.edit(post, state.open_sections, state.facts, self.settled)
            self.retitle(post, title)
        swaps = self.make_swaps(post, proposals)
        await check_sentences(self.run, post)
        for swap in swaps:
            self.settle(post, swap.section, swap.old, swap.new)
        state.edits = state.edits or ["Nothing needed a change."]
        state.review = None
        return [f"{len(swaps)} edits", f"{len(post.failing)} failing", state.length_in_words]

    def left_to_writer(self, post: Post) -> set[str]:
        """The digests of the blocks with a sentence that may lack only the id of its run.

        The Editor could only weaken such a sentence. The Writer can cite the run, or make one.
        """
        state = self.state
        has_runs = len(state.documents) < len(state.sources or [])
        if not has_runs or state.rounds or state.agenda.steered or not state.may_be_revised:
            return set()
        blocks = [block for section in post.sections for block in section.blocks]
        return {digest_of(block) for block in blocks if any(span.verdict == "unsupported" for span in block.spans)}

    def retitle(self, post: Post, title: str) -> None:
        """Only of a first draft: after that the author has seen the title, and let it stand."""
        if title in ("", post.title) or post.title_pinned or self.state.rounds or self.state.agenda.steered:
            return
        if self.may_retitle(post, title):
            self.state.edits.append(f"Title: {post.title} → {title}")
            post.title = title

    def may_retitle(self, post: Post, title: str) -> bool:
        if self.state.lang == "zh" and language_of(title) != "zh":
            return False
        said = " ".join([post.title, *(span.plain for span in post.sentences if not span.fails)])
        return not missing_figures(title, said)

    def make_swaps(self, post: Post, proposals: Proposals) -> list[Swap]:
        proposed = {id(span): text for span, text in proposals}
        swaps = []
        for number in self.state.open_sections:
            section = post.sections[number]
            for span in open_sentences(post, [number], self.settled):
                text = without_stock_phrases(proposed.get(id(span), span.text), self.run.settings.stock_phrases)
                if text != span.text and self.allows(post, span, text):
                    swaps.append(Swap(section, span, self.apply(section, span, text)))
                elif span.fails and id(span) in proposed:
                    swaps.append(Swap(section, span, [span]))
        return swaps

    def allows(self, post: Post, span: Span, text: str) -> bool:
        reason = objection(span, text, post)
        if not reason and self.strays_in_length(post, span, text):
            reason = "it changes the length too much"
        if reason:
            self.state.edits.append(f"Refused, as {reason}: {span.plain} → {text or '(cut)'}")
        return not reason

    def strays_in_length(self, post: Post, span: Span, text: str) -> bool:
        length = post.length - span.length + length_of(text)
        if abs(length - self.drafted) > TOLERANCE * self.drafted:
            return True
        target = self.state.target
        if not target or span.fails:
            return False
        return abs(length - target) > max(TOLERANCE * target, abs(post.length - target))

    def apply(self, section: Section, span: Span, text: str) -> list[Span]:
        self.state.edits.append(f"{span.plain} → {text or '(cut)'}")
        if not text:
            section.cut(span)
            return []
        new = replacement(span, text)
        section.replace([span], new)
        return new

    def settle(self, post: Post, section: Section, old: Span, new: list[Span]) -> None:
        """Once `new` has been checked."""
        failing = [span for span in new if span.fails]
        if failing and not old.fails:
            self.state.edits.append(f"Taken back, as it failed its check: {' '.join(span.plain for span in new)}")
            section.replace(new, [old.model_copy(update={"lead": new[0].lead})])
        elif self.cuts_what_still_fails:
            for span in failing:
                if self.allows(post, span, ""):
                    self.apply(section, span, "")
