"""The stage that follows the FactChecker's in a post with code or diagrams."""

from collections import Counter

from copydesk.pipelines.changes import forget_measures_if_met
from copydesk.pipelines.examples import check_examples
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.supervisor import examples_digest


class Examine(Stage):
    name = "examples"

    async def work(self) -> list[str]:
        post = self.state.draft
        assert post
        await check_examples(self.run, post)
        self.state.examined = examples_digest(self.state, post)
        forget_measures_if_met(self.state, post)
        statuses = Counter(span.example.status for span in post.spans if span.example)
        return [f"{count} {status}" for status, count in statuses.most_common()] or ["none left"]
