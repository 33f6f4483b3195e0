import asyncio

import pytest

from copydesk.code.history import has_history, history
from copydesk.domain.errors import BadInput


@pytest.fixture
def ask(project, tmp_path):
    return lambda folder=project.path, **question: asyncio.run(history([str(folder)], tmp_path / "cache", **question))


def test_the_log_can_be_narrowed_and_has_the_real_ids(project, ask):
    first = project.commit("Start", {"a.py": "retries = 3\n"})
    second = project.commit("Explain", {"文档 one.md": "Words.\n"})
    project.git("tag", "-a", "v1.0", "-m", "Release")
    assert [line[:7] for line in ask().splitlines()] == [second[:7], first[:7]]
    assert ask(containing="retries").startswith(first[:7]) and "Explain" not in ask(path="sources/tern/a.py")
    assert ask(path="文档 one.md").endswith("Explain (tag: v1.0)")
    assert ask(commit=first[:8]).startswith(first) and "+retries = 3" in ask(commit=first)
    assert ask(containing="nowhere") == "No commit matches."


@pytest.mark.parametrize("commit", ["abcdef1", "--output=stolen", "HEAD:.env"])
def test_an_unknown_commit_is_refused(project, ask, commit):
    project.commit("Start", {"a.py": "a = 1\n"})
    with pytest.raises(BadInput, match="commit"):
        ask(commit=commit)


def test_a_deleted_secret_is_in_no_diff_and_cannot_be_searched_for(project, ask):
    first = project.commit("Start", {"a.py": "api_key = 'k3y-9f8e7d6c'\n", "notes.txt": "private-words"})
    project.git("rm", "notes.txt")
    project.commit("Clean up", {"a.py": "api_key = None\n"})
    diffs = ask(commit=first) + ask(commit="HEAD")
    assert "-api_key = 'xxxx" in diffs and "k3y" not in diffs and "private-words" not in diffs
    assert ask(containing="k3y-9") == "No commit matches."


def test_a_long_history_is_cut_and_keeps_its_merges(project, ask, monkeypatch):
    monkeypatch.setattr("copydesk.code.clean_history.MOST_COMMITS", 3)
    project.commit("Oldest", {"a.py": "a = 1\n"})
    project.commit("Old", {"b.py": "b = 1\n"})
    project.git("checkout", "-b", "side")
    side = project.commit("On the side", {"c.py": "c = 1\n"})
    project.git("checkout", "main")
    project.git("merge", "--no-ff", "side")
    assert "Oldest" not in ask() and ask(containing="c = 1").startswith(side[:7])
    assert "history before this commit is left out" in ask(commit="HEAD~1") and "+a = 1" in ask(commit="HEAD~1")


def test_a_folder_of_a_repository_shows_only_its_own_history(project, ask, tmp_path):
    project.commit("Add the docs", {"docs/a.md": "One.\n", "private.md": "Salaries.\n"})
    project.commit("Raise salaries", {"private.md": "More salaries.\n"})
    project.commit("Mend the docs", {"docs/a.md": "Two.\n"})
    docs = project.path / "docs"
    assert [line.split(" ", 2)[2] for line in ask(docs).splitlines()] == ["Mend the docs", "Add the docs"]
    assert "+One." in ask(docs, commit="HEAD~1") and "alaries" not in ask(docs, commit="HEAD~1")
    assert has_history([str(docs)]) and not has_history([str(docs / "a.md"), "https://example.com/"])
