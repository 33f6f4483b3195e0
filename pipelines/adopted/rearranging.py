"""The router's stage for an adopted post. Its sections are arranged in place, since a new plan would rewrite them."""

from copydesk.agents.arranger import Arranger
from copydesk.agents.router import Destination, everywhere
from copydesk.domain.agenda import Request
from copydesk.domain.events import Event
from copydesk.domain.post import Post
from copydesk.drafts.labels import digest_of
from copydesk.pipelines.changes import set_draft
from copydesk.pipelines.stages.route import Route

NEW_SECTION = 150  # words


class Rearrange(Route):
    async def change_plan(self, feedback: str, destination: Destination) -> list[Request]:
        state, old = self.state, self.state.draft
        assert old
        arranger = await self.hire(Arranger)
        post, to_write = await arranger.afresh().arrange(feedback, old)  # earlier requests must not be met twice
        set_draft(state, post)
        assert state.outline
        for number, point in to_write.items():
            plan = state.outline.sections[number - 1]
            plan.point, plan.length = point, NEW_SECTION
        state.outline.title = post.title or state.topic
        self.run.emit(Event("note", f"The text as it was is kept in {self.run.folder.keep('writer.md')}."))
        if destination.requests == everywhere(feedback, old):  # it named no text, so it was about the sections
            return []
        return _following(destination.requests, old, post)


def _following(requests: list[Request], old: Post, new: Post) -> list[Request]:
    """The requests, for the sections that their blocks now stand in."""
    moved = []
    for request in requests:
        meant = request.blocks or [digest_of(block) for block in old.sections[request.section].blocks]
        for number, section in enumerate(new.sections):
            digests = [digest_of(block) for block in section.blocks]
            own = [digest for digest in digests if digest in meant]
            is_whole = own == digests and not request.blocks
            if own:
                moved.append(request.model_copy(update={"section": number, "blocks": [] if is_whole else own}))
    return moved
