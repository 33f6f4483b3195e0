import asyncio
import json
import shutil
from pathlib import Path

import pytest

from copydesk import Desk
from copydesk.domain.evidence import Source
from copydesk.pipelines.refresh.receipts import SourceChange
from tests.site import Reply, html, serve_site

KEEPS = "Larkstore keeps every snapshot for 45 days."
PORT = "The server listens on port 7411 by default."
RESTORE = "Writers wait until a restore has finished."
STORE = f"# Larkstore\n\n{KEEPS} {RESTORE}\n\n## Network\n\n{PORT} One connection carries many queries.\n"
OTHER = "# Codecs\n\nBlocks are compressed with Zstandard before they reach the disk.\n"
MINE = f"# Mine\n\nI think it is good. {KEEPS}[^a]\n\nI think so still.\n\n{PORT}\n\n[^a]: I think it is enough.\n"


@pytest.fixture(autouse=True)
def sources(isolated):
    Path("store.md").write_text(STORE)
    Path("other.md").write_text(OTHER)


@pytest.fixture
def written(cli, model):
    def run(*flags):
        result = cli("write", "Larkstore", "-s", "store.md", "-s", "other.md", "--length", 300, "--auto", *flags)
        assert all(sentence in result.final for sentence in (KEEPS, PORT, RESTORE))
        model.requests.clear()
        return result

    return run


@pytest.fixture
def adopted(cli, model):
    Path("mine.md").write_text(MINE)
    result = cli("adopt", "mine.md", "-s", "store.md", "--auto")
    model.requests.clear()
    return result


class Replies:
    """An author at a terminal, who types `lines` at the gates."""

    def __init__(self, *lines, to_questions):
        self.lines, self.to_questions = iter(lines), to_questions

    async def ask(self, prompt):
        return next(self.lines)

    async def answer(self, question):
        return self.to_questions


def change(old, new, path="store.md"):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def assert_true_evidence(result):
    """Of evidence.json, and of all else in the state that points into a source."""
    evidence = json.loads((result.dir / "evidence.json").read_text())
    texts = {source["id"]: (result.dir / source["text_file"]).read_text() for source in evidence["sources"]}
    receipts = [receipt for sentence in evidence["sentences"] for receipt in sentence["receipts"]]
    receipts += [receipt.model_dump() for fact in result.state.facts for receipt in fact.receipts]
    receipts += [receipt.model_dump() for span in result.state.draft.spans for receipt in span.cited + span.nearest]
    assert receipts
    for receipt in receipts:
        assert texts[receipt["source"]][receipt["start"] : receipt["end"]] == receipt["quote"]


def test_with_nothing_changed_nothing_happens(written, cli, model):
    before = written()
    after = cli("refresh", "latest")
    assert (after.code, after.final, model.requests) == (0, before.final, [])
    assert not (after.dir / "undo").exists()


@pytest.mark.parametrize("edit", [("# Larkstore\n", "# Larkstore\n\nA new opening.\n"), ("every snap", "every\nsnap")])
def test_quotes_that_stand_move_without_a_call(written, cli, model, edit):
    before = written()
    change(*edit)
    after = cli("refresh", "latest", "--auto")
    assert (after.code, after.final, model.requests) == (0, before.final, [])
    assert_true_evidence(after)
    receipt = next(span for span in after.state.draft.sentences if span.text == PORT).receipts[0]
    assert Path("store.md").read_text().split("\n")[receipt.line - 1].startswith(PORT)
    assert "no source has changed" in cli("refresh", "latest", "--auto").out


def test_a_changed_figure_is_mended_from_its_passage_alone(written, cli, model):
    before = written()
    change("45 days", "60 days")
    after = cli("refresh", "latest", "--auto")
    assert (after.code, after.final) == (0, before.final.replace("45 days", "60 days"))
    assert f"-{KEEPS}\n+{KEEPS.replace('45', '60')}" in after.out
    assert [request.role for request in model.requests] == ["fact_checker", "updater", "fact_checker", "reviewer"]
    assert not any("<dossier>" in request.prompt for request in model.requests)
    assert [request.role for request in model.requests if "Zstandard" in request.prompt] == ["reviewer"]
    assert_true_evidence(after)
    assert not any("45" in fact.text for fact in after.state.facts)
    revised = cli("revise", "latest", "shorter", "--section", 1, "--auto")
    assert (revised.code, "45 days" in model.asked("writer")[0].prompt) == (0, False)


def test_a_sentence_whose_source_has_gone_is_cut(written, cli, model):
    written()
    change(f" {RESTORE}", "")
    after = cli("refresh", "latest", "--auto")
    assert (after.code, RESTORE in after.final, "(gone)" in after.out) == (0, False, True)
    assert {request.role for request in model.requests} == {"updater", "reviewer"}
    assert_true_evidence(after)


def test_cuts_leave_no_section_empty(cli):
    Path("mine.md").write_text(f"## Facts\n\n{KEEPS}\n\n{PORT}\n")
    cli("adopt", "mine.md", "-s", "store.md", "--auto")
    Path("store.md").write_text("Nothing remains of that product.\n")
    author = Replies("all", "exit", to_questions="y")
    assert asyncio.run(Desk(author=author).refresh()).markdown == f"## Facts\n\n{PORT} ⚠[unsupported]\n"


@pytest.mark.parametrize("notice", ["Down for maintenance.", "Larkstore is down. The server will be back by default."])
def test_a_page_that_is_down_counts_as_unread(cli, model, notice):
    with serve_site() as site:
        site.pages["/store"] = Reply(html("Larkstore", KEEPS, PORT, RESTORE))
        before = cli("write", "Larkstore", "-s", f"{site.url}/store", "--length", 300, "--auto")
        model.requests.clear()
        site.pages["/store"] = Reply(html("Larkstore", notice, "We are sorry. Please try again in a few hours."))
        after = cli("refresh", "latest", "--auto")
    assert (after.final, after.state.sources, model.requests) == (before.final, before.state.sources, [])
    assert "so its stored text stays: it has lost 3 of the 3 passages" in after.out


def test_a_source_with_one_quote_is_unread_if_its_text_has_gone_and_the_others_are_still_refreshed(written, cli):
    written()
    Path("other.md").write_text("Access denied.\n")
    change("45 days", "60 days")
    after = cli("refresh", "latest", "--auto")
    assert "Zstandard" in after.final and "60 days" in after.final and "1 could not be read" in after.out


def test_enter_keeps_the_stored_text_of_a_source_that_lost_its_quotes(adopted):
    Path("store.md").write_text("Nothing remains of that product.\n")
    assert asyncio.run(Desk(author=Replies("ok", to_questions="")).refresh()).markdown == adopted.final


def test_a_source_whose_quotes_were_all_reworded_or_moved_is_read(written, cli):
    written()
    Path("store.md").write_text(f"{KEEPS.replace('45', '60')}\n\n{PORT.replace('7411', '8000')}\n")
    change("disk.", f"disk. {RESTORE}", "other.md")
    after = cli("refresh", "latest", "--auto")
    assert all(words in after.final for words in ("60 days", "8000", RESTORE)) and after.code == 0


@pytest.mark.parametrize("kind", ["report", "translation"])
def test_reports_and_translations_are_refreshed_too(written, cli, model, kind):
    if kind == "report":
        cli("report", "Which port does the server listen on?", "-s", "store.md", "--auto")
    else:
        written()
        cli("translate", "latest", "--lang", "zh")
    model.requests.clear()
    change("7411", "8000")
    after = cli("refresh", "latest", "--auto")
    assert (after.code, after.state.kind, "8000" in after.final, "7411" in after.final) == (0, kind, True, False)
    assert {request.role for request in model.requests} == {"fact_checker", "updater", "reviewer"}


def test_a_rewording_that_still_backs_the_sentence_needs_no_patch(written, cli, model):
    before = written()
    change("for 45 days.", "for 45 days, on any disk.")
    after = cli("refresh", "latest", "--auto")
    assert (after.final, [request.role for request in model.requests]) == (before.final, ["fact_checker"])
    assert_true_evidence(after)


@pytest.mark.parametrize("text", ["Larkstore keeps every snapshot for 90 days.", "Mars has nine wells."])
def test_a_false_patch_is_not_applied(written, cli, model, text):
    written()
    change("45 days", "60 days")
    answer = json.dumps({"edits": [{"n": 1, "text": text}]})
    model.hook = lambda request: request.role == "updater" and request.reply(answer)
    after = cli("refresh", "latest", "--auto")
    assert (after.code, f"{KEEPS} ⚠[contradicted]" in after.final) == (3, True)


def test_unattended_it_only_flags_the_authors_sentences(adopted, cli, model):
    change("45 days", "60 days")
    after = cli("refresh", "latest", "--auto")
    assert (after.code, after.state.draft.join(), model.asked("updater")) == (3, MINE, [])
    change("60 days", "45 days")
    assert cli("refresh", "latest", "--auto").code == 0


@pytest.mark.parametrize(
    ("typed", "figures"),
    [(["", "no"], ("60", "7411")), (["what?", "n", "yes"], ("45", "8000")), (["all"], ("60", "8000"))],
)
def test_the_author_approves_patches_one_by_one_or_all(adopted, cli, typed, figures):
    change("45 days", "60 days")
    change("7411", "8000")
    after = cli("refresh", "latest", typed=[*typed, "ok"])
    assert (after.code, after.state.draft.join()) == (0, MINE.replace("45", figures[0]).replace("7411", figures[1]))
    assert all(span.pinned for span in after.state.draft.spans)


def test_a_patch_keeps_the_lines_and_markup_of_a_quotation_and_a_table(cli):
    mine = f"> Larkstore keeps <b>every</b>\n> snapshot for 45 days.\n\n| Fact |\n|---|\n|  {PORT}  |\n"
    Path("mine.md").write_text(mine)
    cli("adopt", "mine.md", "-s", "store.md", "--auto")
    change("45 days", "60 days")
    change("7411", "8000")
    after = cli("refresh", "latest", typed=["all", "ok"])
    assert after.state.draft.join() == mine.replace("45", "60").replace("7411", "8000")


def test_it_can_be_undone(adopted, cli):
    change("45 days", "60 days")
    after = cli("refresh", "latest", typed=["all", "/undo", "ok"])
    assert (after.final, after.state.sources[0].text) == (adopted.final, adopted.state.sources[0].text)
    assert_true_evidence(after)


def test_leaving_or_a_stop_loses_nothing_and_pays_nothing_twice(adopted, cli, model):
    change("45 days", "60 days")
    model.hook = lambda request: request.role == "updater" and request.send(401, {"error": {"message": "no"}})
    stopped = cli("refresh", "latest")
    model.hook = lambda request: False
    left = cli("resume", typed=["exit"])
    assert (stopped.code, stopped.final, left.code, left.final) == (4, adopted.final, 0, adopted.final)
    assert "60 days" in cli("resume", typed=["", "ok"]).final
    roles = [request.role for request in model.requests]
    assert roles == ["fact_checker", "updater", "updater", "fact_checker", "reviewer"]


def test_a_source_that_cannot_be_read_stays_and_is_named(written, cli, model):
    before = written()
    Path("store.md").unlink()
    after = cli("refresh", "latest", "--auto")
    assert (after.code, after.final, model.requests) == (0, before.final, [])
    assert "store.md, so its stored text stays" in after.out


def test_a_page_is_fetched_again(cli):
    with serve_site() as site:
        site.pages["/store"] = Reply(html("Larkstore", KEEPS, PORT, RESTORE))
        cli("write", "Larkstore", "-s", f"{site.url}/store", "--length", 300, "--auto")
        site.pages["/store"] = Reply(html("Larkstore", KEEPS, PORT.replace("7411", "8000"), RESTORE))
        assert "port 8000" in cli("refresh", "latest", "--auto").final


def test_other_commands_warn_until_the_notes_and_sources_are_read_again(written, cli):
    Path("notes.md").write_text("My own restore took 12 minutes on a laptop.\n")
    written("--notes", "notes.md")
    Path("other.md").touch()
    assert "Changed since" not in cli("resume").out
    change("12 minutes", "19 minutes", "notes.md")
    change("45 days", "60 days")
    warning = f"Changed since the run read it: {Path('notes.md').resolve()}, {Path('store.md').resolve()}."
    assert warning in cli("rerun", "latest", "researcher", "--auto").out
    assert warning in cli("export", "latest", "--to", "hugo", "-o", "out.md").err
    after = cli("refresh", "latest", "--auto")
    assert ("19 minutes" in after.final, "19 minutes" in after.state.notes) == (True, True)
    assert "Changed since" not in after.out + cli("resume").out


def test_a_released_run_is_refreshed_without_a_call(cli, model):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", "runs/old")
    before = Path("runs/old/final.md").read_text()
    after = cli("refresh", "runs/old", "--auto")
    assert (after.code, after.final, model.requests) == (0, before, [])


def test_a_quote_moves_to_its_own_place_and_never_into_a_word():
    old = Source.of("A. Port 74 is free. B. Port 74 is free.", "", "")
    second = old.receipt(23, 30)
    assert SourceChange(old, Source.of(f"New. {old.text}", "", "")).moved(second).start == 28
    assert SourceChange(old, Source.of("Port 7411 is free.", "", "")).moved(second) is None


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
def test_sources_follow_a_project_that_is_copied_or_moved(cli, monkeypatch, carry):
    top = Path.cwd()
    Path("blog/docs").mkdir(parents=True)
    Path("blog/docs/store.md").write_text(STORE)
    monkeypatch.chdir("blog")
    cli("write", "Larkstore", "-s", "docs", "-s", top / "other.md", "--length", 300, "--auto")
    monkeypatch.chdir(top)
    carry("blog", "site")
    monkeypatch.chdir("site")
    change("45 days", "60 days", "docs/store.md")
    after = cli("refresh", "latest", "--auto")
    assert "60 days" in after.final and "Could not read" not in after.out
    assert [source.location for source in after.state.sources] == [f"{top}/site/docs/store.md", f"{top}/other.md"]


def test_a_source_that_was_not_read_is_not_called_unchanged(written, cli):
    written()
    Path("store.md").unlink()
    out = cli("refresh", "latest", "--auto").out
    assert "1 could not be read" in out and "no source has changed" not in out


def test_a_quote_that_moves_to_another_source_still_backs_its_sentence(written, cli):
    written()
    change(f" {RESTORE}", "")
    Path("other.md").write_text(f"{OTHER}\n{RESTORE}\n")
    after = cli("refresh", "latest", "--auto")
    assert after.code == 0 and RESTORE in after.final
    assert_true_evidence(after)


def test_a_sentence_that_was_just_edited_gets_its_patch(written, cli):
    final = written().dir / "final.md"
    change(KEEPS, KEEPS.replace("days.", "days, always."), final)
    change("45 days", "60 days")
    assert "60 days, always." in cli("refresh", "latest", typed=["yes", ""]).final


def test_the_same_words_about_another_thing_do_not_save_a_sentence(cli):
    Path("other.md").write_text(f"{OTHER}\n{PORT}\n")
    Path("mine.md").write_text(f"{PORT}\n")
    before = cli("adopt", "mine.md", "-s", "store.md", typed=["/add other.md", ""]).state
    assert [receipt.source for receipt in before.draft.sentences[0].receipts] == [before.sources[0].id]
    change("7411", "9000")
    after = cli("refresh", "latest", "--auto")
    assert len(after.state.sources) == 2
    assert after.state.draft.sentences[0].verdict == "contradicted"
