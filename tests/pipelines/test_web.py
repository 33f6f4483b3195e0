"""Search, reports and `check`, against the loopback site."""

import asyncio
from pathlib import Path

import pytest

from copydesk.configs.settings import load_settings
from copydesk.drafts.parsing import parse_post
from copydesk.markdown import parse_blocks, walk
from copydesk.sources.reader import Reader
from copydesk.tools.web import Browsing
from tests import SOURCES
from tests.answers.fact_checker import claims_in
from tests.answers.tools import call, results
from tests.site import ANSWERS, QUESTION, Reply, html, serve_site

SEARCH = ["--search", "searxng", "--allow-host", "127.0.0.1"]


@pytest.fixture
def site(monkeypatch):
    with serve_site() as served:
        monkeypatch.setenv("SEARXNG_URL", served.url)
        yield served


def test_search_finds_sources_only_when_asked(cli, site):
    cli("write", "Larkstore snapshots", "--auto", "--length", 200)
    assert site.requests == []
    run = cli("write", "Larkstore snapshots", "--auto", "--length", 200, *SEARCH)
    assert run.code == 0 and f"({site.url}/snapshots)" in run.final


def test_a_password_in_a_source_url_never_reaches_the_disk(cli, site, monkeypatch):
    stored, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda path, to: stored.append(path.read_text()) or replace(path, to))
    site.pages["/own"] = lambda request: Reply(html(request.headers["Authorization"]))
    run = cli("write", "Larkstore", "-s", f"{site.url.replace('//', '//me:hunter2@')}/own", typed=["exit"])
    assert run.state.sources[0].title == "Basic bWU6aHVudGVyMg=="
    assert stored and "hunter2" not in "".join(stored)


def test_a_result_that_cannot_be_read_is_no_source(cli, site, model):
    run = cli("write", "Larkstore", "--auto", "--search", "searxng")
    assert run.code == 2 and "--allow-host" in run.err and [r.role for r in model.requests] == ["source_finder"]


def test_a_failed_search_is_said_and_never_replaced_by_memory(cli, site, monkeypatch):
    monkeypatch.setenv("SEARXNG_URL", f"{site.url}/nowhere")
    run = cli("write", "Larkstore", "--auto", *SEARCH)
    assert (run.code, run.state.errors, run.final) == (4, ["search_failed"], None)


def test_search_at_the_gate_adds_sources(write, site):
    Path("copydesk.toml").write_text('search = "searxng"\nallow_hosts = ["127.0.0.1"]')
    run = write(typed=["/search Larkstore snapshots", "exit"])
    assert f"{site.url}/snapshots" in [source.location for source in run.state.sources]


@pytest.mark.parametrize("profile", ["strong", "small"])
def test_a_report_cites_the_right_page_for_each_part(cli, site, model, profile):
    Path("copydesk.toml").write_text(f'profile = "{profile}"')
    state = cli("report", QUESTION, "--auto", *SEARCH).state
    pages = {source.id: source.location for source in state.sources}
    for section, (path, phrase) in zip(state.draft.sections[1:], ANSWERS.items(), strict=True):
        assert [pages[r.source] for s in section.sentences for r in s.receipts if phrase in r.quote] == [
            site.url + path
        ]
    assert not any("port 6666" in request.prompt for request in model.requests)


def test_a_browser_opens_no_address_that_it_was_not_shown(cli, site, model):
    made_up = call("open_page", url=f"{site.url}/leak?notes=secret")
    model.hook = lambda request: request.role == "browser" and not results(request.body) and request.give(made_up)
    cli("report", QUESTION, "--auto", *SEARCH)
    assert "that you were shown" in model.asked("browser")[-1].prompt and "leak" not in str(site.requests)


def test_a_stopped_report_resumes_without_fetching_or_paying_again(cli, site, model):
    model.hook = lambda request: request.role == "browser" and "Zstandard" in request.prompt and request.send(401, {})
    assert cli("report", QUESTION, "--auto", *SEARCH).code == 4
    read = {source for source in site.requests if source in ANSWERS}
    answered = {request.prompt for request in model.requests if "Zstandard" not in request.prompt}
    site.requests.clear(), model.requests.clear()
    model.hook = lambda request: False
    assert cli("resume").code == 0
    assert read and not read & set(site.requests) and not answered & {request.prompt for request in model.requests}


def test_a_report_on_files_says_what_stayed_unanswered(cli):
    run = cli(
        "report",
        "When does a transaction count as committed, and who painted penguins?",
        "-s",
        SOURCES,
        typed=["", "", ""],
    )
    assert run.out.index("approves the outline") < run.out.index("approves the research")
    assert "> Unanswered: who painted penguins?" in run.final and "counts as committed" in run.final


def test_check_reports_lines_and_pays_only_for_changes(cli, site, model):
    draft = (
        "---\ntitle: It has 99 ports\n---\n# Larkstore\n\n```\nLarkstore has 77 bugs.\n```\n\n"
        f"Larkstore [listens]({site.url}/network) on port 7411 by default.\nIt keeps [snapshots][s] for 90 days.\n\n"
        f"I think [this]({site.url}/gone) is fine.\n\n[s]: {site.url}/snapshots\n"
    )
    Path("post.md").write_bytes(saved := draft.replace("\n", "\r\n").encode())
    run = cli("check", "post.md", "--allow-host", "127.0.0.1", "--json", "--html", "page.html")
    assert [(s["line"], s["verdict"]) for s in run.json["sentences"]] == [
        (2, "unsupported"),
        (10, "supported"),
        (11, "contradicted"),
        (13, "not_a_claim"),
    ]
    assert run.code == 1 and "post.md:11: contradicted" in run.err and "post.md:13: dead link" in run.err
    assert Path("post.md").read_bytes() == saved and "port 7411 by default" in Path("page.html").read_text()
    Path("post.md").write_text(
        draft.replace("It has 99 ports", "Ports").replace("90 days", "45 days").replace("/gone", "/")
    )
    assert cli("check", "post.md", "--allow-host", "127.0.0.1").code == 0
    assert list(claims_in(model.requests[-1].prompt).values()) == [  # the two sentences that changed
        "It keeps snapshots for 45 days.",
        "I think this is fine.",
    ]


def test_lines_in_a_real_post_are_right_and_outside_code(data):
    markdown = (data / "files/blog-post.md").read_text()
    post, lines = parse_post(markdown), markdown.split("\n")
    fences = [block for block in walk(parse_blocks(markdown)) if block.kind == "code"]
    code = {block.line + n for block in fences for n in range(block.text.count("\n") + 1)}
    found = list(zip(post.sentences, post.sentence_lines(), strict=True))
    assert len(found) > 100 and all(span.text.split("\n")[0] in lines[n - 1] and n not in code for span, n in found)


def test_a_report_that_can_read_no_page_stops_with_the_reason(cli, site):
    run = cli("report", QUESTION, "--auto", "--search", "searxng")
    assert (run.code, run.state.errors, run.final) == (4, ["no_source_read"], None) and "--allow-host" in run.err
    assert cli("resume", "--allow-host", "127.0.0.1").state.status == "done"


def test_a_page_that_cannot_be_read_uses_up_none_of_a_steps_pages(site):
    async def read(urls):
        browsing = Browsing(QUESTION, Reader(load_settings(allow_hosts=["127.0.0.1"]), Path()), most_pages=6)
        await browsing.read_next(urls)
        await browsing.reader.aclose()
        return [source.location for source in browsing.sources]

    good = [site.url + path for path in ANSWERS]
    assert asyncio.run(read([f"{site.url}/gone", f"{site.url}/gone-too", *good])) == good[:2]


def test_check_follows_a_source_that_was_edited(cli, model):
    Path("post.md").write_text("The log holds 40 records at most.")
    for opening in ("", "Hello there.\n\n"):
        Path("source.md").write_text(f"{opening}The log holds 40 records at most.")
        result = cli("check", "post.md", "-s", "source.md", "--json").json
        (receipt,) = result["sentences"][0]["receipts"]
        assert (receipt["source"], receipt["start"]) == (result["sources"][0]["id"], len(opening))
        assert len(model.asked("fact_checker")) == 1


def test_a_report_that_answers_nothing_stops_and_says_so(cli):
    run = cli("report", "What is a quokka?", "--auto")
    assert (run.code, run.state.errors) == (4, ["research_empty"])
