"""The stages that check a draft: the FactChecker's for its sentences, and then one for its code and diagrams."""

from collections import Counter

from copydesk.domain.post import Post
from copydesk.pipelines.changes import drop_code_requests_if_met
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.supervisor import examples_digest
from copydesk.pipelines.verdicts import check_examples, check_sentences


class Check(Stage):
    name = "fact_checker"

    async def work(self) -> list[str]:
        post = self.state.draft
        assert post
        await check_sentences(self.run, post)
        drop_code_requests_if_met(self.state, post)
        return tally_of(post)


def tally_of(post: Post) -> list[str]:
    return [f"{count} {verdict.replace('_', ' ')}" for verdict, count in post.tally.most_common()]


class CheckExamples(Stage):
    name = "examples"

    async def work(self) -> list[str]:
        post = self.state.draft
        assert post
        await check_examples(self.run, post)
        self.state.examined = examples_digest(self.state, post)
        drop_code_requests_if_met(self.state, post)
        statuses = Counter(span.example.status for span in post.spans if span.example)
        return [f"{count} {status}" for status, count in statuses.most_common()] or ["none left"]
