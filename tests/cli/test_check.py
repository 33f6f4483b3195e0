"""`copydesk check`, as its user runs it."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from copydesk import Desk
from copydesk.sources import files, library
from tests.site import serve_site

RETENTION = "Tern keeps an unread message for 14 days."
FALSEHOOD = "Tern keeps an unread message for 90 days."


def save(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


@pytest.fixture(autouse=True)
def handbook(isolated):
    save("blog/sources/the handbook.md", f"# Handbook\n\n{RETENTION}\n")
    save("blog/sources/tern.md", f"# Handbook\n\n{RETENTION}\n")
    save("blog/sources/prices.md", "# Prices\n\nStarter costs nothing at all.\n")


def verdicts(run):
    return [sentence["verdict"] for sentence in run.json["sentences"]]


@pytest.mark.parametrize(
    ("mark", "below"),
    [
        ("[^a]", "[^a]: sources/tern.md"),
        ("[^1]", "[^1]: The handbook, `sources/tern.md`, 2024"),
        (" [2]", "## References\n\n[1] A book\n[2] sources/tern.md"),
        (" [1, 2]", "## References\n\n1. A book\n2. [Handbook](sources/tern.md#retention)"),
        (" [1-2]", "## References\n\n- [1] A book\n- [2] sources/tern.md"),
        ("[7]", "[7]: sources/tern.md"),
        (" ([docs][Hand Book])", "[hand book]: <sources/the handbook.md>"),
        (" ([docs](./sources/the%20handbook.md?plain=1))", ""),
        (' (<a href="sources/tern.md">docs</a>)', ""),
        (' ([docs]({{< relref "sources/tern.md" >}}))', ""),
    ],
)
def test_what_a_sentence_cites_is_read_from_the_drafts_folder(cli, model, mark, below):
    save("blog/post.md", f"{RETENTION[:-1]}{mark}.\n\n{below}\n")
    run = cli("check", "blog/post.md", "--json")
    assert (run.code, verdicts(run)) == (0, ["supported"])
    assert "(cites: “Handbook”)" in model.asked("fact_checker")[0].prompt


def test_a_true_sentence_that_credits_the_wrong_source_fails(cli):
    save("blog/post.md", f"{RETENTION}[^1]\n\n[^1]: sources/prices.md\n")
    run = cli("check", "blog/post.md", "-s", "blog/sources")
    assert run.code == 1 and "it cites “Prices”, but it is “Handbook” that says this" in run.out


@pytest.mark.parametrize("name", ["../private.md", "link.md", ".private/notes.md", "secrets.yaml"])
def test_a_draft_cannot_pull_in_what_is_private(cli, model, name):
    for private in ("private.md", "blog/.private/notes.md", "blog/secrets.yaml"):
        save(private, "The vault opens at dawn.")
    Path("blog/link.md").symlink_to("../private.md")
    save("blog/post.md", f"The [vault]({name}) has hours. {RETENTION}")
    run = cli("check", "blog/post.md", "-s", "blog/sources/tern.md", "--json")
    assert verdicts(run) == ["unsupported", "supported"] and "give it with -s" in run.json["skipped"][0]["reason"]
    assert not any("dawn" in request.prompt for request in model.requests)


def test_a_key_in_a_linked_file_is_masked(cli, model):
    save("blog/key.md", f"The vault opens at dawn with ghp_{'aB3dE9' * 6} as its key.")
    save("blog/post.md", "The [vault](key.md) opens at dawn with its key, after 6 hours.")
    cli("check", "blog/post.md")
    sent = "".join(request.prompt for request in model.requests)
    assert "as its key" in sent and "aB3dE9" not in sent


def test_in_a_repository_a_link_may_leave_the_drafts_folder(cli):
    subprocess.run(["git", "init", "-q"], check=True)
    save("posts/post.md", "[Tern](../blog/sources/tern.md) keeps an unread message for 14 days.")
    assert verdicts(cli("check", "posts/post.md", "--json")) == ["supported"]


def test_a_missing_file_is_a_dead_link_and_a_route_is_not(cli, model):
    links = "[a](/docs/x.md), [b](../other/), [c](#top), [d](next.html), [e](mailto:a@b.md) or ![f](f.png)"
    save("blog/post.md", f"I think of {links}.\n\nPetrels [nest](gone.md) in burrows.\n\n## See [more](lost.md)\n")
    for _ in range(2):
        run = cli("check", "blog/post.md", "-s", "blog/sources", "--json")
        assert [(link["line"], link["url"]) for link in run.json["dead_links"]] == [(3, "gone.md"), (5, "lost.md")]
        assert (run.code, verdicts(run), len(model.requests)) == (1, ["not_a_claim", "unchecked"], 2)


def test_a_draft_is_no_source_for_itself(cli):
    save("blog/post.md", "Petrels nest in burrows, as [this post](post.md) says. Petrels fly far.")
    assert verdicts(cli("check", "blog/post.md", "-s", "blog", "--json")) == ["unsupported", "unsupported"]


def test_posts_that_are_checked_together_do_not_back_each_other(cli):
    save("site/manual.md", "Gulls nest on cliffs.")
    save("site/posts/one.md", "Petrels fly 900 miles a day.")
    save("site/posts/two.md", "Petrels fly 900 miles a day!")
    assert verdicts(cli("check", "site/posts", "-s", "site", "--json")) == ["unsupported", "unsupported"]


def test_a_runs_own_post_is_checked_against_its_stored_sources(cli, write):
    final = write().dir / "final.md"
    assert cli("check", final).code == 0
    final.write_text(final.read_text() + "\nPetrels nest in 12 burrows.\n")
    run = cli("check", final, "--json")
    assert (run.code, run.json["sentences"][-1]["verdict"]) == (1, "unsupported") and "supported" in verdicts(run)


def test_a_folder_is_checked_and_costs_nothing_the_second_time(cli, model):
    save("blog/a.md", RETENTION)
    save("blog/2024/B.MD", f"# Title\n\n{FALSEHOOD}")
    for passed_over in ("blog/.drafts/c.md", "blog/node_modules/d.md", "blog/e.txt"):
        save(passed_over, FALSEHOOD)
    for _ in range(2):
        run = cli("check", "blog", "blog/a.md", "-s", "blog/sources", "--json")
        found = [(sentence["file"], sentence["line"], sentence["verdict"]) for sentence in run.json["sentences"]]
        assert found == [("blog/2024/B.MD", 3, "contradicted"), ("blog/a.md", 1, "supported")]
        assert (run.code, len(model.requests)) == (1, 4)
    assert all((Path(run.json["run_dir"]) / source["text_file"]).is_file() for source in run.json["sources"])


def test_a_post_that_cannot_be_read_stops_no_other(cli):
    save("a.md", FALSEHOOD)
    Path("b.md").write_bytes(bytes(range(32)) * 9)
    run = cli("check", "a.md", "b.md", "-s", "blog/sources")
    assert run.code == 2 and "b.md: not checked" in run.out and "a.md:1: contradicted" in run.out


def test_only_what_the_baseline_does_not_list_fails(cli):
    def check(*arguments):
        return cli("check", *arguments, "-s", "blog/sources", "--baseline", "ci/known.json")

    save("a.md", FALSEHOOD)
    save("b.md", "I think [this](gone.md) is fine.")
    assert check("a.md", "b.md", "--update-baseline").code == 0
    assert check("a.md", "--update-baseline").code == 0
    assert [entry["file"] for entry in json.loads(Path("ci/known.json").read_text())] == ["../a.md", "../b.md"]

    save("a.md", f"{RETENTION}\n\n{FALSEHOOD.replace(' for', chr(10) + 'for')}")
    run = check("a.md", "b.md")
    assert run.code == 0 and "2 in the baseline" in run.out
    save("a.md", f"{FALSEHOOD}\n\n{FALSEHOOD}")
    run = check("a.md")
    assert run.code == 1 and "a.md:3:" in run.out and "a.md:1:" not in run.out


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["a.md", "--update-baseline"], "Add --baseline FILE"),
        (["a.md", "--baseline", "none.json"], "Add --update-baseline"),
        (["a.md", "--baseline", "a.md", "--update-baseline"], "is not a baseline"),
        (["a.md", "blog", "--html", "page.html"], "Name one post"),
        (["blog", "-s", "nowhere"], "no file or folder"),
        (["nowhere.md"], "no file or folder"),
    ],
)
def test_bad_arguments_cost_nothing(cli, model, arguments, advice):
    save("a.md", FALSEHOOD)
    run = cli("check", *arguments)
    assert (run.code, model.requests, Path("a.md").read_text()) == (2, [], FALSEHOOD)
    assert " ".join((run.out + run.err).split()).count(advice) == 1


def test_each_failure_is_one_annotation(cli):
    save("a,b.md", f"# Title\n\nAll 100% of it is lost\n::warning::at once.\n\n{FALSEHOOD}")
    run = cli("check", "a,b.md", "-s", "blog/sources", "--format", "github")
    first, second = [line for line in run.out.splitlines() if line.lstrip().startswith("::")]
    assert first.startswith("::error file=a%2Cb.md,line=3,title=unsupported::All 100%25 of it")
    assert second.startswith(f"::error file=a%2Cb.md,line=6,title=contradicted::{FALSEHOOD}%0A") and run.code == 1


def test_an_example_that_calls_what_no_source_has_is_named(cli):
    save("blog/sources/client.md", "The client has `queue.Pull` and `queue.Peek`.")
    save("a.md", f"{RETENTION}\n\n```go\nmessages := queue.PullAll()\n```\n")
    run = cli("check", "a.md", "-s", "blog/sources", "--json")
    (block,) = run.json["blocks"]
    assert (run.code, block["line"], block["status"]) == (1, 3, "failed")
    assert "a.md:3: example failed" in run.err and "queue.PullAll" in block["reason"]


@pytest.mark.parametrize("page", ["/docs/tern.md", "docs/tern.md", "tern.md#retention", "tern", "/docs/tern/"])
def test_hugos_ref_is_looked_up_in_the_whole_site(cli, page):
    subprocess.run(["git", "init", "-q", "site"], check=True)
    save("site/content/docs/tern.md", RETENTION)
    save("site/content/posts/one/index.md", f'Tern keeps an unread message for [14 days]({{{{< ref "{page}" >}}}}).')
    run = cli("check", "site/content/posts", "--json")
    assert (run.code, verdicts(run)) == (0, ["supported"])


@pytest.mark.parametrize(
    "link", [r"[14 days](a\(1\)\&b.md)", "[14 days](a(1)&amp;b.md)", '<a href="a(1)&amp;b.md">14 days</a>']
)
def test_escapes_in_an_address_are_undone(cli, link):
    save("blog/a(1)&b.md", RETENTION)
    save("blog/post.md", f"Tern keeps an unread message for {link}.")
    run = cli("check", "blog/post.md", "--json")
    assert (run.code, verdicts(run)) == (0, ["supported"])


def test_zolas_links_start_from_the_content_folder(cli):
    save("content/posts/docs/tern.md", RETENTION)
    save("content/posts/one.md", f"{RETENTION[:-1]} ([docs](@/posts/docs/tern.md)).\n")
    run = cli("check", "content/posts/one.md", "--json")
    assert (run.code, verdicts(run)) == (0, ["supported"])


def test_a_link_that_cannot_be_read_excuses_no_claim(cli):
    with serve_site() as site:
        link = f"([source]({site.url}/forbidden))"
        save("a.md", f"{RETENTION[:-1]} {link}.\n\nPetrels founded the company on the moon {link}.\n")
        for _ in range(2):
            run = cli("check", "a.md", "-s", "blog/sources", "--allow-host", "127.0.0.1", "--format", "github")
            (annotation,) = [line for line in run.out.splitlines() if line.startswith("::")]
            assert run.code == 1 and annotation.startswith("::error file=a.md,line=3,title=unsupported::")
            assert annotation.count("could not be read (HTTP 403") == 1 and "1 supported" in run.out


@pytest.mark.parametrize(
    "front_matter",
    [
        f'---\ndate: 2024-05-01\ntitle: "{FALSEHOOD[:-1]}"\ndescription: >\n  {RETENTION}\nslug: 7 of 9 ways in\n---',
        f'+++\ndate = 2024-05-01\ntitle = "{FALSEHOOD[:-1]}"\ndescription = "{RETENTION}"\n+++',
    ],
)
def test_a_title_and_a_description_are_checked_as_a_heading_is(cli, model, front_matter):
    save("a.md", f"{front_matter}\n\n## Keeping\n\n{RETENTION}\n")
    run = cli("check", "a.md", "-s", "blog/sources", "--json", "--html", "page.html")
    found = [(sentence["line"], sentence["verdict"]) for sentence in run.json["sentences"]]
    assert found == [(3, "contradicted"), (4, "supported"), (front_matter.count("\n") + 5, "supported")]
    assert run.code == 1 and "contradicted" in Path("page.html").read_text()

    save("a.md", f"---\ntitle: Notes on a message queue\n---\n\n{RETENTION}\n")
    assert verdicts(cli("check", "a.md", "-s", "blog/sources", "--json")) == ["supported"]


def count_calls(monkeypatch, module, name):
    """The first argument of each call, from now on."""
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda first, *rest: calls.append(first) or function(first, *rest))
    return calls


def test_many_posts_read_index_and_store_each_source_once(cli, monkeypatch):
    save("posts/shared.txt", "Gulls nest on cliffs.")
    for n in range(12):
        save(f"posts/{n}.txt", f"Colony {n} has petrels.")
        save(f"posts/{n}.md", f"{RETENTION} [Gulls](shared.txt) nest on cliffs. [Colony]({n}.txt) {n} has petrels.")
    read, cut_up = count_calls(monkeypatch, files, "read_file"), count_calls(monkeypatch, library, "passages_of")
    assert cli("check", "posts", "-s", "blog/sources/tern.md").code == 0
    assert len(read) == len(cut_up) == len(list(Path("runs").rglob("*.txt"))) == 14

    assert cli("check", "posts", "-s", "blog/sources/tern.md").code == 0
    assert len(cut_up) == 14  # an unchanged post needs no index


@pytest.mark.parametrize("changed", ["blog/sources/tern.md", "linked.md"])
def test_an_unchanged_post_is_checked_again_when_a_source_changes(cli, changed):
    save("linked.md", "A colony has 14 burrows.")
    save("a.md", f"{RETENTION} A [colony](linked.md) has 14 burrows.")
    assert cli("check", "a.md", "-s", "blog/sources/tern.md").code == 0
    save(changed, Path(changed).read_text().replace("14", "30"))
    assert cli("check", "a.md", "-s", "blog/sources/tern.md").code == 1


def test_the_desk_gives_the_state_and_what_json_prints(cli):
    save("a.md", FALSEHOOD)
    state, result = asyncio.run(Desk().check("a.md", ["blog/sources"]))
    assert state.draft.tally == {"contradicted": 1}
    assert result == cli("check", "a.md", "-s", "blog/sources", "--json").json


def test_a_result_is_reused_by_another_process(cli):
    save("a.md", "[Tern](blog/sources/tern.md) keeps an unread message for 14 days.")
    arguments = ["check", "a.md", "-s", "blog/sources/prices.md"]
    assert cli(*arguments).code == 0
    (verdicts_file,) = Path("runs/checks").glob("*/state.json")
    verdicts_file.unlink()
    subprocess.run([sys.executable, Path(__file__).parents[2] / "run.py", *arguments], check=True)
    assert not verdicts_file.exists()  # a new check would have written it again
