"""The Critic's stage, and what code holds against a draft whatever the Critic thinks of it."""

from copydesk.agents.critic import Critic
from copydesk.domain.errata import Erratum, standing
from copydesk.domain.post import Post, Span
from copydesk.drafts.patches import digest_of
from copydesk.pipelines.naming import while_naming_works
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.verdicts import not_refuted
from copydesk.sources.dossier import Dossier
from copydesk.state.agenda import Request
from copydesk.state.state import Review, Round


class Critique(Stage):
    name = "critic"

    async def work(self) -> list[str]:
        state, post = self.state, self.state.draft
        assert post
        review = await while_naming_works(self.run, post, self.review(post))
        measured = self.measure(post, state.open_sections)
        if state.may_be_revised:
            measured += self.corrections(post, review.errata)
        if measured:
            review.requests = measured if review.passed else measured + review.requests
            review.passed = False
        earlier = state.rounds[-1].review.risks if state.rounds else []
        review.risks = list(dict.fromkeys([*earlier, *review.risks]))  # no rewrite mends a risk
        state.review = review
        if review.description and not state.is_adopted:  # an author describes their own post
            state.description, state.tags = review.description, review.tags
        state.rounds.append(Round(draft=post.model_copy(deep=True), review=review))
        score = f"{review.score}/10" if state.open_sections else "nothing to read"
        findings = [score, "pass" if review.passed else f"{len(review.requests)} requests"]
        if not review.passed and state.may_be_revised:
            return findings
        if not review.passed and self.go_back_to_best_draft():
            findings.append("keeping an earlier, better draft")
        await self.keep_unmended_errata()
        state.rounds = []
        return findings

    def risks(self) -> list[str]:
        own = self.state.review.risks if self.state.review else []
        return list(dict.fromkeys([*self.handoff.risks, *own]))

    async def review(self, post: Post) -> Review:
        state = self.state
        assert state.outline
        if not state.open_sections:
            return Review(score=0, passed=True)
        dossier = Dossier(self.run.library).favouring(receipt for fact in state.facts for receipt in fact.receipts)
        earlier = state.rounds[-1].review if state.rounds else None
        critic = await self.hire(Critic)
        return await critic.review(post, state.outline, state.open_sections, dossier, state.agenda.settled, earlier)

    def measure(self, post: Post, scope: list[int]) -> list[Request]:
        requests = []
        for number in scope:
            for block in post.sections[number].blocks:
                if digest_of(block) in self.state.agenda.settled:
                    continue
                failing = [span for span in block.spans if span.fails and not span.pinned]
                requests += [Request(section=number, change=_correction(span), by="code") for span in failing]
        if not self.state.is_on_length:
            change = f"The post is {post.length} long, and should be {self.state.target}. Write to the length below."
            requests += [Request(section=number, change=change, by="code") for number in scope if number]
        return requests

    def corrections(self, post: Post, errata: list[Erratum]) -> list[Request]:
        """A request for each erratum in a block that the Writer may change."""
        requests = []
        for number in self.state.open_sections:
            for block in post.sections[number].blocks:
                if digest_of(block) in self.state.agenda.settled:
                    continue
                authors = " ".join(span.text for span in block.spans if span.pinned)
                own = [erratum for erratum in errata if erratum.quote in block.text and erratum.quote not in authors]
                requests += [Request(section=number, change=f"Correct {item.summary}", by="code") for item in own]
        return requests

    async def keep_unmended_errata(self) -> None:
        """An erratum that no revision has mended is left for the author, if it survives the second reading."""
        state = self.state
        assert state.draft
        found = standing([erratum for round in reversed(state.rounds) for erratum in round.review.errata], state.draft)
        new = [erratum for erratum in found if not any(map(erratum.is_same_as, state.errata))]
        state.errata += await not_refuted(self.run, new, state.draft)

    def go_back_to_best_draft(self) -> bool:
        """The best has the fewest failures, then the highest score. Returns whether it is an earlier one."""
        state = self.state
        best = min(reversed(state.rounds), key=lambda round: (_failures_in(round), -round.review.score))
        state.draft, state.review = best.draft, best.review
        return best is not state.rounds[-1]


def _failures_in(round: Round) -> int:
    return len(round.draft.failing) + sum(erratum.is_proved for erratum in round.review.errata)


def _correction(span: Span) -> str:
    if span.example:
        return f"Correct or remove {span.example.label}, along with any output shown for it. {span.reason}"
    return f"Correct or remove “{span.plain}”: {span.reason}."
