"""The jobs that posts are compared on. Their sources and key points are under --data."""

import json
from pathlib import Path
from typing import NamedTuple

from copydesk.domain.evidence import Source
from copydesk.domain.text import language_of
from copydesk.sources.files import read_path


class Job(NamedTuple):
    name: str
    topic: str
    sources: str
    length: int

    @property
    def unit(self) -> str:
        return "字, in 简体中文" if language_of(self.topic) == "zh" else "words"

    def read(self, data: Path) -> list[Source]:
        return read_path(data / self.sources)[0]

    def key_points(self, data: Path) -> list[str]:
        """Only the main jobs have any."""
        if self.name not in MAIN_JOBS:
            return []
        return [entry["point"] for entry in json.loads((data / "points" / f"{self.name}.json").read_bytes())]


MAIN_JOBS = ["gil", "zh", "longeval"]
JOBS = {
    job.name: job
    for job in (
        Job("gil", "Python's GIL: what it is and why it is becoming optional", "gil", 1200),
        Job("zh", "思维链、提示链、思维树和 ReAct：区别是什么，该怎么选", "zh", 2000),
        Job("longeval", "How to get reliable human judgments of long summaries", "files/two-column-paper.pdf", 900),
        Job(
            "rust",
            "What changes for impl Trait in Rust 2024, and what to do about it",
            "voice/niko-matsakis/impl-trait-capture-rules.md",
            1000,
        ),
        Job("wasm", "Running Emscripten's WebAssembly outside the browser", "files/saved-article.html", 900),
        Job("fastcore", "The parts of fastcore that are worth adding to your Python", "files/notebook.ipynb", 1000),
        Job("reflection", "How reflection works in Go", "voice/rob-pike/laws-of-reflection.md", 1200),
        Job("actions", "What GitHub Actions can do for a data scientist", "files/blog-post.md", 800),
        Job("boost", "用 Boost.Python 封装 C++ 时常见的坑，以及怎么绕开", "files/gbk-page.html", 1500),
        # No prompt was tuned on these. Keep it so.
        Job("async", "Async Rust: what async-await gave us, and what was still missing", "voice/niko-matsakis", 1000),
        Job("fedramp", "FedRAMP Tailored: does your SaaS qualify, and what next?", "files/table-footnotes.docx", 900),
        Job("debian", "第一次给 Debian 打包：从源码到 .deb 要做哪些事", "files/chinese-manual.pdf", 1800),
    )
}
