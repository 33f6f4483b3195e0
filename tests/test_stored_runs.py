"""Runs that earlier releases stored open whole. Those releases made the fixtures, with their own stand-in model."""

import json
import shutil
from pathlib import Path

import pytest

from copydesk.domain.text import digest
from copydesk.exports import FORMATS
from copydesk.pipelines import supervisor
from copydesk.state import FORMAT_VERSION
from copydesk.store.folder import Folder
from copydesk.store.migrations import MIGRATIONS
from tests import ROOT, SOURCES

FIXTURES = ROOT / "tests/fixtures"
RUN = Path("runs/old")

FINISHED = [
    "format-1",
    "format-2-finished",  # with notes, three sources, an address and a reworded reference
    "format-2-experiment",  # with an example that was run
    "format-2-adopted",
    "format-2-report",
    "format-2-translation",
]
# Each unfinished run, and the first role that still has work to do.
UNFINISHED = {
    "format-1-at-research": "outliner",
    "format-1-at-outline": "writer",
    "format-1-halfway": "fact_checker",
    "format-1-at-post": None,
    "format-2-at-research": "outliner",
    "format-2-at-outline": "writer",
    "format-2-killed-before-experiment": "writer",
    "format-2-killed-in-check": "fact_checker",
    "format-2-killed-in-review": "critic",
    "format-2-at-post": None,
}
ROLES = ["researcher", "outliner", "writer", "fact_checker", "editor", "critic"]


def stored(name):
    """Copies the fixture to RUN, and returns its state as it was stored."""
    shutil.copytree(FIXTURES / name, RUN)
    saved = json.loads((RUN / "state.json").read_bytes())
    if saved["options"].get("run_code") and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    return saved


def sentences(post):
    """Each sentence of a stored post, with its verdict and the words that back it."""
    spans = [span for section in post["sections"] for span in section["spans"]] if post else []
    return [(span["text"], span["verdict"], [receipt["quote"] for receipt in span["receipts"]]) for span in spans]


def edit_final(old, new):
    text = (RUN / "final.md").read_text()
    assert old in text
    (RUN / "final.md").write_text(text.replace(old, new, 1))


def test_there_is_a_migration_for_each_format():
    assert len(MIGRATIONS) + 1 == FORMAT_VERSION


@pytest.mark.parametrize("name", [*FINISHED, *UNFINISHED, "format-2-check"])
def test_a_state_and_its_snapshots_open_whole(name):
    folder = Folder(FIXTURES / name)
    for file in ["state.json", *folder.snapshots("undo"), *folder.snapshots("redo")]:
        saved, state = json.loads((folder.path / file).read_bytes()), folder.load(file)
        now = state.model_dump(mode="json")
        assert state.format_version == FORMAT_VERSION
        for field in ("topic", "kind", "lang", "notes", "status", "history", "feedback", "approvals", "written"):
            assert now[field] == saved[field]
        assert sentences(now["draft"]) == sentences(saved["draft"])
        assert [source.id for source in state.sources] == [source["id"] for source in saved["sources"]]
        agenda = saved.get("agenda", saved)
        assert (state.agenda.redo, state.agenda.steered) == (agenda["redo"], agenda["steered"])


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_run_resumes_shows_and_exports_with_no_call(cli, model, name):
    saved = stored(name)
    before = {file: (RUN / file).read_bytes() for file in ("final.md", "writer.md")}
    for to in FORMATS:
        assert cli("export", "old", "--to", to, "-o", to).code == 0
    assert cli("show", "old").code == 0 and saved["status"] in cli("runs").out

    state = cli("resume", "old", "--auto").state
    assert (state.status, state.history, model.requests) == (saved["status"], saved["history"], [])
    assert {file: (RUN / file).read_bytes() for file in before} == before
    evidence, earlier = (json.loads((run / "evidence.json").read_bytes()) for run in (RUN, FIXTURES / name))
    for field in ("text", "verdict"):
        assert [entry[field] for entry in evidence["sentences"]] == [entry[field] for entry in earlier["sentences"]]


@pytest.mark.parametrize("name", ["format-1", "format-2-experiment"])
def test_a_finished_post_stays_when_a_release_renders_and_digests_in_another_way(cli, monkeypatch, name):
    saved = stored(name)
    final = (RUN / "final.md").read_text()
    monkeypatch.setattr("copydesk.state.state.render_post", lambda post, *_: post.join())
    examples_digest = supervisor.examples_digest
    for module in ("supervisor", "run", "stages.check_facts"):
        monkeypatch.setattr(f"copydesk.pipelines.{module}.examples_digest", lambda *a: digest(examples_digest(*a)))
    for _ in range(2):  # as it was stored, and then in today's format
        run = cli("resume", "old")
        assert (run.final, run.state.markdown, run.state.history) == (final, final, saved["history"])


@pytest.mark.parametrize("name", FINISHED)
def test_an_edit_to_an_old_final_changes_only_what_was_edited(cli, model, name):
    stored(name)
    before = Folder(RUN).load().draft
    first = before.sentences[0].text
    edit_final(first, "Let me begin.")
    run = cli("resume", "old", "--auto", "--base-url", model.url)
    after = run.state.draft
    assert after.join() == before.join().replace(first, "Let me begin.", 1) and "Let me begin." in run.final
    assert after.references == before.references
    assert [span.receipts for span in after.sentences[1:]] == [span.receipts for span in before.sentences[1:]]
    assert json.loads((RUN / "evidence.json").read_bytes())["sentences"][0]["text"] == "Let me begin."


def test_a_reference_reworded_then_and_one_reworded_now_both_stay(cli):
    stored("format-2-finished")
    edit_final("*What a write-ahead log costs*.", "My own summary of the costs.")
    final = cli("resume", "old").final
    assert final.count("My colleague's guide, in my own words.") == final.count("My own summary of the costs.") == 1


def test_a_reference_reworded_in_format_1_stays_when_the_post_changes(cli):
    saved = stored("format-1")
    entry = (RUN / "final.md").read_text().partition("[^1]: ")[2].strip()
    saved["draft"]["references"] = {saved["sources"][0]["id"]: "My colleague's guide."}
    for name in ("writer.md", "final.md"):
        saved["written"][name] = [saved["written"][name][0].replace(f"[^1]: {entry}", "[^1]: My colleague's guide.")]
        (RUN / name).write_text(saved["written"][name][0])
    (RUN / "state.json").write_text(json.dumps(saved))
    edit_final(Folder(RUN).load().draft.sentences[0].text, "Let me begin.")
    run = cli("resume", "old", "--auto")
    assert "]: My colleague's guide." in run.final and "[^" not in run.state.draft.join()


def test_an_edit_to_an_old_outline_rewrites_no_section(cli, model):
    stored("format-2-experiment")
    before = Folder(RUN).load().draft
    outline = (RUN / "outliner.md").read_text()
    (RUN / "outliner.md").write_text(outline.replace(before.sections[1].heading, "Replay"))
    after = cli("resume", "old", "--auto").state.draft
    assert after.join() == before.join().replace(before.sections[1].heading, "Replay") and not model.asked("writer")


def test_an_edited_example_is_run_again(cli):
    stored("format-2-experiment")
    edit_final("#> 42", "#> 41")
    assert [span.example.status for span in cli("resume", "old", "--auto").state.draft.examples] == ["failed"]


@pytest.mark.parametrize(("name", "kind"), [("format-2-finished", "author"), ("format-2-experiment", "run")])
def test_notes_and_an_experiment_are_sources_of_their_own_kind(cli, name, kind):
    stored(name)
    cli("resume", "old")
    sources = json.loads((RUN / "evidence.json").read_bytes())["sources"]
    assert {source["kind"] for source in sources} == {"document", kind}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_adopted_post_exports_byte_for_byte(cli, encoding):
    stored("format-2-adopted")
    for name in ("state.json", "writer.md", "final.md", "original.md"):
        text = (RUN / name).read_text().replace("I like logs", "I like café logs")
        (RUN / name).write_text(text, encoding=encoding if name == "original.md" else "utf-8")
    cli("export", "old", "--to", "markdown", "-o", "post.md")
    assert Path("post.md").read_bytes() == (RUN / "original.md").read_bytes()


@pytest.mark.parametrize("name", ["format-1", "format-2-finished"])
def test_undoing_a_revision_gives_the_old_final_back(cli, model, name):
    stored(name)
    final = (RUN / "final.md").read_text()
    run = cli("revise", "old", "Blunter.", "--section", 1, typed=["/undo", "exit"])
    assert (run.code, run.final) == (0, final) and model.asked("writer")


def test_old_snapshots_can_be_undone_and_redone(cli, model):
    stored("format-2-at-post")
    final = (RUN / "final.md").read_text()
    for command, snapshot in [("/redo", "redo/0001.json"), ("/undo", None), ("/undo", "undo/0001.json")]:
        expected = json.loads((RUN / snapshot).read_bytes())["written"]["final.md"][0] if snapshot else final
        assert cli("resume", "old", typed=[command, "exit"]).final == expected
    assert not model.requests


@pytest.mark.parametrize(("name", "next_role"), UNFINISHED.items())
def test_an_unfinished_run_finishes_and_does_no_finished_stage_again(cli, model, name, next_role):
    saved = stored(name)
    state = cli("resume", "old", "--auto", "--base-url", model.url).state
    assert state.status == "done" and state.history[: len(saved["history"])] == saved["history"]
    assert [fact.text for fact in state.facts] == [fact["text"] for fact in saved["research"]["facts"]]
    finished = ROLES[: ROLES.index(next_role)] if next_role else ROLES
    assert not [role for role in finished if model.asked(role)]


def test_the_folder_of_an_old_check_is_used_again(cli):
    shutil.copy(FIXTURES / "format-2-adopted/original.md", "post.md")
    folder = Path("runs/checks", f"post-{digest(str(Path('post.md').resolve()))[:8]}")
    shutil.copytree(FIXTURES / "format-2-check", folder)
    trace_id = Folder(folder).load().trace_id
    report = cli("check", "post.md", "-s", SOURCES / "how-it-works.md", "--json").json
    assert "supported" in [sentence["verdict"] for sentence in report["sentences"]]
    saved = json.loads((folder / "state.json").read_bytes())
    assert (saved["trace_id"], saved["format_version"]) == (trace_id, FORMAT_VERSION)


@pytest.mark.parametrize(
    ("used", "noted"), [("gpt-5-mini", "gpt-5-mini"), ("ibm-granite/granite-3.3-2b-instruct", "local"), ("other", None)]
)
def test_a_run_that_did_not_note_its_model_stays_on_the_default_of_its_time(used, noted):
    stored("format-1-halfway")
    answers = [{"role": role, "model": used} for role in ("researcher", "writer")] + [{"role": "critic", "model": "x"}]
    (RUN / "journal.jsonl").write_text("".join(json.dumps(answer) + "\n" for answer in answers))
    assert Folder(RUN).load().options.get("started_on") == noted


@pytest.mark.parametrize("to", ["markdown", "html"])
def test_a_key_that_an_old_run_stored_in_an_address_reaches_no_export(cli, to):
    saved = stored("format-2-finished")
    for source in saved["sources"]:
        source["url"] = source["url"] and f"{source['url']}?accessToken=hunter2"
    (RUN / "state.json").write_text(json.dumps(saved))
    assert cli("export", "old", "--to", to, "-o", "out").code == 0 and "hunter2" not in Path("out").read_text()
