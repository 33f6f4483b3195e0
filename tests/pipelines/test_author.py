"""Gates, feedback, edits and revisions."""

import json
import sys
from pathlib import Path

import pytest

from copydesk.store.journal import Journal
from tests.answers.host import acting

TO_THE_WRITER = {"do": "change", "role": "writer", "words": "be blunt"}
OWN = "I think my own sentence beats theirs."


def texts(state):
    return [section.text for section in state.draft.sections]


def calls_during(model, action):
    before = len(model.requests)
    return action(), [request.role for request in model.requests[before:]]


@pytest.mark.parametrize("lines", [["", "ok", "Looks good!"], ["LGTM", "可以", "好的。"], ["yes", "/auto"]])
def test_approval_rewrites_nothing(write, model, lines):
    run = write(typed=lines)
    assert (run.state.status, run.state.feedback, len(model.asked("outliner"))) == ("done", [], 1)


@pytest.mark.parametrize("leaving", [["exit"], ["退出"], []])
def test_leaving_saves_feedback_and_approvals(cli, write, model, leaving):
    run = write(typed=["ok", "Lead with the cost.", *leaving])
    assert (run.code, run.state.status) == (0, "paused") and f"copydesk resume {run.dir}" in run.out
    run = cli("resume", typed=["ok, but shorter headings", "", ""])
    assert run.state.status == "done" and len(model.asked("researcher")) == 3
    assert run.out.count("Enter approves the outline") == 2
    for role in ("outliner", "writer", "editor", "critic"):
        assert "Lead with the cost." in (prompt := model.asked(role)[-1].prompt) and "shorter headings" in prompt
    assert "Lead with" not in model.asked("fact_checker")[-1].prompt


def test_commands_are_not_feedback(write):
    run = write(typed=["/hlep", "/help", "/why 1", "/why 99", "/drop 2", "/drop s3", "/undo", "exit"])
    assert run.state.feedback == [] and "no command /hlep" in run.out and "/unpin" in run.out
    assert "undone. / Each record carries a checksum" in run.out and "> — *How a write-ahead log works*" in run.out
    assert "F2" not in [fact.id for fact in run.state.facts] and len(run.state.sources) == 3


def test_a_source_added_at_the_outline_is_researched(write):
    Path("more.md").write_text("# Logs\n\nA write-ahead log works best when the log has a disk of its own to use.\n")
    run = write(typed=["", "/add nowhere.md", "/add more.md", "/auto"])
    assert "no file or folder" in run.out and run.state.status == "done" and len(run.state.sources) == 4


def price(run):
    return sum(a.input_tokens - 0.9 * a.cached_input_tokens + 5 * a.output_tokens for a in Journal(run.dir, "").paid)


def blocks(state):
    return [block.text for section in state.draft.sections for block in section.blocks]


def changed(before, after):
    return [n for n, (a, b) in enumerate(zip(texts(before.state), texts(after.state), strict=True)) if a != b]


def test_revising_one_section_is_cheap_and_leaves_the_rest(cli, data):
    before = cli("write", "Free-threaded Python", "-s", data / "gil", "--length", 1200, "--auto")
    whole = price(before)
    after = cli("revise", "latest", "Make it blunter.", "--section", 2, "--auto")
    assert changed(before, after) == [2] and price(after) - whole <= 0.35 * whole and after.state.revision_count == 0
    past_the_end = len(after.state.outline.sections) + 1
    refused = cli("revise", "latest", "x", "--section", past_the_end, "--auto")
    assert refused.code == 2 and texts(refused.state) == texts(after.state)


@pytest.mark.parametrize(
    ("route", "sections"),
    [({"places": ["0"]}, [0]), ({"places": ["1.1", 3]}, [1, 3]), ({"places": []}, [0, 1, 2, 3])],
)
def test_feedback_reaches_the_places_that_the_model_names(cli, write, model, route, sections):
    before = write()
    model.hook = lambda request: request.role == "host" and request.reply(acting(TO_THE_WRITER | route))
    after, roles = calls_during(model, lambda: cli("revise", "latest", "Keep the title, but be blunt.", "--auto"))
    assert changed(before, after) == sections and "outliner" not in roles


def test_after_a_request_about_one_paragraph_no_role_can_change_another(cli, write, model):
    before = write("--length", 800)

    def overeager(request):
        patches = [
            f'<patch block="{label}">I think {label} reads better so.</patch>' for label in ("1.1", "2.1", "2.2")
        ]
        edits = [{"n": n, "text": f"I think it is edit {'i' * n} here."} for n in range(2, 40)]
        replies = {
            "host": acting(TO_THE_WRITER | {"words": "drags", "places": ["2.2"]}),
            "writer": "".join(patches).replace("2.2 reads", "this reads"),
            "editor": json.dumps({"title": "Another title", "edits": edits}),
        }
        return request.role in replies and request.reply(replies[request.role])

    model.hook = overeager
    after = cli("revise", "latest", "That paragraph drags.", "--auto")
    differing = [b for a, b in zip(blocks(before.state), blocks(after.state), strict=True) if a != b]
    assert differing == ["I think this reads better so."] and after.state.draft.title == before.state.draft.title


def test_feedback_on_structure_goes_to_the_outliner_and_keeps_what_it_keeps(cli, write, model):
    before = write()
    plan = {"sections": [{"keep": 1}, {"keep": 3, "heading": "Renamed"}, {"heading": "Tuning", "length": 60}]}
    model.hook = lambda request: request.role == "outliner" and request.reply(json.dumps(plan))
    after, roles = calls_during(model, lambda: cli("revise", "latest", "Add a section on tuning.", "--auto"))
    assert roles[:3] == ["host", "outliner", "writer"] and after.state.status == "done"
    assert [section.heading for section in after.state.draft.sections[2:]] == ["Renamed", "Tuning"]
    assert texts(after.state)[:3] == [texts(before.state)[n] for n in (0, 1, 3)]


def test_after_feedback_the_gate_shows_only_the_change_which_can_be_undone_and_redone(write):
    first = write("--fresh").final
    run = write("--fresh", typed=["", "", "Rework section 3.", "/undo", ""])
    after_feedback = run.out.partition("Rework section 3.")[2]
    assert "+++ now" in after_feedback and "## What point A" not in after_feedback
    assert run.final == first and run.state.feedback == []
    redone = write("--fresh", typed=["", "", "Rework section 3.", "/undo", "/redo", "/redo", ""])
    assert redone.final != first and len(redone.state.feedback) == 1 and "nothing to redo" in redone.out


def test_the_author_can_vouch_for_a_sentence_until_its_words_change(cli, write):
    run = write()
    (run.dir / "final.md").write_text(run.final.replace("means\n\n", "means\n\nLogs weigh 40 tons. ", 1))
    run = cli("resume", typed=["/accept 2", "/accept 1", "/auto"])
    assert "No failing sentence is numbered '2'" in run.out and "40 tons. <!-- copydesk: accept -->" in run.final
    assert (run.code, run.state.draft.tally["vouched"]) == (0, 1)
    (run.dir / "final.md").write_text(run.final.replace("40 tons", "50 tons"))
    assert cli("resume", "--auto").code == 3


def test_feedback_past_the_limit_is_refused_and_not_stored(cli, write):
    before = write()
    assert cli("revise", "latest", "x " * 60_000, "--auto").code == 2
    assert cli("rerun", "latest", "writer", "--feedback", "x " * 60_000, "--auto").code == 2
    after = cli("resume", "--auto")
    assert (after.code, after.final, after.state.feedback) == (0, before.final, [])


def test_a_fact_that_the_author_dropped_is_kept_from_the_post(write, model):
    run = write(typed=["/drop 2", "/auto"])
    (struck,) = run.state.research.dropped
    assert all(f"Leave them out:\n- {struck}" in model.asked(role)[0].prompt for role in ("outliner", "writer"))


def test_a_stage_file_that_a_person_changed_is_kept_before_it_is_overwritten(cli, write):
    run = write()
    (run.dir / "critic.md").write_text(OWN)
    assert "kept/critic.1.md" in cli("resume", "--auto").out and (run.dir / "kept/critic.1.md").read_text() == OWN


def test_rerun_runs_only_what_its_change_touches(cli, write, model):
    write()
    assert calls_during(model, lambda: cli("rerun", "latest", "critic", "--auto"))[1] == ["cold_reader", "critic"]
    assert calls_during(model, lambda: cli("rerun", "latest", "researcher", "--auto"))[1] == ["researcher"] * 3
    run, roles = calls_during(
        model, lambda: cli("rerun", "latest", "outliner", "--feedback", "Another opening.", "--auto")
    )
    assert (roles.count("writer"), run.state.status) == (1, "done")
    assert "The stages are" in cli("rerun", "latest", "printer", "--auto").err


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("final.md", lambda text: text.encode()),
        ("writer.md", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("final.md", lambda text: text.encode("utf-16")),
    ],
)
def test_edits_are_checked_pinned_and_survive_a_rewrite(cli, write, model, name, saved):
    run = write()
    false = "SQLite has offered a write-ahead log as an option since version 2.1."
    (run.dir / name).write_bytes(saved(run.final.replace("means\n\n", f"means\n\n{OWN} {false} ", 1)))
    run, roles = calls_during(model, lambda: cli("resume", "--auto"))
    assert (run.code, roles) == (3, ["fact_checker"]) and f"{OWN} {false} ⚠[" in run.final
    assert [span.text for span in run.state.draft.sentences if span.pinned] == [OWN, false]
    for command in (["revise", "latest", "Rewrite it all."], ["rerun", "latest", "writer"]):
        assert OWN in (final := cli(*command, "--auto").final) and false in final
    model.hook = lambda request: request.role == "writer" and request.reply('<patch section="1">I think not.</patch>')
    assert OWN in cli("revise", "latest", "Rewrite it all.", "--auto").final
    assert OWN not in cli("revise", "latest", "Rewrite it all.", "--unpin", "--auto").final


def test_a_removed_section_stays_removed_and_a_new_one_stays(cli, write, model):
    run = write()
    head, _, _, last, references = run.final.split("\n## ")
    edited = (
        "\n## ".join([head.replace("# How", "# Why"), f"Mine\n\n{OWN}\n", last, references])
        + "\nI think that is all.\n"
    )
    (run.dir / "final.md").write_text(edited)
    run, roles = calls_during(model, lambda: cli("resume", "--auto"))
    assert [section.heading for section in run.state.draft.sections] == ["", "Mine", "What point C means"]
    assert run.final.startswith("# Why") and run.final.endswith("I think that is all.\n") and "writer" not in roles


def test_an_edited_outline_rewrites_only_the_changed_section(cli, write, model):
    run = write()
    outline = (run.dir / "outliner.md").read_text().replace("What point A means", "Renamed")
    (run.dir / "outliner.md").write_text(outline.replace("B means\n\n", "B means\n\nStress the cost. "))
    run, roles = calls_during(model, lambda: cli("resume", "--auto"))
    assert (
        roles.count("writer") == 1
        and "## Renamed" in run.final
        and "Stress the cost." in model.asked("writer")[-1].prompt
    )


def test_an_edit_made_while_the_team_works_is_not_overwritten(cli, write, model):
    run = write()

    def meanwhile(request):
        if request.role == "writer":
            (run.dir / "final.md").write_text(run.final.replace("means\n\n", f"means\n\n{OWN} ", 1))

    model.hook = meanwhile
    after = cli("revise", "latest", "Blunter.", "--section", 3, "--auto")
    assert OWN in after.final and texts(after.state)[3] != texts(run.state)[3]


def test_edit_opens_the_editor(write, monkeypatch):
    Path("editor.py").write_text(
        "import pathlib, sys\npath = pathlib.Path(sys.argv[1])\n"
        f"path.write_text(path.read_text().replace('A means', 'A means\\n\\n{OWN}'))"
    )
    monkeypatch.setenv("VISUAL", f"{sys.executable} editor.py")
    run = write(typed=["", "", "/edit", ""])
    assert run.state.status == "done" and OWN in run.final


def test_edits_to_both_files_are_both_kept(cli, write):
    run = write()
    (run.dir / "final.md").write_text(run.final.replace("means\n\n", f"means\n\n{OWN} ", 1))
    (run.dir / "writer.md").write_text(run.final.replace("means\n\n", "means\n\nI think twice. ", 1))
    final = cli("resume", "--auto").final
    assert OWN in final and "I think twice." in final


def test_a_run_that_needs_review_resumes_at_the_gate(cli, write, model):
    model.hook = lambda request: request.role == "critic" and request.reply('{"score": 3, "pass": false}')
    assert write("--max-revisions", 0).code == 3
    run = cli("resume", typed=["ok"])
    assert (run.code, run.state.status, "Open points" in run.out) == (0, "done", True)


def test_a_rerun_keeps_the_length_of_a_section_that_the_author_touched(cli, write):
    run = write()
    (run.dir / "final.md").write_text(run.final.replace("means\n\n", f"means\n\n{OWN} ", 1))
    assert cli("rerun", "latest", "writer", "--auto").state.draft.sections[1].length >= 90


def test_renamed_references_and_remarks_on_facts_are_kept(cli, write):
    run = write()
    (run.dir / "final.md").write_text(final := run.final.replace("## References", "## Sources"))
    assert cli("resume", "--auto").final == final
    outline = run.dir / "outliner.md"
    outline.write_text(outline.read_text().rstrip() + " (lead with this)\n")
    assert cli("resume", "--auto").state.outline.sections[-1].point.endswith("(lead with this)")


def test_a_waiting_request_goes_with_its_section(cli, write, model):
    run = write()
    model.hook = lambda request: request.send(401, {})
    assert cli("revise", "latest", "Blunter.", "--section", 3, "--auto").code == 4
    model.hook = lambda request: False
    (run.dir / "outliner.md").write_text((run.dir / "outliner.md").read_text().split("## 3.")[0])
    assert texts(cli("resume").state) == texts(run.state)[:3]


def test_rerunning_the_experimenter_names_what_took_its_place(write, cli):
    write()
    run = cli("rerun", "latest", "experimenter", "--auto")
    assert run.code == 2 and "researcher --run-code" in run.err and not run.state.agenda.redo
