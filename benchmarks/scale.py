"""How time grows with a source, a post and a folder of posts, and what a large repository costs before the first call.

Times are CPU time, and each figure is a ratio from one run.
"""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path

from benchmarks.common import ROOT, arguments, print_rows
from copydesk import run_blog_team
from copydesk.domain.errors import Stopped
from copydesk.domain.evidence import Source
from copydesk.sources.formats import parse
from copydesk.sources.library import Library
from tests.answers.fact_checker import claims_in, evidence_in
from tests.site import Reply, serve_site
from tests.sources.made import pdf, run, typeset, word
from tests.stand_in import serve

FILES = 5_000
POSTS = 300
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


def post_of(sentences, name, headings=True):
    """Paragraphs of five sentences, with a link in each. One sentence in twenty is a row of a table."""
    blocks = [f"# The journal, part {name}"]
    for first in range(0, sentences, 20):
        if headings:
            blocks.append(f"## The next readings of part {name}")
        said = [SENTENCE.format(n=n % 100) for n in range(first, first + 19)]
        blocks += [
            " ".join(said[at : at + 5]).replace("journal", "[journal](../manual.pdf)", 1) for at in (0, 5, 10, 15)
        ]
        blocks.append(f"| Part | What it does |\n|---|---|\n| Gateway | {said[0]} |")
    return "\n\n".join(blocks) + "\n"


def seconds_to_check(posts, folder, base_url):
    """The CPU time of the whole command, in a process of its own."""
    command = [sys.executable, ROOT / "run.py", "check", posts, "-s", "manual.pdf", "--model", "stand-in"]
    started = os.times()
    ended = subprocess.run([*command, "--base-url", base_url], cwd=folder, capture_output=True, text=True)
    if ended.returncode not in (0, 1):
        raise RuntimeError(ended.stderr)
    return os.times().children_user + os.times().children_system - started.children_user - started.children_system


def rule_by_equality(request):
    """The stand-in's own judge compares every pair of sentences, which would take most of the benchmark's time."""
    if request.role != "fact_checker":
        return False
    numbers = {text: number for number, text in evidence_in(request.prompt).items()}
    claims = claims_in(request.prompt).items()
    rulings = [
        f"s{at} | e{numbers[text]} | stated" if text in numbers else f"s{at} | | unsupported" for at, text in claims
    ]
    request.server.finished.clear()
    return request.reply("\n".join(rulings))


@contextmanager
def site_with_manual():
    """A repository with a PDF of 100 pages, and the address of a stand-in model."""
    with tempfile.TemporaryDirectory() as scratch, serve() as model:
        model.hook = rule_by_equality
        folder = Path(scratch)
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
        upkeep = "Sensor {n} is calibrated in spring, and its housing is cleaned in autumn."
        page = typeset(upkeep, SENTENCE, *[upkeep] * 8)
        (folder / "manual.pdf").write_bytes(pdf(*[page.format(n=n) for n in range(100)]))
        (folder / "posts").mkdir()
        yield folder, model.url


def many_posts(count):
    with site_with_manual() as (folder, base_url):
        for n in range(count):
            (folder / "posts" / f"{n}.md").write_text(post_of(40, n))
        seconds_to_check(folder / "posts", folder, base_url)
        one, all_of_them = (seconds_to_check(folder / name, folder, base_url) for name in ("posts/0.md", "posts"))
        return {
            "unchanged posts": count,
            "time to check them, against one": f"{all_of_them / one:.1f}×",
            "copies of the source": len(list((folder / "runs").rglob("*.txt"))),
        }


def long_posts():
    """The time of a post with one section is taken off both, as start-up."""
    with site_with_manual() as (folder, base_url):
        for kind, headings in [("in sections", True), ("with no headings", False)]:
            seconds = []
            for sentences in (20, 220, 2020):
                post = folder / "posts" / f"{sentences}-{headings}.md"
                post.write_text(post_of(sentences, 1, headings))
                seconds.append(seconds_to_check(post, folder, base_url))
            start_up, short, long = seconds
            yield {"post": kind, "time to check 10× the words": f"{(long - start_up) / (short - start_up):.1f}×"}


def main(args):
    print_rows([repository()])  # first, since a new process starts with the peak memory of this one
    print()
    print_rows(list(growth(args.data)))
    print()
    print_rows([many_posts(POSTS)])
    print()
    print_rows(list(long_posts()))


if __name__ == "__main__":
    main(arguments(__doc__).parse_args())
