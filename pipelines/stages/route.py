"""Gives the author's feedback on a draft to the role, and the places, that it is meant for."""

from copydesk.agents.router import Destination, Router
from copydesk.pipelines.stage import Stage
from copydesk.state.agenda import Request


class Route(Stage):
    name = "router"

    async def work(self) -> list[str]:
        state = self.state
        assert state.draft
        feedback = state.agenda.next_to_route()
        router = await self.hire(Router)
        destination = await router.route(feedback, state.draft)
        requests, findings = destination.requests, []
        if destination.needs_new_plan:
            requests = await self.change_plan(feedback, destination)
            findings.append("a change of plan")
        state.agenda.request(requests)
        sections = [request.section for request in requests]
        if 0 < len(sections) < sum(bool(section.sentences) for section in state.draft.sections):
            self.remember_places(feedback, sections)
            findings += [f"section {number}" if number else "the opening" for number in sections]
        elif sections:
            findings.append("the whole post")
        return findings

    async def change_plan(self, feedback: str, destination: Destination) -> list[Request]:
        """Returns the requests that are left for the Writer."""
        self.state.agenda.run_again("outliner")
        return destination.requests

    def remember_places(self, feedback: str, sections: list[int]) -> None:
        """So that later rounds do not hold the rest of the post to it."""
        for message in reversed(self.state.feedback):
            if message["content"][0]["text"] == feedback:
                message["metadata"]["sections"] = sections
                return
