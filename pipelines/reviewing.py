"""The Editor's and the Critic's stages, and the limits that code puts on both."""

from copydesk.agents.critic import Critic
from copydesk.agents.editor import Editor
from copydesk.domain.editing import objection, without_stock_phrases
from copydesk.domain.figures import missing_figures
from copydesk.domain.parse import parse_spans
from copydesk.domain.post import Post, Section, Span
from copydesk.domain.state import TOLERANCE, Request, Review, Round, State
from copydesk.domain.text import language_of, length_of
from copydesk.pipelines.checking import check_sentences
from copydesk.pipelines.stage import Stage


def scope_of(state: State, post: Post) -> list[int]:
    return [
        n for n in state.scope or range(len(post.sections)) if n < len(post.sections) and post.sections[n].sentences
    ]


class Edit(Stage):
    """Edits are checked here, so that one which makes a sentence worse can be taken back."""

    name = "editor"

    async def work(self) -> list[str]:
        state, post = self.state, self.state.draft
        assert post
        scope, state.edits = scope_of(state, post), []
        title, edits = await (await self.run.hire(Editor)).edit(post, scope, state.facts)
        is_whole_post = len(scope) >= len(post.sections) - 1
        if title and is_whole_post and not post.title_pinned and self.may_retitle(post, title):
            state.edits.append(f"Title: {post.title} → {title}")
            post.title = title

        self.drafted, proposed = post.length, {id(span): text for span, text in edits}
        changed = []
        for section in (post.sections[number] for number in scope):
            for span in section.sentences:
                text = proposed.get(id(span), span.text)
                text = text if span.pinned else without_stock_phrases(text, self.run.settings.stock_phrases)
                if text != span.text and self.allows(post, span, text):
                    changed.append((section, span, self.apply(section, span, text)))
                elif span.fails and id(span) in proposed:
                    changed.append((section, span, [span]))
        await check_sentences(self.run, post)
        for section, old, new in changed:
            self.settle(post, section, old, new)
        state.edits = state.edits or ["Nothing needed a change."]
        state.review = None
        return [f"{len(changed)} edits", f"{len(post.failing)} failing", f"{post.length:,} {state.unit}"]

    def may_retitle(self, post: Post, title: str) -> bool:
        said = " ".join([post.title, *(span.plain for span in post.sentences if not span.fails)])
        return not missing_figures(title, said) and (self.state.lang != "zh" or language_of(title) == "zh")

    def allows(self, post: Post, span: Span, text: str) -> bool:
        length, target = post.length - span.length + length_of(text), self.state.target
        leaves_target = target and abs(length - target) > max(TOLERANCE * target, abs(post.length - target))
        too_far = abs(length - self.drafted) > TOLERANCE * self.drafted or (leaves_target and not span.fails)
        if reason := objection(span, text, post) or ("it changes the length too much" if too_far else None):
            self.state.edits.append(f"Refused, as {reason}: {span.plain} → {text or '(cut)'}")
        return not reason

    def apply(self, section: Section, span: Span, text: str) -> list[Span]:
        self.state.edits.append(f"{span.plain} → {text or '(cut)'}")
        if not text:
            section.cut(span)
            return []
        parts = [Span(text=text)] if span.text.startswith("|") else parse_spans(text)
        new = [
            span.reworded(p.text).model_copy(update={"lead": p.lead if n else span.lead}) for n, p in enumerate(parts)
        ]
        section.replace([span], new)
        return new

    def settle(self, post: Post, section: Section, old: Span, new: list[Span]) -> None:
        if not old.fails and any(span.fails for span in new):
            self.state.edits.append(f"Taken back, as it failed its check: {' '.join(span.plain for span in new)}")
            section.replace(new, [old.model_copy(update={"lead": new[0].lead})])
            return
        for span in new:
            if span.fails and self.allows(post, span, ""):
                self.apply(section, span, "")


class Critique(Stage):
    name = "critic"

    async def work(self) -> list[str]:
        state, post = self.state, self.state.draft
        assert post and state.outline
        scope = scope_of(state, post)
        review = (
            await (await self.run.hire(Critic)).review(post, state.outline, scope)
            if scope
            else Review(score=0, passed=True)
        )
        if measured := self.measure(post, scope):
            review = review.model_copy(
                update={"passed": False, "requests": measured + review.requests * (not review.passed)}
            )
        state.review = review
        state.rounds.append(Round(draft=post.model_copy(deep=True), review=review))
        findings = [f"{review.score}/10", "pass" if review.passed else f"{len(review.requests)} requests"]
        if review.passed or state.revision_count >= state.max_revisions:
            best = min(reversed(state.rounds), key=lambda r: (len(r.draft.failing), -r.review.score))
            if not review.passed and best is not state.rounds[-1]:
                state.draft, state.review = best.draft, best.review
                findings.append("keeping an earlier, better draft")
            state.rounds = []
        return findings

    def measure(self, post: Post, scope: list[int]) -> list[Request]:
        """What code holds against the draft, whatever the Critic thinks of it."""
        requests = [
            Request(section=n, change=f"Correct or remove “{span.plain}”: {span.reason}.", by="code")
            for n in scope
            for span in post.sections[n].sentences
            if span.fails and not span.pinned
        ]
        if not self.state.is_on_length:
            change = f"The post is {post.length} long, and should be {self.state.target}. Write to the length below."
            requests += [Request(section=n, change=change, by="code") for n in scope if n]
        return requests
