import json
import shutil
from pathlib import Path

import pytest

from tests.pipelines.test_refresh import KEEPS, MINE, OTHER, PORT, STORE, assert_true_evidence
from tests.sources.test_repositories import commit, repo, site  # noqa: F401  (fixtures)

NEWER = "Since version 2, Larkstore keeps every snapshot for 60 days."
UNRELATED = "# Mascot\n\nOur mascot is a heron called Mabel.\n"

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def put(name, text):
    path = Path("docs", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path.resolve()


@pytest.fixture(autouse=True)
def folder(isolated):
    put("store.md", STORE)
    put("other.md", OTHER)
    Path("mine.md").write_text(MINE)


@pytest.fixture
def written(cli, model):
    result = cli("write", "Larkstore", "-s", "docs", "--length", 300, "--auto")
    model.requests.clear()
    return result


def names(result):
    return [Path(source.location).name for source in result.state.sources]


def test_a_new_file_is_read_and_named_once_and_costs_nothing_if_unrelated(written, cli, model):
    mascot = put("more/mascot.md", UNRELATED)
    after = cli("refresh", "latest", "--auto")
    assert (after.code, after.final, names(after)[-1]) == (0, written.final, "mascot.md")
    assert f"Added: {mascot}" in after.out
    assert_true_evidence(after)
    assert "no source has changed" in cli("refresh", "latest", "--auto").out
    assert model.requests == []


def test_a_new_file_supersedes_a_sentence(written, cli, model):
    def prefer_the_newer(request):
        is_asked_of_the_old = request.role == "fact_checker" and f"] {KEEPS}" in request.prompt.split("<draft>")[-1]
        if is_asked_of_the_old and len(model.asked("updater")) == 0:
            return request.reply("s1 | e2 | contradicted | it is 60 days now")
        edits = {"edits": [{"n": 1, "text": NEWER}]}
        return request.role == "updater" and request.reply(json.dumps(edits))

    put("v2.md", f"# Version 2\n\n{NEWER} Our mascot is a heron.\n")
    model.hook = prefer_the_newer
    after = cli("refresh", "latest", "--auto")
    assert (after.code, NEWER in after.final, KEEPS in after.final) == (0, True, False)
    assert NEWER in model.requests[0].prompt
    assert f"said: <evidence>{KEEPS}</evidence>\nIt now says: <evidence>{NEWER}<" in model.asked("updater")[0].prompt
    assert_true_evidence(after)


def test_a_sentence_follows_its_words_to_a_new_file(written, cli, model):
    put("store.md", STORE.replace(PORT, ""))
    put("network.md", f"# Network\n\n{PORT}\n")
    after = cli("refresh", "latest", "--auto")
    sentence = next(span for span in after.state.draft.sentences if span.text == PORT)
    assert (after.code, sentence.receipts[0].source) == (0, after.state.sources[-1].id)


@pytest.mark.parametrize("has_other_sources", [True, False])
def test_a_new_file_backs_a_sentence_that_had_no_receipt(cli, has_other_sources):
    Path("docs/store.md").unlink()
    if not has_other_sources:
        Path("docs/other.md").unlink()
    post = put("mine.md", MINE)
    before = cli("adopt", post, "-s", "docs", "--auto")
    put("keeps.md", KEEPS)
    after = cli("refresh", "latest", "--auto")
    was, now = ([span for span in result.state.draft.sentences if KEEPS in span.text][0] for result in (before, after))
    assert (was.receipts, now.verdict, "mine.md" in names(after)) == ([], "supported", False)


def test_what_is_no_news_stays_out(written, cli, model):
    cli("export", "latest", "--to", "hugo", "-o", "docs/hugo.md")
    cli("export", "latest", "--to", "html", "-o", "docs/page.html")
    cli("export", "latest", "--to", "markdown", "-o", "docs/post.md")
    put("the-same.md", STORE)
    put(".env", "A=1")
    out = cli("refresh", "latest", "--auto").out
    assert ("no source has changed" in out, "post.md: a copy of the post" in out, model.requests) == (True, True, [])
    put("store.md", STORE.replace("45", "60"))
    assert "60 days" in cli("refresh", "latest", "--auto").final
    assert names(cli("refresh", "latest", "--auto")) == names(written)


def test_a_dropped_source_stays_out_and_an_added_folder_is_looked_in(cli):
    Path("more").mkdir()
    cli("write", "Larkstore", "-s", "docs", "--length", 300, typed=["/drop s1", "ok", "ok", "/add more", "ok"])
    Path("more/mascot.md").write_text(UNRELATED)
    assert names(cli("refresh", "latest", "--auto")) == ["store.md", "mascot.md"]


def test_a_new_file_that_cannot_be_read_is_named_until_it_can(written, cli, model):
    mascot = put("mascot.md", "")
    assert f"Skipped {mascot}" in cli("refresh", "latest", "--auto").out
    put("mascot.md", UNRELATED)
    after = cli("refresh", "latest", "--auto")
    assert (names(after)[-1], after.state.skipped, model.requests) == ("mascot.md", [], [])


def test_a_folder_that_has_gone_keeps_its_stored_text(written, cli, model):
    shutil.rmtree("docs")
    after = cli("refresh", "latest", "--auto")
    assert (after.code, after.final, model.requests) == (0, written.final, [])


def test_a_translation_looks_in_the_same_folders(written, cli):
    cli("translate", "latest", "--lang", "zh")
    put("mascot.md", UNRELATED)
    after = cli("refresh", "latest", "--auto")
    assert (after.state.kind, names(after)[-1]) == ("translation", "mascot.md")


@needs_git
@pytest.mark.parametrize("is_cloned", [True, False])
def test_a_file_that_is_new_in_a_repository(cli, model, repo, site, is_cloned):  # noqa: F811
    commit(repo, {"store.md": STORE})
    cli("adopt", "mine.md", "-s", f"{site.url}/lark.git" if is_cloned else repo, "--auto")
    model.requests.clear()
    assert "no source has changed" in cli("refresh", "latest", "--auto").out
    commit(repo, {"docs/mascot.md": UNRELATED, "private/more.md": "Ignored as well."})
    after = cli("refresh", "latest", "--auto")
    assert (after.out.count("Added: "), names(after)[-1], model.requests) == (1, "mascot.md", [])
