"""The Writer's stage for an adopted post: only the blocks that the author named may change."""

from copydesk.agents.assignment import Assignment
from copydesk.domain.agenda import Request
from copydesk.domain.events import Event
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post
from copydesk.drafts.loans import Loan
from copydesk.pipelines.stages.write import Write


class Rewrite(Write):
    def assignment(self, outline: Outline, post: Post, requests: list[Request]) -> Assignment:
        self.loan = Loan(post, requests)
        job = super().assignment(outline, self.loan.post, requests)
        job.settled = sorted(self.loan.settled)
        return job

    def end_round(self, job: Assignment, post: Post) -> None:
        self.loan.take_back(post)
        job.post = self.loan.original
        super().end_round(job, post)
        self.state.agenda.has_run("editor")  # its polish is not the author's voice
        if post.join() == job.post.join():
            self.run.emit(Event("note", "The Writer changed nothing. Say more exactly where, or edit final.md."))
        else:
            self.run.emit(Event("note", f"The text as it was is kept in {self.run.folder.keep('writer.md')}."))
