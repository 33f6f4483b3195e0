"""Writing a section at a time. The team writes in one hand, unless a program overrides one of these steps."""

from copydesk.agents.assignment import Assignment
from copydesk.agents.small.length import AIM, cut_to_length, shortfall
from copydesk.agents.together import together
from copydesk.agents.writer import Writer
from copydesk.domain.agenda import Request
from copydesk.domain.evidence import Fact
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post
from copydesk.pipelines.stage import Stage
from copydesk.released import is_overridden

FITTINGS = 4


class BySection(Stage):
    writer: type[Writer] = Writer

    def facts(self, outline: Outline, number: int, requests: list[Request]) -> list[Fact]:
        raise NotImplementedError

    def more_facts(self, query: str, limit: int) -> list[Fact]:
        raise NotImplementedError

    def goes_by_section(self, writer: Writer) -> bool:
        return is_overridden(self, "write", "fit", "resize", "extend") or is_overridden(writer, "write", "extend")

    async def write_each(self, job: Assignment) -> Post:
        post = job.post.model_copy(deep=True)
        await together(self.write(post, job.outline, number, job.requests_for([number])) for number in job.numbers)
        return post

    async def write(self, post: Post, outline: Outline, number: int, requests: list[Request]) -> None:
        old, plan = post.sections[number], outline.plan_of(number)
        length = old.length
        if plan and (self.state.target or old.plan != plan.digest):
            length = plan.length
        writer = await self.run.hire(self.writer, number)
        facts = self.facts(outline, number, requests)
        post.sections[number] = await writer.write(outline, number, facts, old, requests, length)

    async def fit(self, post: Post, outline: Outline, numbers: list[int]) -> None:
        """Brings the post to its length by changing the sections `numbers`."""
        target = self.state.target
        if not (target and numbers):
            return
        for attempt in range(FITTINGS):
            gap = target - post.length
            if abs(gap) <= AIM * target:
                return
            longest_first = sorted(numbers, key=lambda number: shortfall(post, outline, number))
            if gap > 0:
                await self.extend(post, outline, longest_first[-1], gap, attempt)
            else:
                await self.resize(post, outline, longest_first[0])
        cut_to_length(post, outline, numbers, target)

    async def resize(self, post: Post, outline: Outline, number: int) -> None:
        change = f"It is {post.sections[number].length} long, and should be {outline.sections[number - 1].length}."
        await self.write(post, outline, number, [Request(section=number, change=change, by="code")])

    async def extend(self, post: Post, outline: Outline, number: int, length: int, attempt: int) -> None:
        """Adds a paragraph from passages that the draft has not used. Each `attempt` takes the next ones."""
        plan = outline.sections[number - 1]
        unused = self.more_facts(f"{plan.heading} {plan.point}", 20)[2 * attempt :]
        facts = unused[:2] or self.facts(outline, number, [])
        writer = await self.run.hire(self.writer, number)
        post.sections[number] = await writer.extend(outline, number, facts, post.sections[number], length)
