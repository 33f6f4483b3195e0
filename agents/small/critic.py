"""Is asked for a score alone, and for its reasons only if it rejects the draft."""

from collections.abc import Collection

from pydantic import Field

from copydesk.agents import critic
from copydesk.agents.small.role import SmallRole
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post
from copydesk.domain.text import tokens_in
from copydesk.sources.dossier import Dossier
from copydesk.state.state import Review


class Judgement(critic.Judgement):
    requests: list[critic.Change] = Field([], max_length=9)  # or it never ends


class SmallCritic(SmallRole, critic.Critic):
    async def review(
        self,
        post: Post,
        outline: Outline,
        scope: list[int],
        dossier: Dossier | None = None,
        settled: Collection[str] = (),
        earlier: Review | None = None,
    ) -> Review:
        sections = await self._as_much_as_fits(post, scope)
        score = await self.ask_json(critic.Score, lambda answer: answer, 30, sections=sections)
        if score.passed:
            return Review(score=score.score, passed=True)
        return await self.ask_json(Judgement, lambda answer: critic.review_of(answer, scope), 400, sections=sections)

    async def _as_much_as_fits(self, post: Post, scope: list[int]) -> list[tuple[int, str, str]]:
        """Past the model's window, it sees how each section opens."""
        size = sum(tokens_in(post.sections[number].text) for number in scope)
        share = 0.55 * await self.gateway.window(self.role) / max(1, size)
        sections = []
        for number in scope:
            section = post.sections[number]
            sections.append((number, section.heading, section.text[: round(len(section.text) * share)]))
        return sections
