"""The jobs that posts are compared on. Documents are under --data, and repositories under --repositories."""

import argparse
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from copydesk.domain.text import language_of


@dataclass(frozen=True)
class Job:
    name: str
    topic: str
    length: int
    source: str  # a path under --data, or the public address of a repository
    commit: str = ""  # of the repository
    urls: dict[str, str] = field(default_factory=dict)  # the public address of each document, by its file's name

    @property
    def unit(self) -> str:
        return "字, in 简体中文" if language_of(self.topic) == "zh" else "words"

    def path(self, args: argparse.Namespace) -> Path:
        if self.commit:
            return (args.repositories / self.source.rpartition("/")[2]).resolve()
        return (args.data / self.source).resolve()

    def source_urls(self, args: argparse.Namespace) -> dict[str, str]:
        """The public addresses, as the setting of that name takes them."""
        return {str(self.path(args)): self.source} if self.commit else self.urls

    def describe_sources(self, args: argparse.Namespace) -> str:
        """Where an agent with a shell finds the sources, and where readers do."""
        place = f"sources/{self.path(args).name}"
        if self.commit:
            return f"The sources are in {place}, which is {self.source} at commit {self.commit}."
        addresses = "".join(f"\n- {name}: {url}" for name, url in self.urls.items())
        return f"The sources are in {place}." + (f" Their public addresses:{addresses}" if addresses else "")


def fetch_sources(args: argparse.Namespace, job: Job) -> None:
    """Clones a repository that is absent, and stops unless the job's sources are the right ones."""
    path = job.path(args)
    if job.commit and not path.exists():
        _git("clone", job.source, path)
        _git("-C", path, "checkout", job.commit)
    if not path.exists():
        raise SystemExit(f"The job {job.name} needs {path}. Name the folder of documents with --data.")
    if job.commit and not _git("-C", path, "rev-parse", "HEAD").startswith(job.commit):
        raise SystemExit(f"The job {job.name} needs another commit. Run: git -C {path} checkout {job.commit}")


def _git(*arguments: str | Path) -> str:
    git = subprocess.run(["git", *arguments], capture_output=True, text=True)
    if git.returncode:
        raise SystemExit(f"git failed: {git.stderr.strip()}")
    return git.stdout


JOBS = {
    job.name: job
    for job in (
        Job(
            "dotenv",
            "What python-dotenv really does with your .env file, and where it surprises you",
            1200,
            "https://github.com/theskumar/python-dotenv",
            commit="bca6644d9aedbe287b792b756b3ae3d650cd0d3a",
        ),
        Job(
            "tenacity",
            "How tenacity decides to retry, and the retries you didn't mean to make",
            1200,
            "https://github.com/jd/tenacity",
            commit="c650fb45204635f07910948d5fc59a8c551ffdda",
        ),
        Job(
            "p-limit",
            "用 p-limit 控制并发：它怎么排队，哪里会踩坑",
            2000,
            "https://github.com/sindresorhus/p-limit",
            commit="df476048d023ff868cd45b35ee47f5fb0ca2b25a",
        ),
        Job(  # Put a free-threaded Python, such as python3.13t, on the PATH. The sandbox then has it for all sides.
            "gil",
            "Python's GIL: what it is and why it is becoming optional",
            1200,
            "gil",
            urls={
                "free-threading-python.rst": "https://docs.python.org/3.13/howto/free-threading-python.html",
                "pep-0684.rst": "https://peps.python.org/pep-0684/",
                "pep-0703.rst": "https://peps.python.org/pep-0703/",
                "pep-0779.rst": "https://peps.python.org/pep-0779/",
            },
        ),
        Job(
            "zh",
            "思维链、提示链、思维树和 ReAct：区别是什么，该怎么选",
            2000,
            "zh",
            urls={
                f"{page}.zh.mdx": f"https://www.promptingguide.ai/zh/techniques/{page}"
                for page in ("cot", "prompt_chaining", "react", "tot")
            },
        ),
        Job(
            "longeval",
            "How to get reliable human judgments of long summaries",
            900,
            "files/two-column-paper.pdf",
            urls={"two-column-paper.pdf": "https://aclanthology.org/2023.eacl-main.121.pdf"},
        ),
        # No prompt was tuned on the jobs below. Keep it so.
        Job(
            "cachetools",
            "How cachetools decides what to keep, and where it surprises you",
            1200,
            "https://github.com/tkem/cachetools",
            commit="28d4506f2a49d781ffbcecb095fa7aba5bb80aff",
        ),
        Job(
            "qs",
            "What qs really does with your query string",
            1200,
            "https://github.com/ljharb/qs",
            commit="3a890d4ecd3deb72a45d90be36f4f8c5970467c7",
        ),
        Job(
            "schedule",
            "用 schedule 跑定时任务：它怎么算下一次，哪里会出乎意料",
            2000,
            "https://github.com/dbader/schedule",
            commit="82a43db1b938d8fdf60103bd41f329e06c8d3651",
        ),
        Job(  # Save these four pages in the folder `asyncio` under --data.
            "asyncio",
            "Cancelling asyncio tasks without losing work",
            1200,
            "asyncio",
            urls={
                f"asyncio-{page}.html": f"https://docs.python.org/3.11/library/asyncio-{page}.html"
                for page in ("dev", "exceptions", "runner", "task")
            },
        ),
    )
}
