import asyncio
import shutil
from pathlib import Path

import pytest

from copydesk.api import Desk
from copydesk.configs.settings import load_settings
from copydesk.domain.errors import BadInput
from copydesk.sources.files import read_path
from copydesk.sources.public_addresses import PublicAddresses
from tests import SOURCES, TOPIC
from tests.sources.made import quoting
from tests.sources.test_repositories import LOG, commit, git

HOME = "https://github.com/ada/lark"
POST = "---\ncanonical_url: https://lark.test/post\n---\nA post."


class Person:
    """An author at a terminal, who approves every gate. A question beyond the given answers is an error."""

    def __init__(self, *answers):
        self.answers, self.questions = list(answers), []

    async def answer(self, question):
        self.questions.append(question)
        return self.answers.pop(0)

    async def ask(self, prompt):
        return ""


@pytest.fixture
def repo(tmp_path):
    if not shutil.which("git"):
        pytest.skip("needs git")
    git(tmp_path, "init", "work")
    git(tmp_path / "work", "remote", "add", "origin", "git@github.com-work:ada/lark.git")
    commit(tmp_path / "work", {"src/log.py": LOG, "docs/why.md": "Because."})
    return tmp_path / "work"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs/more").mkdir(parents=True)
    (tmp_path / "docs/post.md").write_text(POST)
    (tmp_path / "docs/more/日志 1.md").write_text("A note.")
    return tmp_path / "docs"


def addressed(path, author=None, config=None):
    """The sources at a path by their file's name, as a new run would have them."""
    sources, _ = read_path(path)
    addresses = PublicAddresses(load_settings(config))
    addresses.apply(sources)
    asyncio.run(addresses.ask(author, [str(path)], sources))
    return {Path(source.location).name: source for source in sources}


def urls(path, author=None):
    return [source.url for source in addressed(path, author).values()]


def configure(**entries):
    lines = [f"'{key}' = '{url}'" for key, url in entries.items()]
    Path("copydesk.toml").write_text("\n".join(["[source_urls]", *lines]))


def test_a_remote_is_not_linked_until_the_author_says_that_it_is_public(repo):
    assert urls(repo) == [None] * 3
    author = Person("y")
    sources = addressed(repo / "src", author)
    head = git(repo, "rev-parse", "HEAD")
    log = sources["log.py"]
    assert HOME in author.questions[0]
    assert log.link_to(quoting(log, "return 7411")) == f"{HOME}/blob/{head}/src/log.py#L7"
    later = addressed(repo, Person())
    assert (later["work"].url, later["why.md"].title) == (f"{HOME}/tree/{head}", "lark/docs/why.md")


def test_enter_means_no_address_and_is_remembered(repo, folder):
    for path in (repo, folder / "post.md"):
        assert set(urls(path, Person(""))) == set(urls(path, Person())) == {None}


def test_a_documents_own_address_is_the_guess(folder):
    author = Person("yes")
    assert urls(folder / "post.md", author) == ["https://lark.test/post"]
    assert "https://lark.test/post" in author.questions[0]


def test_a_folder_is_one_question_or_one_for_each_file(folder):
    expected = ["https://lark.test/note", "https://lark.test/post"]
    author = Person("lark.test", "each", "https://lark.test/note", "y")
    assert urls(folder, author) == urls(folder, Person()) == expected


@pytest.mark.parametrize(
    ("url", "start"),
    [
        ("https://lark.test/docs/", "https://lark.test/docs"),
        (f"{HOME}/tree/next/docs", f"{HOME}/blob/next/docs"),
        (HOME, f"{HOME}/blob/HEAD"),
        ("https://codeberg.org/a/b/src/branch/main", "https://codeberg.org/a/b/src/branch/main"),
    ],
)
def test_the_settings_give_a_folder_its_address_and_a_file_its_own(folder, url, start):
    configure(docs=url, **{"post.md": "https://lark.test/moved"})
    sources = addressed(folder, Person())
    assert sources["日志 1.md"].url == f"{start}/more/%E6%97%A5%E5%BF%97%201.md"
    assert sources["post.md"].url == "https://lark.test/moved"


def test_a_folder_is_found_from_the_settings_file(folder, monkeypatch):
    configure(**{".": "https://lark.test"})
    monkeypatch.chdir(folder / "more")
    assert addressed(folder, config=folder.parent / "copydesk.toml")["post.md"].url == "https://lark.test/docs/post.md"


@pytest.mark.parametrize(
    ("key", "url", "start"),
    [
        ("work", f"{HOME}.git", f"{HOME}/blob"),
        ("work/src", f"{HOME}/tree/main/src", f"{HOME}/blob"),
        ("work", "https://gitlab.com/a/b/c", "https://gitlab.com/a/b/c/-/blob"),
        ("work", "https://codeberg.org/a/b/", "https://codeberg.org/a/b/src/commit"),
        ("work", "https://git.lark.test/a/b", "https://git.lark.test/a/b/blob"),
    ],
)
def test_the_settings_give_a_repository_its_address(repo, key, url, start):
    configure(**{key: url})
    assert addressed(repo)["log.py"].url == f"{start}/{git(repo, 'rev-parse', 'HEAD')}/src/log.py"


def test_a_link_leads_to_a_pushed_commit_that_has_the_same_file(repo):
    configure(work=HOME)
    pushed = git(repo, "rev-parse", "HEAD")
    git(repo, "update-ref", "refs/remotes/origin/main", pushed)
    commit(repo, {"docs/why.md": "Not pushed."})
    (repo / "new.md").write_text("Not committed.")
    (repo / "src/log.py").write_bytes(LOG.replace("\n", "\r\n").encode())  # as Windows checks it out
    sources = addressed(repo)
    assert sources["log.py"].url == f"{HOME}/blob/{pushed}/src/log.py"
    assert (sources["why.md"].url, sources["new.md"].url, sources["new.md"].title) == (None, None, "new")


def test_a_repository_does_not_take_the_address_of_a_folder_around_it(repo):
    configure(**{".": "https://lark.test"})
    assert set(urls(repo)) == {None}


def test_damaged_answers_are_named():
    Path("runs").mkdir()
    Path("runs/source_urls.json").write_text("[1]")
    with pytest.raises(BadInput, match=r"source_urls\.json"):
        PublicAddresses(load_settings())


def test_a_run_asks_once_and_an_unattended_one_never(model):
    def write(author, **flags):
        state = asyncio.run(Desk(author, run_code=False, **flags).start(Desk.brief(TOPIC, [SOURCES], length=300)))
        return "https://lark.test/wal/" in Path(state.run_dir, "final.md").read_text()

    assert not write(Person(), auto=True)
    assert write(Person("https://lark.test/wal"))
    assert write(Person())
