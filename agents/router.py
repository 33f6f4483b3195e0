"""Reads the author's feedback on a draft, and names the role and the places that it is meant for."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from copydesk.agents.role import Role
from copydesk.domain.post import Post
from copydesk.drafts.patches import block_at, digest_of, labelled
from copydesk.state.agenda import Request


class Places(BaseModel):
    roles: list[Literal["writer", "outliner"]] = Field(min_length=1)
    places: list[str | int | float] = []


class Destination(NamedTuple):
    needs_new_plan: bool
    requests: list[Request]  # for the Writer


class Router(Role):
    role = "router"
    failure = "route_invalid_schema"

    async def route(self, feedback: str, post: Post) -> Destination:
        def read(answer: Places) -> Destination:
            requests = requests_at(feedback, post, list(map(str, answer.places))) if "writer" in answer.roles else []
            return Destination("outliner" in answer.roles, requests)

        numbers = range(len(post.sections))
        sections = labelled(post, numbers, numbers)
        blocks = sum(len(section.blocks) for section in sections)
        longest = await self.gateway.window(self.role) // (blocks + 1)  # characters: a long post shows how blocks open
        return await self.ask_json(
            Places, read, 100, title=post.title, sections=sections, longest=max(longest, 40), said=feedback
        )


def everywhere(feedback: str, post: Post) -> list[Request]:
    numbers = [number for number, section in enumerate(post.sections) if section.sentences]
    return [Request(section=number, change=feedback, by="author") for number in numbers]


def requests_at(feedback: str, post: Post, places: list[str]) -> list[Request]:
    """One for each section that is named, or has a block that is."""
    if not places:
        return everywhere(feedback, post)
    requests: dict[int, Request] = {}
    for place in places:
        block = block_at(post, place)
        if not block and not (place.isdecimal() and int(place) < len(post.sections)):
            raise ValueError(f"there is no section or block {place}")
        section = place.partition(".")[0]
        request = requests.setdefault(int(section), Request(section=int(section), change=feedback, by="author"))
        if block and section not in places:
            request.blocks.append(digest_of(block))
    return list(requests.values())
