"""What the author types into a run's files comes through the commands as typed."""

import pytest

TABLE = "| Mode | Mood |\n|---|---|\n| I think sync | Calm |\n| I think async | Bold |"
MARKUP = [
    "<!--more-->",
    '{{< figure src="wal.png" >}}',
    "<details>\n<summary>More</summary>\n\nI think this is hidden.\n\n</details>",
    "I think $x<y$ holds.",
]
SHORTER = ("revise", "latest", "shorter", "--section", 1)


def add_to_section_one(path, text):
    old = path.read_text()
    second = old.index("\n## ", old.index("\n## ") + 1)
    path.write_text(f"{old[:second]}\n{text}\n{old[second:]}")


def test_edits_to_final_and_writer_both_hold(write, cli):
    run = write()
    front = "---\ntags: [logs]\n---\n\n"
    (run.dir / "final.md").write_text(f"{front}{run.final}\nThanks to Mara.\n")
    add_to_section_one(run.dir / "writer.md", "I think logs are lovely.")
    run = cli("resume", "latest")
    assert run.final.startswith(front) and "I think logs are lovely." in run.final
    assert run.state.draft.afterword == "Thanks to Mara." and "Thanks to Mara." in run.final


def test_a_claim_below_the_references_gets_a_verdict(write, cli):
    run = write()
    (run.dir / "final.md").write_text(f"{run.final}\nThe log was invented on Mars in 1802.\n")
    assert cli("resume", "latest").final.endswith("on Mars in 1802. ⚠[unsupported]\n")


def test_a_new_section_and_a_renamed_heading_both_hold(write, cli):
    run = write()
    heading = run.state.draft.sections[1].heading
    mine = "## My outage\n\nI think it was a long night.\n\n"
    (run.dir / "final.md").write_text(run.final.replace("## References", f"{mine}## References"))
    outline = run.dir / "outliner.md"
    outline.write_text(outline.read_text().replace(heading, "A better heading"))
    final = cli("resume", "latest").final
    assert mine in final and "## A better heading\n" in final and heading not in final


def test_the_authors_own_section_outlives_a_new_outline(write, cli):
    mine = "## My outage\n\nI think it was a long night."
    add_to_section_one(write().dir / "final.md", mine)
    cli("rerun", "latest", "writer", "--auto")
    run = cli("rerun", "latest", "outliner", "--auto")
    assert run.code == 0 and "\n## My outage\n" in run.final and "I think it was a long night." in run.final


def test_edits_that_conflict_are_refused_with_every_file_untouched(write, cli):
    run = write()
    sentence = run.state.draft.sentences[0].text
    for name, word in [("final.md", "Surely"), ("writer.md", "Sadly")]:
        (run.dir / name).write_text(run.final.replace(sentence, f"{word}, {sentence}"))
    files = {name: (run.dir / name).read_bytes() for name in ("final.md", "writer.md", "state.json")}
    refused = cli("resume", "latest")
    assert refused.code == 2 and "two files" in refused.err
    assert {name: (run.dir / name).read_bytes() for name in files} == files


@pytest.mark.parametrize("label", ["note", "1", "9"])
def test_an_own_footnote_stays_on_its_sentence(write, cli, label):
    sentence, note = f"I think logs are lovely.[^{label}]", f"[^{label}]: I think so."
    add_to_section_one(write().dir / "final.md", f"{sentence}\n\n{note}")
    for command in [("resume", "latest"), SHORTER]:
        run = cli(*command)
        assert run.code == 0 and sentence in run.final and f"\n{note}\n" in run.final
        assert run.final.count(f"[^{label}]") == 2
        assert run.final.count("## References") == 1 and not run.state.draft.tally["unchecked"]


def test_a_table_and_markup_come_through_a_revision_and_an_export(write, cli, tmp_path):
    add_to_section_one(write().dir / "final.md", "\n\n".join([TABLE, *MARKUP]))
    final = cli(*SHORTER).final
    cli("export", "latest", "--to", "hugo", "-o", "post.md")
    for block in [TABLE, *MARKUP]:
        assert final.count(f"\n{block}\n") == 1
        assert block in (tmp_path / "post.md").read_text()


def test_an_edit_saved_by_notepad_reads_as_any_other(write, cli):
    run = write()
    add_to_section_one(run.dir / "final.md", "I think logs are lovely.")
    text = (run.dir / "final.md").read_text()
    (run.dir / "final.md").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    pinned = [span.text for span in cli("resume", "latest").state.draft.spans if span.pinned]
    assert pinned == ["I think logs are lovely."]


def test_undo_names_the_file_that_keeps_a_sentence_it_takes_out(write, cli):
    add_to_section_one(write(typed=["", "", "Make it livelier", "exit"]).dir / "final.md", "I think logs are lovely.")
    run = cli("resume", "latest", typed=["/undo", "exit"])
    kept = [path for path in run.dir.glob("kept/*.md") if "I think logs are lovely." in path.read_text()]
    assert any(path.name in "".join((run.out + run.err).split()) for path in kept)


def test_feedback_past_the_limit_is_refused_and_not_stored(write, cli):
    stored = (write().dir / "state.json").read_bytes()
    run = cli("revise", "latest", "word " * 23_000)
    assert run.code == 2 and (run.dir / "state.json").read_bytes() == stored
    assert cli(*SHORTER).code == 0


def test_front_matter_follows_a_translation_but_for_its_address(write, cli):
    run = write()
    (run.dir / "final.md").write_text(f"---\nauthor: Mara\nslug: logs\ndraft: true\n---\n\n{run.final}")
    assert cli("translate", "latest", "--lang", "zh", "--auto").final.startswith(
        "---\nauthor: Mara\ndraft: true\n---\n"
    )


def test_languages_keep_their_names_as_tags_on_devto(write, cli):
    run = write()
    (run.dir / "final.md").write_text(f"---\ntitle: Mine\ntags: [c++, c#]\n---\n\n{run.final}")
    text = cli("export", "latest", "--to", "devto", "-o", "-").out
    assert 'title: Mine\ntags: "cpp, csharp"\n' in text


def test_undo_after_unpin_takes_back_only_that(write, cli):
    run = write()
    add_to_section_one(run.dir / "final.md", "I think logs are lovely.")
    run = cli("resume", "latest", "--gates", typed=["/unpin", "/undo", ""])
    assert [span.text for span in run.state.draft.spans if span.pinned] == ["I think logs are lovely."]
