"""Gives sources the addresses at which readers can find them: from `[source_urls]`, or by asking the author once."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

import httpx2
from pydantic import TypeAdapter

from copydesk.configs.settings import Settings
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Author, ask_author, is_yes
from copydesk.domain.evidence import Source
from copydesk.sources.git import Repository, link_to_commit, repository_root
from copydesk.sources.web.sites import Remote, file_on_branch, repository_behind
from copydesk.sources.web.urls import is_redacted, is_url, keys_in, redacted, web_url
from copydesk.store.folder import write_atomically

ANSWERS_FILE = "source_urls.json"  # in the folder of runs, so that later runs find it
NO_ADDRESS = ""
FILE_BY_FILE = "each"


class PublicAddresses:
    def __init__(self, settings: Settings) -> None:
        self._configured = {redacted(key) if is_url(key) else key: url for key, url in settings.source_urls.items()}
        self._answers_file = settings.runs_dir / ANSWERS_FILE
        self._answers = _read_answers(self._answers_file)
        self._remote_page = cache(lambda top: Repository(top).remote_page)

    def apply(self, sources: list[Source]) -> None:
        """Sets the `url` of each source for which the author has given an address."""
        for source in sources:
            if source.url and keys_in(source.url):  # whoever stored it, a key is never published
                source.url = None
            place, url = self._entry_for(source.location)
            if url is None:
                continue
            if place == source.location and not Path(place).is_dir():
                source.url = url or None
            elif url:
                self._link_in_folder(source, Path(place), url.rstrip("/"))

    async def ask(self, author: Author | None, given: list[str], sources: list[Source]) -> None:
        """Asks about each location that the author gave and has not yet answered for, and applies the answers."""
        for location in given:
            own = [source for source in sources if _came_from(source, location) and source.kind != "picture"]
            needs_address = not is_url(location) or (is_redacted(location) and not any(source.url for source in own))
            if own and needs_address and any(self._entry_for(source.location)[1] is None for source in own):
                await self._ask_about(author, location, own)
                self.apply(own)

    async def _ask_about(self, author: Author | None, location: str, sources: list[Source]) -> None:
        is_folder = Path(location).is_dir()
        guessed_place, guess = self._guess(location, sources)
        choices = [f"y if {guess} is public and right"] if guess else []
        choices.append("its public address")
        if is_folder:
            choices.append(f"{FILE_BY_FILE} to go file by file")
        question = f"Where can readers find {location}? Type {', or '.join(choices)}. Enter means no address."
        while (answer := await ask_author(author, question)) is not None:
            if guess and is_yes(answer):
                return self._remember(guessed_place, guess)
            if answer.lower() in ("", "n", "no", "none"):
                return self._remember(location, NO_ADDRESS)
            if url := web_url(answer):
                return self._remember(location, url)
            if is_folder and answer.lower() == FILE_BY_FILE:
                files = [source.location for source in sources if source.location != location]
                await self.ask(author, files, sources)
                return self._remember(location, NO_ADDRESS)
            question = "Type an address that starts with https:// and holds no key, or press Enter for none."

    def _guess(self, location: str, sources: list[Source]) -> tuple[str, str | None]:
        """The place that a guess is about, and the guess: a document's own address, or its repository's page."""
        if is_url(location):
            return location, None
        if Path(location).is_file() and sources[0].url:
            return location, sources[0].url
        top = repository_root(Path(location))
        if top and any(source.commit for source in sources):
            return str(top), self._remote_page(top)
        return location, None

    def _remember(self, place: str, url: str) -> None:
        self._answers = _read_answers(self._answers_file) | {place: url}  # another run may have added to it
        write_atomically(self._answers_file, json.dumps(self._answers, indent=2, ensure_ascii=False))

    def _entry_for(self, location: str) -> tuple[str, str | None]:
        """The nearest place at or above a location that has an entry, and that entry. Settings beat answers."""
        places = _places_of(location) if self._configured or self._answers else []
        for place in places:
            for key, url in self._configured.items():
                if place == key or (not is_url(place) and Path(place).match(key)):
                    return place, url
        answered = [place for place in places if place in self._answers]
        return (answered[0], self._answers[answered[0]]) if answered else (location, None)

    def _link_in_folder(self, source: Source, folder: Path, url: str) -> None:
        remote = _repository_at(url)
        home = remote.home if remote else url
        file = Path(source.location)
        top = repository_root(file)
        has_owner_and_name = home.count("/") >= 4  # without them, a repository's folder is published as a site
        if top and ((folder == top and has_owner_and_name) or home == self._remote_page(top)):
            link_to_commit(source, home, "." if file.is_dir() else file.relative_to(top).as_posix())
        elif file == folder:
            source.url = url
        else:
            path = file.relative_to(folder).as_posix()
            source.url = file_on_branch(remote, path) if remote else f"{url}/{quote(path)}"


def _repository_at(url: str) -> Remote | None:
    with suppress(httpx2.InvalidURL):
        return repository_behind(httpx2.URL(url))
    return None


def _places_of(location: str) -> list[str]:
    """A location and the folders above it. A repository's files do not take the address of a folder around it."""
    if is_url(location):
        return [location]
    path = Path(location)
    if not path.is_absolute():  # the author's notes, or the result of a program
        return []
    top = repository_root(path)
    return [str(place) for place in (path, *path.parents) if not top or place.is_relative_to(top)]


def _came_from(source: Source, location: str) -> bool:
    if is_url(location):
        return source.location == location
    return Path(source.location).is_relative_to(location)


def _read_answers(file: Path) -> dict[str, str]:
    try:
        return TypeAdapter(dict[str, str]).validate_json(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError):
        raise BadInput(f"Cannot read the addresses in {file}. Mend it, or delete it to be asked again.") from None
