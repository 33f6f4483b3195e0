"""A key in a URL is sent to its site, and goes nowhere else."""

import asyncio
from pathlib import Path

import pytest

from copydesk.configs.settings import load_settings
from copydesk.sources.reader import Reader, located
from copydesk.sources.web import urls
from tests.site import Reply, html, redirect, serve_site
from tests.sources.test_public_addresses import Person
from tests.sources.test_web import read

KEY = "k3y-0f-the-author"
TEXT = "A write-ahead log records each change before the data file is touched. It is flushed at each commit."


@pytest.fixture
def site():
    with serve_site() as site:
        site.pages["/doc"] = lambda request: Reply(TEXT if KEY in request.path else "Another page.")
        yield site


def in_a_new_process(use, author=None):
    async def main():
        reader = Reader(load_settings(), Path("run"), author)
        try:
            return await use(reader)
        finally:
            await reader.aclose()

    urls._WHOLE_URLS.clear()
    return asyncio.run(main())


@pytest.mark.parametrize("name", ["accessToken", "api-key", "access_key", "auth", "pwd", "jwt", "s", "id", "p"])
def test_a_query_is_kept_out_whatever_its_name(site, name):
    [page] = read(f"{site.url}/doc?page=2&{name}={KEY}")
    assert (page.source.text, page.source.url) == (TEXT, None)
    assert KEY not in page.model_dump_json()


def test_a_key_is_in_no_file_no_prompt_and_no_output(site, cli, model):
    site.pages["/echo"] = lambda request: Reply(
        f'<link rel="canonical" href="{site.url}{request.path}">'
        + html("Echo", f"The log of {KEY} is replayed after a crash.", f'<a href="/next?x={KEY}">Next</a>')
    )
    given = [f"-s{site.url}{path}?accessToken={KEY}" for path in ("/doc", "/echo", "/missing")]
    runs = [cli("write", "The write-ahead log", *given, "--length", 300, "--auto", "--verbose")]
    runs += [cli("export", "latest", "--to", form, "-o", f"post.{form}") for form in ("markdown", "html")]
    runs += [cli("refresh", "latest", "--auto"), cli("show", "latest")]
    assert [run.code for run in runs] == [0] * 5 and len(runs[0].state.sources) == 2
    files = [path.read_text() for path in Path().rglob("*") if path.is_file()]
    prompts = [request.prompt for request in model.requests]
    assert KEY not in "".join([*files, *prompts, *(run.out + run.err for run in runs)])
    assert site.url not in runs[0].final + Path("post.markdown").read_text()


def test_a_query_is_linked_if_it_is_harmless_or_the_pages_own(site):
    site.pages["/own"] = Reply(f'<link rel="canonical" href="{site.url}/own?story=wal">{html("Own", TEXT)}')
    site.pages["/file"] = redirect(f"/doc?signed={KEY}")
    pages = read(*(site.url + path for path in ("/doc?page=2&utm_source=x", f"/own?story=wal&s={KEY}", "/file")))
    assert [page.source.url for page in pages] == [site.url + p for p in ("/doc?page=2", "/own?story=wal", "/file")]


def test_two_pages_that_differ_in_their_query_stay_two(site):
    async def both(reader):
        return [await reader.given(located(f"{site.url}/doc?name={name}")) for name in (KEY, "other")]

    assert [sources[0].text for sources, _ in in_a_new_process(both)] == [TEXT, "Another page."]


def test_a_link_with_a_query_is_followed_whole(site):
    site.pages["/start"] = Reply(html("Start", f'<a href="/doc?name={KEY}">The log</a>'))

    async def follow(reader):
        start = await reader.page(f"{site.url}/start", trusted=True)
        return await reader.page(start.links[0].url, trusted=True)

    assert in_a_new_process(follow).source.text == TEXT


@pytest.mark.parametrize("form", ["{site}/doc?s={key}", "http://me:{key}@{host}/doc"])
def test_a_url_that_lost_a_part_is_fetched_again_only_as_the_author_gives_it(site, form):
    url = form.format(site=site.url, host=site.url.removeprefix("http://"), key=KEY)
    [source], _ = in_a_new_process(lambda reader: reader.given(located(url)))
    site.requests.clear()
    for author in (None, Person("")):
        fresh, [why] = in_a_new_process(lambda reader: reader.again(source), author)
        assert (fresh, site.requests) == (None, []) and "give the whole URL again" in why.reason
    fresh, _ = in_a_new_process(lambda reader: reader.again(source), Person(url))
    assert (fresh.id, fresh.location, fresh.url) == (source.id, source.location, None)


def test_a_page_whose_query_is_its_own_is_fetched_again_unasked(site):
    url = f"{site.url}/own?story=wal"
    site.pages["/own"] = lambda request: Reply(f'<link rel="canonical" href="{url}"><p>{request.path}</p>')
    [source], _ = in_a_new_process(lambda reader: reader.given(located(url)))
    assert in_a_new_process(lambda reader: reader.again(source), Person())[0].text == "/own?story=wal"


def test_the_author_is_asked_where_readers_find_such_a_page(site):
    async def read_and_ask(reader):
        location = located(f"{site.url}/doc?s={KEY}")
        sources, _ = await reader.given(location)
        await reader.addresses.ask(author, [location], sources)
        return sources[0].url

    author = Person(f"{site.url}/doc?token={KEY}", "https://lark.test/doc?name=log")
    assert in_a_new_process(read_and_ask) == "https://lark.test/doc?name=log"
    assert KEY not in "".join(author.questions) + Path("runs/source_urls.json").read_text()
