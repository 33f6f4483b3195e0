"""How time grows with the size of a source, and what a large repository costs before the first model call.

Times are CPU time, and each figure is a ratio from one run.
"""

import os
import random
import resource
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

from benchmarks.common import ROOT, arguments, print_rows
from copydesk import run_blog_team
from copydesk.domain.errors import Stopped
from copydesk.domain.evidence import Source
from copydesk.sources.formats import parse
from copydesk.sources.library import Library
from tests.site import Reply, serve_site
from tests.sources.made import pdf, run, typeset, word

FILES = 5_000
SENTENCE = "The gateway writes reading {n} to its journal before it answers the sensor."


def repeated(pattern, count):
    return "".join(pattern.format(n=n) for n in range(count))


def inputs(data):
    """By what they are: a file's name, and its content at a given multiple of the smaller size."""
    paragraphs = [part for path in sorted((data / "gil").iterdir()) for part in path.read_text().split("\n\n")]
    page = typeset(*[SENTENCE] * 40)
    return {
        "reStructuredText": ("a.rst", lambda k: "\n\n".join(random.Random(0).choices(paragraphs, k=1000 * k))),
        "Markdown": ("a.md", lambda k: repeated(f"## Part {{n}}\n\n{SENTENCE} <!-- a -->\n\n", 600 * k)),
        "HTML": ("a.html", lambda k: repeated(f"<h2>Part {{n}}</h2><p>{SENTENCE} 10<sup>6</sup></p>", 300 * k)),
        "Word": ("a.docx", lambda k: word(repeated(f"<w:p>{run(SENTENCE)}</w:p>", 500 * k))),
        "PDF": ("a.pdf", lambda k: pdf(*[page.format(n=n) for n in range(10 * k)])),
        "Python": ("a.py", lambda k: repeated("def read_{n}(path):\n    return open(path)\n\n", 1200 * k)),
        "Subtitles": ("a.srt", lambda k: repeated(f"00:00:01,000 --> 00:00:02,000\n{SENTENCE}\n\n", 1500 * k)),
        "Chinese on one line": ("a.txt", lambda k: repeated("网关每日生成第{n}个日志文件。", 2000 * k)),
        "One run of blanks": ("a.txt", lambda k: f"It starts{' ' * 200_000 * k}and ends."),
        "Blanks in a list item": ("a.md", lambda k: f"- It starts{' ' * 200_000 * k}and ends."),
        "Unclosed images": ("a.md", lambda k: "![a](b " * 5000 * k),
    }


def cpu_seconds():
    """With that of git."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def seconds_to_index(name, content):
    data = content.encode() if isinstance(content, str) else content
    started = cpu_seconds()
    source, _ = parse(data, name, name)
    Library([source])
    return cpu_seconds() - started


def growth(data):
    for kind, (name, content) in inputs(data).items():
        small, large = (min(seconds_to_index(name, content(k)) for _ in range(3)) for k in (1, 8))
        yield {"source": kind, "time for 8× the input": f"{large / small:.1f}×"}


def make_repository(folder):
    """Numbered copies of this project's own code."""
    texts = [path.read_text() for path in sorted((ROOT / "copydesk").rglob("*.py"))]
    for n in range(FILES):
        file = folder / f"part{n // 50}" / f"module{n}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"# Module {n}\n{texts[n % len(texts)]}")
    (folder / "README.md").write_text("# Larkstore\n\nAn embedded database for sensor readings.")
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@lark.test"]
    remote = ["remote", "add", "origin", "https://git.lark.test/lark/store.git"]
    for command in (["init"], remote, ["add", "."], [*identity, "commit", "-m", "Start"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)


def text_alone(folder):
    started = cpu_seconds()
    Library(Source.of(path.read_text(), path.name, str(path), headings=[]) for path in folder.rglob("*.py"))
    return cpu_seconds() - started


def until_first_call(folder, runs_dir):
    """The CPU seconds and the peak megabytes at which a model is first asked. It refuses, which ends the run."""
    marks = []

    def refuse(_):
        marks.append((cpu_seconds() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024))
        return Reply("{}", 401, "application/json")

    with serve_site() as site, suppress(Stopped):
        site.pages["/v1/chat/completions"] = refuse
        started = cpu_seconds()
        run_blog_team("How it reads", str(folder), model="stand-in", base_url=f"{site.url}/v1", runs_dir=runs_dir)
    return marks[0]


def in_new_process(function, *given):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *given).result()


def repository():
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as runs_dir:
        folder = Path(scratch)
        make_repository(folder)
        megabytes = sum(path.stat().st_size for path in folder.rglob("*.py")) / 10**6
        alone = in_new_process(text_alone, folder)
        ready, peak = in_new_process(until_first_call, folder, runs_dir)
    return {
        "files": f"{FILES:,}",
        "MB of code": round(megabytes),
        "time to the first call, against reading and indexing alone": f"{ready / alone:.1f}×",
        "peak MB": peak,
    }


def main(args):
    print_rows([repository()])  # first, since a new process starts with the peak memory of this one
    print()
    print_rows(list(growth(args.data)))


if __name__ == "__main__":
    main(arguments(__doc__).parse_args())
