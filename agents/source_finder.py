"""Finds and reads sources. It needs a model only to write search queries."""

import re
from itertools import chain, zip_longest

from pydantic import BaseModel, Field

from copydesk.agents.role import Role
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Skipped, Source
from copydesk.sources.reader import Reader

PAGES = 8
PRIMARY = re.compile(r"//(docs?|peps|developer|spec|wiki)\.|/docs?/|\.(gov|edu)/|arxiv|rfc|w3\.org|github\.com")
SECOND_HAND = re.compile(r"medium\.com|reddit\.com|quora\.com|csdn\.net|zhihu\.com|linkedin\.com|youtube\.com")


class Queries(BaseModel):
    queries: list[str] = Field(min_length=1, max_length=4)


class SourceFinder(Role):
    role = "source_finder"
    failure = "queries_invalid_schema"

    async def queries(self) -> list[str]:
        return await self.ask_json(Queries, lambda answer: answer.queries, 120)

    async def find(
        self, reader: Reader, locations: list[str], queries: list[str]
    ) -> tuple[list[Source], list[Skipped]]:
        """Only a page that was read is a source; a search result's snippet never is."""
        results = {query: await reader.search(query) for query in queries}  # in turn: search engines throttle bursts
        best_first = chain(*zip_longest(*results.values()))
        urls = sorted(dict.fromkeys(hit.url for hit in best_first if hit), key=_distance_from_the_facts)
        given = await together(map(reader.given, locations))
        pages = await together(map(reader.page, urls[:PAGES]))

        sources: list[Source] = []
        skipped: list[Skipped] = []
        for read, unread in [*given, *(page.found for page in pages)]:
            sources += read
            skipped += unread
        skipped += [
            Skipped(location=f"search: {query}", reason="no results") for query in results if not results[query]
        ]
        return sources, skipped


def _distance_from_the_facts(url: str) -> int:
    return bool(SECOND_HAND.search(url)) - bool(PRIMARY.search(url))
