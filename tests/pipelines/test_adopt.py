import json
import re
from pathlib import Path

import pytest

from copydesk.agents.arranger import Part, rearranged
from copydesk.drafts.parsing import parse_post
from copydesk.markdown import parse_blocks
from tests.site import serve_site

LOGS = """\
I think logs are lovely.[^why] I think <kbd>Ctrl</kbd> helps,
as does {{< ref "logs" >}} [1]. The store keeps snapshots for 45 days."""
POST = f"""\
---
title: "Why I keep logs"
slug: logs
---

I think every   store needs a log. I think $x<y$ holds.

<!--more-->

## 1. What a log is ##

{LOGS}

* I think one item is short.
* I think another is
  wrapped.

| Mode | Days |
|:--|--:|
| I think fast | 45 |

Later on
--------

I think the end is near. I think so twice.

```sh
sync  # [1]
```

[^why]: I think they are honest.
"""
FACTS = "# Store\n\nThe store keeps snapshots for 45 days. It listens on port 7411 by default.\n"


@pytest.fixture
def adopt(cli):
    def run(*flags, text=POST, typed=None):
        Path("post.md").write_bytes(text if isinstance(text, bytes) else text.encode())
        Path("facts.md").write_text(FACTS)
        return cli("adopt", "post.md", *flags, *(["--auto"] if typed is None else []), typed=typed or ())

    return run


def exported(cli, *flags):
    assert cli("export", "latest", "--to", "markdown", "-o", "out.md", "--force", *flags).code == 0
    return Path("out.md").read_bytes()


def blocks_lost(cli):
    now = [block.text for block in parse_blocks(exported(cli).decode())]
    return [block.text for block in parse_blocks(POST) if block.text not in now]


def answering(model, role, answer):
    model.hook = lambda request: request.role == role and request.reply(answer)


def test_adopting_checks_the_post_and_changes_nothing(adopt, cli, model):
    result = adopt("-s", "facts.md")
    assert (result.code, result.state.kind, result.state.topic) == (0, "adopted", "Why I keep logs")
    assert {request.role for request in model.requests} <= {"fact_checker", "critic", "reviewer", "warm_up"}
    sentences = json.loads((result.dir / "evidence.json").read_text())["sentences"]
    assert [s["text"] for s in sentences if s["verdict"] == "supported"] == ["The store keeps snapshots for 45 days."]
    assert exported(cli) == POST.encode()
    assert b"45 days.[^1]" in exported(cli, "--citations", "footnotes")


@pytest.mark.parametrize(
    "saved",
    [
        POST.replace("\n", "\r\n").encode("utf-8-sig"),
        POST.encode("utf-16"),
        POST.replace("\n", "\r").encode(),
        "I think the café is naïve, and déjà vu.".encode("cp1252"),
        "我认为这篇文章没有标题，也没有小节。\n\n我认为这样很好，读者会喜欢的。\n".encode("gbk"),
        b"```sh\nsync\n```\n",
        b"+++\ntitle = 'Only a head'\n+++\n",
        b"## Same\n\n## Same\n\n# Late title\n\n\n",
    ],
)
def test_a_file_comes_back_as_it_was_saved(adopt, cli, saved):
    assert adopt("--no-links", text=saved).code == 0
    assert exported(cli) == saved


def test_real_posts_come_back_byte_for_byte(cli, data):
    posts = [*data.glob("voice/*/*"), *data.glob("zh/*"), data / "files/blog-post.md"]
    for post in posts:
        assert cli("adopt", post, "--no-links", "--auto").code in (0, 3)
        assert exported(cli) == post.read_bytes(), post


def test_links_are_read_and_a_dead_one_fails_no_sentence(adopt, cli):
    with serve_site() as server:
        text = (
            f"Larkstore listens on [port 7411]({server.url}/network) by default.\n\n"
            f"The moon has [nine wells]({server.url}/nowhere).\n"
        )
        result = adopt("--allow-host", "127.0.0.1", text=text)
        assert [span.verdict for span in result.state.draft.sentences] == ["supported", "unchecked"]
        assert "Dead link on line 3" in result.out
        assert adopt("--allow-host", "127.0.0.1", "--no-links", text=text).state.sources == []


def test_a_post_is_no_source_for_itself(adopt):
    result = adopt("-s", ".", text="The log was invented on Mars in 1802.\n")
    assert (result.code, result.state.draft.tally) == (3, {"unsupported": 1})


def test_the_critics_requests_rewrite_nothing(adopt, cli, model):
    review = {"score": 3, "pass": False, "requests": [{"section": 1, "change": "Say more."}]}
    answering(model, "critic", json.dumps(review))
    result = adopt()
    assert (result.code, "Say more." in result.out) == (3, True)
    cli("translate", "latest", "--lang", "zh")
    assert not model.asked("writer")


@pytest.mark.parametrize("role", ["fact_checker", "critic"])
def test_a_stopped_adoption_resumes_without_its_file(adopt, cli, model, role):
    model.hook = lambda request: request.role == role and request.send(401, {"error": {"message": "no"}})
    assert adopt("-s", "facts.md").code == 4
    model.hook = lambda request: False
    Path("post.md").unlink()
    assert cli("resume").code == 0
    assert exported(cli) == POST.encode()


def test_a_request_about_a_paragraph_changes_it_alone(adopt, cli, model):
    adopt("-s", "facts.md")
    patches = [
        '<patch block="1.1">I think logs are fine.⟦1⟧ I think ⟦2⟧Ctrl⟦3⟧ helps, as does ⟦4⟧ ⟦5⟧. I think <img src=x>.',
        '<patch block="1.2">* Gone.',
        '<patch block="2.1">Gone too.',
    ]
    answering(model, "writer", "".join(f"{patch}</patch>" for patch in patches))
    result = cli("revise", "latest", 'Tone down "logs are lovely"', "--auto")
    assert blocks_lost(cli) == [LOGS]
    kept = LOGS.removesuffix("The store keeps snapshots for 45 days.").replace("lovely", "fine")
    assert f"{kept}I think &lt;img src=x>." in exported(cli).decode()
    assert [span.pinned for span in result.state.draft.sections[1].spans[:3]] == [False, True, False]
    assert "lovely" in (result.dir / "kept/writer.1.md").read_text()
    assert "is the sample of their voice" in model.asked("writer")[0].prompt
    assert not model.asked("editor")


def test_blocks_that_the_writer_gives_back_keep_their_bytes(adopt, cli, model):
    text = f"{POST}\n# A late title\n\nI think ⟦1⟧ is a bracket.\n\n\tindented\n\t  code\n"
    adopt(text=text)

    def echo(request):
        blocks = re.findall(r"(?s)\{block ([\d.]+)\}\n(.*?)\n\n", request.prompt)
        patches = [f'<patch block="{label}">{block}</patch>' for label, block in blocks]
        return request.role == "writer" and request.reply("\n".join(patches))

    model.hook = echo
    result = cli("revise", "latest", "Look it all over", "--auto")
    assert "{block 2.6}" in model.asked("writer")[0].prompt
    assert exported(cli) == text.encode()
    assert all(span.pinned for span in result.state.draft.spans)


def test_the_small_team_rewrites_only_the_section_that_is_named(adopt, cli):
    with Path("copydesk.toml").open("a") as config:
        config.write('profile = "small"\n')
    adopt("-s", "facts.md")
    assert cli("revise", "latest", "Make section 2 shorter", "--auto").code in (0, 3)
    assert exported(cli).startswith(POST.partition("I think the end")[0].encode())
    assert b"\n[^why]: I think they are honest.\n" in exported(cli)


def test_bare_markup_stays_even_if_the_router_names_it(adopt, cli):
    text = "import {Callout} from 'theme'\n\nI think the post starts here.\n"
    adopt(text=text)
    assert "changed nothing" in cli("revise", "latest", "Reword the opening", "--auto").out
    assert exported(cli) == text.encode()


def test_markup_that_the_writer_drops_is_put_back(adopt, cli, model):
    adopt()
    answering(model, "writer", '<patch block="1.1">I think logs help.</patch>')
    cli("revise", "latest", 'Shorten "logs are lovely"', "--auto")
    assert 'I think logs help.[^why]<kbd></kbd>{{< ref "logs" >}}[1]\n' in exported(cli).decode()


def test_a_request_about_a_section_leaves_its_code_and_footnotes(adopt, cli):
    adopt(text=POST.replace("\n", "\r\n"))
    assert cli("revise", "latest", "shorter", "--section", 2, "--auto").code == 0
    before, after = POST.replace("\n", "\r\n").encode().split(b"I think the end is near.")
    now = exported(cli)
    assert (now.startswith(before), now.endswith(after), b"is near" in now) == (True, True, False)


@pytest.mark.parametrize(
    ("asked", "lost"),
    [
        ('Rename section 1 to "Logs"', ["## 1. What a log is ##"]),
        ('Change the title to "Logs"', ['---\ntitle: "Why I keep logs"\nslug: logs\n---']),
        ("Merge section 2 into the one above", ["Later on\n--------"]),
        (
            "Remove section 2",
            ["Later on\n--------", "I think the end is near. I think so twice.", "```sh\nsync  # [1]\n```"],
        ),
        ('Add a section called "Logs"', []),
    ],
)
def test_a_request_about_sections_rewrites_nothing_else(adopt, cli, model, asked, lost):
    adopt()
    answering(model, "router", '{"roles": ["outliner", "writer"], "places": []}')
    result = cli("revise", "latest", asked, "--auto")
    assert (result.code, blocks_lost(cli)) == (0, lost)
    assert ("Logs" in result.final) == ("Logs" in asked)
    assert len(model.asked("writer")) == asked.startswith("Add")


def test_blocks_move_whole_under_new_headings():
    post = parse_post("One.\n\nTwo.\n\n## A\n\nThree.\n\n## B\n\nFour.\n")
    result = rearranged(post, [Part("2", ""), Part("0.2", "New")], [])
    assert result.join() == "One.\n\n## B\n\nFour.\n\n## New\n\nTwo.\n\nThree.\n"
    with pytest.raises(ValueError, match="no block 1.9"):
        rearranged(post, [Part("1.9", "New")], [])


def test_the_gate_explains_accepts_and_undoes(adopt, cli):
    text = f"{POST}\nThe log was invented on Mars in 1802.\n"
    typed = ["/why 1", "/accept 1", "/undo", "Reword the opening", "/undo", "ok"]
    result = adopt("-s", "facts.md", text=text, typed=typed)
    assert "> The store keeps snapshots for 45 days." in result.out
    assert len(list(result.dir.glob("redo/*"))) == 1
    assert (result.state.status, exported(cli)) == ("done", text.encode())


def test_edits_to_the_final_post_are_taken_up(adopt, cli):
    final = adopt("-s", "facts.md").dir / "final.md"
    final.write_text(final.read_text().replace("end is near", "end is far"))
    assert exported(cli) == POST.replace("end is near", "end is far").encode()


def test_a_translation_keeps_the_authors_markup(adopt, cli):
    adopt("-s", "facts.md")
    result = cli("translate", "latest", "--lang", "zh")
    text = exported(cli).decode()
    for markup in ("[^why]", "\n[^why]: 据", "<kbd>Ctrl</kbd>", '{{< ref "logs" >}}', "$x<y$", "<!--more-->"):
        assert markup in text
    assert "| Mode | Days |\n|:--|--:|\n| I think fast | 45 |" in text
    assert (result.code, "slug: logs" in text, 'title: "据' in text) == (0, True, True)


def test_the_team_does_not_start_the_post_again(adopt, cli):
    adopt()
    for stage in ("researcher", "outliner", "writer"):
        result = cli("rerun", "latest", stage)
        assert (result.code, "copydesk revise" in result.err) == (2, True)
    assert cli("rerun", "latest", "critic", "--auto").code == 0


@pytest.mark.parametrize("text", [b"", b"\x00\x01\x02\x03" * 50, b"word " * 110_000], ids=["empty", "binary", "long"])
def test_what_is_no_post_is_refused(adopt, model, text):
    result = adopt(text=text)
    assert (result.code, "post.md" in result.err, model.requests, Path("runs").exists()) == (2, True, [], False)


def test_a_runs_own_post_is_resumed_and_not_adopted(cli, write):
    run = write()
    refused = cli("adopt", run.dir / "final.md", "--auto")
    assert refused.code == 2 and "copydesk resume" in refused.err


def test_a_pair_of_tags_that_the_translator_drops_still_holds_its_words(adopt, cli, model):
    adopt(text="{{< alert >}}I think logs are lovely.{{< /alert >}}\n")
    answering(model, "translator", '{"translations": ["我认为日志很好。"]}')
    cli("translate", "latest", "--lang", "zh")
    assert exported(cli).decode() == "{{< alert >}}我认为日志很好。{{< /alert >}}\n"


CITED = "The store keeps snapshots for 45 days."


def test_a_footnote_that_takes_over_our_label_is_the_authors(adopt, cli):
    final = adopt("-s", "facts.md", text=f"# Logs\n\n{CITED}\n\nI think so.\n").dir / "final.md"
    typed = f"# Logs\n\n{CITED}\n\nI think so.[^1]\n\n## Notes\n\n[^1]: Ann told me at lunch.\n"
    final.write_text(typed)
    assert exported(cli).decode() == typed
    assert f"{CITED}[^2]" in final.read_text()


@pytest.mark.parametrize("headings", [["References"], ["Sources", "References"]])
def test_the_authors_references_outlive_ours(adopt, cli, headings):
    typed = f"# Logs\n\n{CITED}\n" + "".join(f"\n## {name}\n\n- Gray, Transaction Processing.\n" for name in headings)
    final = adopt("-s", "facts.md", text=typed).dir / "final.md"
    above, _, ours = final.read_text().rpartition("\n## ")
    assert ours.startswith("Sources\n\n[^1]: ")
    final.write_text(above)
    assert exported(cli).decode() == typed


@pytest.mark.parametrize("wrapped", ["<!-- {} -->", "```\n{}\n```", "`{}`"])
def test_our_mark_leaves_a_sentence_that_is_no_longer_prose(adopt, cli, wrapped):
    typed = f"# Logs\n\nI think so.\n\n{CITED}\n\nI think not.\n"
    final = adopt("-s", "facts.md", text=typed).dir / "final.md"
    final.write_text(final.read_text().replace(f"{CITED}[^1]", wrapped.format(f"{CITED}[^1]")))
    assert exported(cli).decode() == typed.replace(CITED, wrapped.format(CITED))


@pytest.mark.parametrize(
    ("head", "retitled"),
    [
        ("---\ntitle: Old\nslug: old\n---", '---\ntitle: "New"\nslug: old\n---'),
        ('+++\ntitle = "Old"\n+++', '+++\ntitle = "New"\n+++'),
        ("---\ntitle: Old\n---\n\n# Old", '---\ntitle: "New"\n---\n\n# New'),
        ("---\ntitle: For search\n---\n\n# Old", "---\ntitle: For search\n---\n\n# New"),
        ('---\n"title": Old\n# mine\n---', '---\ntitle: "New"\n# mine\n---'),
        ('+++\ntitle = "Old"\n[a]\ntitle = "A"\n+++', '+++\ntitle = "New"\n[a]\ntitle = "A"\n+++'),
        ("---\nslug: old\n---\n\n# Old", "---\nslug: old\n---\n\n# New"),
    ],
)
def test_a_new_title_goes_where_the_old_one_was(adopt, cli, head, retitled):
    adopt(text=f"{head}\n\nI think so.\n")
    cli("revise", "latest", 'Change the title to "New"', "--auto")
    assert exported(cli).decode() == f"{retitled}\n\nI think so.\n"


def test_a_renamed_heading_keeps_its_id():
    post = parse_post("## Limits {#limits}\n\nText.\n")
    assert rearranged(post, [Part("1", "Caps")], []).join() == "## Caps {#limits}\n\nText.\n"
    assert rearranged(post, [Part("1", "Caps {#caps}")], []).join() == "## Caps {#caps}\n\nText.\n"


@pytest.mark.parametrize(("encoding", "warns"), [("cp1252", True), ("utf-8-sig", False), ("utf-16", False)])
def test_a_guessed_encoding_is_named_as_one(adopt, encoding, warns):
    result = adopt(text="# Notes\n\nI think it’s fine.\n".encode(encoding))
    assert ("was read as Windows-1252" in " ".join(result.out.split())) == warns


@pytest.mark.parametrize("name", ["post.md", "elsewhere.md"])
def test_an_export_keeps_the_file_that_it_replaces_wherever_that_is(adopt, cli, name):
    run = adopt()
    Path("moved").mkdir()
    Path("moved", name).write_text(POST + "New words.\n")
    cli("export", "latest", "--to", "markdown", "-o", f"moved/{name}", "--force")
    assert [copy.read_text() for copy in (run.dir / "kept").iterdir()] == [POST + "New words.\n"]


PORT = "It listens on port 7411 by default."


@pytest.fixture
def two_notes(adopt):
    """The final.md of a post with a note for each of two sections of one source."""
    Path("manual.md").write_text(
        f"---\nurl: https://lark.test/manual\n---\n\n# Manual\n\n## Keeping\n\n{CITED}\n\n## Network\n\n{PORT}\n"
    )
    return adopt("-s", "manual.md", text=f"I think so.\n\n## One\n\n{CITED}\n\n## Two\n\n{PORT}\n").dir / "final.md"


def test_our_notes_are_known_under_new_numbers(two_notes, cli):
    shifted = two_notes.read_text().replace("[^2]", "[^3]").replace("[^1]", "[^2]")
    two_notes.write_text(shifted.replace("so.", "so.[^1]").replace("[^2]: ", "[^1]: I think it is mine.\n[^2]: "))
    text = exported(cli).decode()
    assert re.findall(r"\[\^\d\]:?.*", text) == ["[^1]", "[^1]: I think it is mine."]
    assert f"{CITED}[^2]\n" in two_notes.read_text() and two_notes.read_text().count("]: ") == 3


def test_notes_that_close_ranks_after_a_cut_are_still_ours(two_notes, cli):
    cut = re.sub(r"(?m)^\[\^1\]: .*\n", "", two_notes.read_text()).replace(f"{CITED}[^1]", "I think not.")
    two_notes.write_text(cut.replace("[^2]", "[^1]"))
    assert "[^" not in exported(cli).decode()
    assert set(cli("resume", "latest").state.draft.references) == set()


def test_a_reworded_note_is_not_given_to_another_part_of_its_source(two_notes, cli):
    two_notes.write_text(re.sub(r"(?m)^\[\^2\]: .*", "[^2]: The manual, page 31.", two_notes.read_text()))
    assert "[^2]: The manual, page 31." in cli("resume", "latest", "--auto").final
    two_notes.write_text(two_notes.read_text().replace(f"{PORT}[^2]", "I think not."))
    final = cli("resume", "latest", "--auto").final
    assert "page 31" not in final and "Keeping" in final


def test_links_keep_a_note_in_the_authors_words(adopt, cli):
    final = adopt("-s", "facts.md", text=f"{CITED}\n").dir / "final.md"
    final.write_text(re.sub(r"(?m)^\[\^1\]: .*", "[^1]: Dana Wu's <i>memo</i>.", final.read_text()))
    assert exported(cli, "--citations", "links").endswith(b"\n[^1]: Dana Wu's <i>memo</i>.\n")


def test_a_quotation_of_a_cited_sentence_keeps_its_mark(adopt, cli):
    final = adopt("-s", "facts.md", text=f"{CITED}\n\nI think not.\n").dir / "final.md"
    final.write_text(final.read_text().replace("I think not.", f"```\n{CITED}[^1]\n```"))
    assert exported(cli).decode() == f"{CITED}\n\n```\n{CITED}[^1]\n```\n"


def test_our_heading_may_be_given_the_name_of_the_authors(adopt, cli):
    typed = f"{CITED}\n\n## References\n\n- Gray, Transaction Processing.\n"
    final = adopt("-s", "facts.md", text=typed).dir / "final.md"
    final.write_text(final.read_text().replace("## Sources", "## References"))
    assert exported(cli).decode() == typed
