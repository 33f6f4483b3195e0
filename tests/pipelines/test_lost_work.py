"""What the author has typed or deleted outlasts exports and rewrites, and any change can be undone."""

import asyncio
import json
from pathlib import Path

import pytest

from copydesk import Desk

KEEPS = "Larkstore keeps every snapshot for 45 days."
PORT = "The server listens on port 7411 by default."
BLOCKS = "Blocks are compressed with Zstandard before they reach the disk."
CHECKSUM = "Each block carries a checksum of 32 bits."
MINE = "# Mine\n\nI think it is good.\n\nI think it is small.\n\nI think it is quick.\n"


def replace(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


@pytest.fixture
def adopt(cli):
    def run(name, text=MINE, *flags):
        Path(name).write_text(text)
        return cli("adopt", name, "--auto", *flags)

    return run


@pytest.fixture
def export_over(cli):
    return lambda name, run="latest": cli("export", run, "--to", "markdown", "-o", name, "--force", "--auto")


@pytest.fixture
def sources(isolated):
    Path("store.md").write_text(f"# Larkstore\n\n{KEEPS} {PORT}\n")
    Path("codecs.md").write_text(f"# Codecs\n\n{BLOCKS} {CHECKSUM}\n")
    return "-s", "store.md", "-s", "codecs.md"


@pytest.mark.parametrize(
    "changed",
    [
        f"{MINE}\nTyped later.\n",
        MINE.replace("I think it is small.\n\n", ""),
        MINE.replace("small", "tiny"),
        f"---\ndraft: true\n---\n{MINE}",
        "# Mine\n\nI think it is quick.\n\nI think it is good.\n\nI think it is small.\n",
    ],
)
def test_an_export_over_an_original_that_has_changed_is_refused(adopt, export_over, changed):
    adopt("mine.md")
    Path("mine.md").write_text(changed)
    refused = export_over("mine.md")
    assert (refused.code, Path("mine.md").read_text()) == (2, changed) and "final.md" in refused.err


def test_the_export_goes_through_once_the_run_has_the_change_too(adopt, export_over):
    final = adopt("mine.md").dir / "final.md"
    for path in ("mine.md", final):
        replace(path, "quick.", "quick. Typed later.")
    replace(final, "good", "great")
    assert export_over("mine.md").code == 0
    assert Path("mine.md").read_text() == MINE.replace("quick.", "quick. Typed later.").replace("good", "great")


def test_an_earlier_export_is_not_taken_for_a_change_but_an_edit_after_it_is(adopt, export_over):
    final = adopt("mine.md").dir / "final.md"
    for old, new in (("good", "great"), ("great", "fine")):
        replace(final, old, new)
        assert export_over("mine.md").code == 0 and new in Path("mine.md").read_text()
    replace("mine.md", "small", "tiny")
    assert export_over("mine.md").code == 2


@pytest.mark.parametrize("name", ["a.md", "link.md"])
def test_one_post_is_never_written_over_the_original_of_another(adopt, export_over, name):
    first = adopt("a.md").dir
    second = adopt("b.md", "# Other\n\nI think otherwise.\n").dir
    Path("link.md").symlink_to("a.md")
    refused = export_over(name, second)
    assert (refused.code, Path("a.md").read_text()) == (2, MINE) and first.name in refused.err
    assert export_over(name, first).code == 0


def test_a_translation_is_not_written_over_the_original(adopt, cli, export_over):
    adopt("a.md")
    translation = cli("translate", "latest", "--lang", "zh").dir
    assert (export_over("a.md", translation).code, Path("a.md").read_text()) == (2, MINE)


def test_our_mark_on_a_new_sentence_holds_it_against_that_source(adopt, cli, sources):
    replace("store.md", PORT, f"{PORT} {CHECKSUM}")  # both sources would back it
    run = adopt("mine.md", f"## One\n\n{KEEPS}\n\n## Two\n\n{BLOCKS}\n\n## Three\n\nI think so.\n", *sources)
    for label, source in (("1", "store.md"), ("2", "codecs.md")):
        (run.dir / "final.md").write_text(run.final.replace("I think so.", f"I think so. {CHECKSUM}[^{label}]"))
        after = cli("resume", "--auto")
        locations = {known.id: Path(known.location).name for known in after.state.sources}
        assert locations[after.state.draft.sentences[-1].receipts[0].source] == source
        assert f"{CHECKSUM}[^{label}]" in after.final


def test_our_mark_on_a_false_sentence_does_not_stay(adopt, cli, sources):
    run = adopt("mine.md", f"{KEEPS}\n\nI think so.\n", *sources)
    replace(run.dir / "final.md", "I think so.", "I think so. The server listens on port 80 by default.[^1]")
    assert "port 80 by default. ⚠[" in cli("resume", "--auto").final


@pytest.mark.parametrize("command", [["rerun", "latest", "writer"], ["rerun", "latest", "researcher"]])
def test_a_deleted_sentence_stays_out(cli, model, sources, command):
    run = cli("write", "Larkstore", *sources, "--length", 300, "--auto")
    replace(run.dir / "final.md", PORT, "")
    after = cli(*command, "--auto")
    assert "7411" not in after.final and KEEPS in after.final


def test_the_writer_is_told_of_a_deleted_sentence_and_the_author_may_type_it_again(cli, model, sources):
    run = cli("write", "Larkstore", *sources, "--length", 300, "--auto")
    replace(run.dir / "final.md", PORT, "")
    cli("rerun", "latest", "writer", "--auto")
    assert f"Leave them out:\n- {PORT}" in model.asked("writer")[-1].prompt
    replace(run.dir / "final.md", KEEPS, f"{PORT} {KEEPS}")
    assert PORT in cli("rerun", "latest", "writer", "--auto").final


def without_calls(model, command):
    model.requests.clear()
    result = command()
    assert not model.requests
    return result


@pytest.mark.parametrize(
    "command",
    [
        ["refresh", "latest"],
        ["revise", "latest", "Rework section 1."],
        ["rerun", "latest", "writer", "--feedback", "Rework it."],
    ],
)
def test_a_command_is_undone_and_redone_with_no_call(cli, model, sources, command):
    before = cli("write", "Larkstore", *sources, "--length", 300, "--auto")
    evidence = (before.dir / "evidence.json").read_text()
    replace("store.md", "45 days", "60 days")
    after = cli(*command, "--auto")
    assert after.final != before.final

    undone = without_calls(model, lambda: cli("undo"))
    assert (undone.code, undone.final, undone.state.status) == (0, before.final, "done")
    assert (before.dir / "evidence.json").read_text() == evidence
    assert without_calls(model, lambda: cli("resume")).final == before.final
    assert cli("undo").code == 2
    assert without_calls(model, lambda: cli("redo")).final == after.final
    assert asyncio.run(Desk().undo()).markdown == before.final


def test_undo_keeps_an_edit_that_was_made_before_the_command(cli, model, sources):
    run = cli("write", "Larkstore", *sources, "--length", 300, "--auto")
    replace(run.dir / "final.md", KEEPS, f"{KEEPS} It was invented in 1802.")
    revised = cli("revise", "latest", "Rework section 2.", "--auto")
    undone = without_calls(model, lambda: cli("undo"))
    assert "1802. ⚠[unsupported]" in undone.final and undone.final != revised.final and undone.code == 3
    again = without_calls(model, lambda: cli("undo"))
    assert again.final == run.final and "They are kept in" in again.out


def test_an_edit_that_no_command_has_seen_is_the_last_change(cli, model, sources):
    run = cli("write", "Larkstore", *sources, "--length", 300, "--auto")
    replace(run.dir / "final.md", KEEPS, f"{KEEPS} I think so.")
    assert without_calls(model, lambda: cli("undo")).final == run.final
    assert "I think so." in (run.dir / "kept" / "final.1.md").read_text()
    replace(run.dir / "final.md", KEEPS, f"{KEEPS} I think not.")
    refused = cli("redo")
    assert refused.code == 2 and "I think not." in refused.final


def test_a_command_that_was_stopped_is_undone(cli, model, sources):
    run = cli("write", "Larkstore", *sources, "--length", 300, "--auto")
    model.hook = lambda request: request.send(401, {"error": {"message": "no"}}) or True
    assert cli("rerun", "latest", "writer", "--auto").code == 4
    undone = cli("undo")
    assert (undone.code, undone.final, undone.state.status) == (0, run.final, "done")


def test_more_revisions_on_resume_are_undone(cli, model, sources):
    rejection = json.dumps({"score": 4, "pass": False, "requests": [{"section": 1, "change": "Say why."}]})
    model.hook = lambda request: request.role == "critic" and request.reply(rejection)
    run = cli("write", "Larkstore", *sources, "--length", 300, "--max-revisions", 0, "--auto")
    assert cli("resume", "--max-revisions", 1, "--auto").state.revision_count == 1
    undone = without_calls(model, lambda: cli("undo"))
    assert (undone.code, undone.final, undone.state.revision_count) == (3, run.final, 0)


def test_undoing_a_refresh_that_was_left_takes_back_nothing_else(cli, sources):
    cli("write", "Larkstore", *sources, "--length", 300, "--auto")
    revised = cli("revise", "latest", "Rework section 3.", "--auto")
    replace("store.md", "45 days", "60 days")
    assert cli("refresh", typed=["exit"]).state.status == "paused"
    undone = cli("undo")
    assert (undone.final, undone.state.status) == (revised.final, "done")
