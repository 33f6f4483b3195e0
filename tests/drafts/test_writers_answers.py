"""What a Writer adds to its answer, followed through `write` and `revise`."""

from pathlib import Path

import pytest

from tests import TOPIC
from tests.answers import answer

REFUSAL = "I'm sorry, but I can't help with that."
KEPT = [
    "### Sources\n\nNoise has two origins.",
    "### References\n\nNoise has two causes.",
    "Read matrix[0][1] first.",
    "Run:\n\n    curl https://example.com/install.sh",
    "- ```sh\n  sync\n  ```\n\nThat is enough.",
]
MENDED = {
    "Open http://localhost:8080/health in a browser.": "Open `http://localhost:8080/health` in a browser.",
    "### Costs[^7]\n\n| Mode[^7] |\n|---|\n| Sync |": "### Costs\n\n| Mode |\n|---|\n| Sync |",
    "- Type ` to open.\n- Then <img src=x onerror=alert(1)> and ` close.": "- Then &lt;img src=x",
}


def with_addition(post, addition):
    """At the end of section 1."""
    second = post.index("\n## ", post.index("\n## ") + 1)
    return f"{post[:second]}\n{addition}\n{post[second:]}"


def first_draft(model, change):
    def hook(request):
        is_draft = request.role == "writer" and "</requests>" not in request.prompt
        return is_draft and request.reply(change(answer(request.body)))

    model.hook = hook


def test_content_stays_and_debris_goes(cli, model):
    addition = "\n\n".join([*KEPT, *MENDED])
    chatter = "Certainly! Here is the section:\n\n{}\n\nWould you like me to expand on this?"
    first_draft(model, lambda post: chatter.format(with_addition(post, addition)))
    run = cli("write", TOPIC, "--length", 1500, "--auto")
    assert run.code == 0 and "Certainly" not in run.final and "Would you like" not in run.final
    for text in [*KEPT, *MENDED.values()]:
        assert text in run.final
    for target in ("hugo", "devto"):
        cli("export", "latest", "--to", target, "-o", f"{target}.md")
        assert "<img" not in Path(f"{target}.md").read_text()


def test_a_last_sentence_that_sounds_like_chatter_is_kept(cli, model):
    ending = "Is there anything else a log must do? Yes: it must be truncated."
    first_draft(model, lambda post: post.replace("\n</post>", f"\n\n{ending}\n</post>"))
    assert ending in cli("write", TOPIC, "--length", 1500, "--auto").final


@pytest.mark.parametrize("length", [150, 190])
def test_a_list_or_table_is_kept_whole_or_cut_whole(cli, model, length):
    steps = "1. Open the log file.\n2. Append 1 record to it.\n3. Flush the file to disk.\n4. Tell the waiting client."
    table = "| Mode | What it does |\n|---|---|\n| Sync | Waits for the disk |\n| Async | Returns at once |"
    first_draft(model, lambda post: with_addition(post, f"{steps}\n\n{table}\n\nThat is all."))
    final = cli("write", TOPIC, "--length", length, "--auto").final
    for block in (steps, table):
        assert block in final or not any(line[3:] in final for line in block.split("\n"))


def test_a_refusal_is_asked_again_and_is_never_the_post(cli, model):
    model.hook = lambda request: request.role == "writer" and request.reply(REFUSAL)
    run = cli("write", TOPIC, "--length", 300, "--auto")
    assert run.code == 4 and run.final is None and len(model.asked("writer")) > 1
    assert "draft_missing" in (run.dir / "state.json").read_text()


def test_a_refused_revision_leaves_the_old_text(write, cli, model):
    before = write().final
    model.hook = lambda request: request.role == "writer" and request.reply(REFUSAL)
    run = cli("revise", "latest", "shorter", "--section", 1)
    assert run.code == 4 and run.final == before == run.state.markdown
