"""Finds and reads sources. It needs a model only to write search queries."""

import re
from itertools import chain, zip_longest

from pydantic import BaseModel, Field

from copydesk.agents.role import Role
from copydesk.agents.together import together
from copydesk.domain.evidence import Skipped, Source
from copydesk.sources.reader import Reader

PAGES = 8
PRIMARY = re.compile(r"//(docs?|peps|developer|spec|wiki)\.|/docs?/|\.(gov|edu)/|arxiv|rfc|w3\.org|github\.com")
SECOND_HAND = re.compile(r"medium\.com|reddit\.com|quora\.com|csdn\.net|zhihu\.com|linkedin\.com|youtube\.com")


class Queries(BaseModel):
    queries: list[str] = Field(min_length=1, max_length=4)


class SourceFinder(Role):
    role, failure = "source_finder", "queries_invalid_schema"

    async def queries(self) -> list[str]:
        return await self.ask_json(Queries, lambda answer: answer.queries, 120)

    async def find(
        self, reader: Reader, locations: list[str], queries: list[str]
    ) -> tuple[list[Source], list[Skipped]]:
        """Only a page that was read is a source; a search result's snippet never is."""
        results = [await reader.search(query) for query in queries]  # in turn: search engines throttle bursts
        urls = list(dict.fromkeys(hit.url for hit in chain(*zip_longest(*results)) if hit))
        urls.sort(key=lambda url: bool(SECOND_HAND.search(url)) - bool(PRIMARY.search(url)))
        given = await together(map(reader.given, locations))
        pages = await together(map(reader.page, urls[:PAGES]))
        found = [*given, *(page.found for page in pages)]
        empty = [
            Skipped(location=f"search: {q}", reason="no results")
            for q, hits in zip(queries, results, strict=True)
            if not hits
        ]
        return [s for sources, _ in found for s in sources], [s for _, skipped in found for s in skipped] + empty
