"""The FactChecker's stage."""

from copydesk.domain.post import Post
from copydesk.pipelines.changes import forget_measures_if_met
from copydesk.pipelines.checking import check_sentences
from copydesk.pipelines.stage import Stage


class Check(Stage):
    name = "fact_checker"

    async def work(self) -> list[str]:
        post = self.state.draft
        assert post
        await check_sentences(self.run, post)
        forget_measures_if_met(self.state, post)
        return tally_of(post)


def tally_of(post: Post) -> list[str]:
    return [f"{count} {verdict.replace('_', ' ')}" for verdict, count in post.tally.most_common()]
